"""What this feature offers."""

from lifeloom.features.documents import reader
from lifeloom.services.feature import Feature

FEATURE = Feature(readers=[reader.PDF_READER, reader.TEXT_READER])
