"""What this feature offers."""

from lifeloom.features.health import (
    digest,
    event_texts,
    meal_photos,
    reader,
    reviews,
    revisions,
    tools,
    trends,
    weekly_report,
)
from lifeloom.features.health.garmin import connector, raw_replies
from lifeloom.services.feature import Feature

FEATURE = Feature(
    readers=[reader.READER],
    connectors=[connector.CONNECTOR],
    tools=tools.TOOLS,
    jobs=[
        event_texts.DESCRIBE,
        meal_photos.DESCRIBE_MEAL,
        reviews.NOTICE,
        raw_replies.REREAD,
        revisions.REVISE,
        trends.PACK,
        weekly_report.WEEKLY,
    ],
    digest=[digest.SECTION],
    reviews=[reviews.REVIEW_KIND],
)
