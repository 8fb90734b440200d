"""What this feature offers."""

from lifeloom.features.backups import account_deletion, rotation, schedule
from lifeloom.services.feature import Feature

FEATURE = Feature(jobs=[schedule.BACK_UP, rotation.ROTATE, account_deletion.ERASE])
