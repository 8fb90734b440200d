"""What this feature offers."""

from lifeloom.features.images import analysis, reader
from lifeloom.services.feature import Feature

FEATURE = Feature(readers=[reader.READER], jobs=[analysis.ANALYSE])
