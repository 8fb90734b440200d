"""What this feature offers."""

from lifeloom.core.language import marked
from lifeloom.features.health import (
    digest,
    event_texts,
    meal_photos,
    reader,
    reviews,
    tools,
    weekly_report,
)
from lifeloom.features.health.garmin import connector, raw_replies
from lifeloom.services.feature import Feature
from lifeloom.services.feed.digest import Section

FEATURE = Feature(
    readers=[reader.READER],
    connectors=[connector.CONNECTOR],
    tools=tools.TOOLS,
    jobs=[
        event_texts.DESCRIBE,
        meal_photos.DESCRIBE_MEAL,
        reviews.NOTICE,
        raw_replies.REREAD,
        weekly_report.WEEKLY,
    ],
    digest=[Section(marked("Health"), digest.lines, place=50)],
    reviews=[reviews.REVIEW_KIND],
)
