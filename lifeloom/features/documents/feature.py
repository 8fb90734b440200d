"""What this feature offers."""

from lifeloom.features.documents import readers
from lifeloom.services.feature import Feature

FEATURE = Feature(readers=[readers.PDF_READER, readers.TEXT_READER])
