"""What this feature offers."""

from lifeloom.features.backups import erasure, rotation, schedule
from lifeloom.services.feature import Feature

FEATURE = Feature(jobs=[schedule.BACK_UP, rotation.ROTATE, erasure.ERASE])
