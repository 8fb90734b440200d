"""What this feature offers."""

from lifeloom.features.insights import found_dates, reasoning
from lifeloom.services.feature import Feature

FEATURE = Feature(
    jobs=[found_dates.FIND_DATES, reasoning.REASONING, reasoning.AFTER_IMPORT],
    reviews=[found_dates.REVIEW_KIND],
)
