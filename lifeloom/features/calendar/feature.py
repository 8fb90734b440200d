"""What this feature offers."""

from lifeloom.core.language import marked
from lifeloom.features.calendar import (
    caldav,
    digest,
    ics_feed,
    occurrences,
    reader,
    reminders,
    reviews,
    store,
    tools,
    wecom_schedules,
)
from lifeloom.services.feature import Feature
from lifeloom.services.feed.digest import Section
from lifeloom.services.hooks import AfterSentAgain, AfterZoneChange, MeetingTimes

FEATURE = Feature(
    readers=[reader.READER],
    connectors=[caldav.CONNECTOR, ics_feed.CONNECTOR, wecom_schedules.CONNECTOR],
    tools=tools.TOOLS,
    jobs=[reminders.REMIND, store.RESTATE],
    digest=[Section(marked("Appointments"), digest.lines, place=10)],
    reviews=[reviews.KIND],
    hooks=[
        AfterSentAgain(store.judge_again),
        AfterZoneChange(store.follow_zone),
        MeetingTimes(occurrences.meeting_times),
    ],
)
