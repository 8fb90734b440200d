"""The digest's section: last night, yesterday, and what was unusual."""

from datetime import date, timedelta

from lifeloom.core.accounts import users
from lifeloom.core.accounts.users import language_for
from lifeloom.core.app import Tx
from lifeloom.core.language import marked, translate
from lifeloom.features.health import baselines, queries, workouts
from lifeloom.features.health.event_texts import figures, workout_line
from lifeloom.features.health.metrics import METRICS
from lifeloom.services.feed.digest import Line, Section, with_rest

_NIGHT = marked("Last night: $figures"), ("sleep", "sleep_score", "hrv", "resting_heart_rate")
_DAY = marked("Yesterday: $figures"), ("steps", "stress", "intensity_minutes")


def lines(tx: Tx, today: date) -> list[Line]:
    language, yesterday = language_for(tx), today - timedelta(days=1)
    if not queries.has_data(tx, yesterday, today):
        return []
    days, found = queries.days(tx, [yesterday, today]), []
    for day, (template, names) in ((today, _NIGHT), (yesterday, _DAY)):
        if known := {name: each for name, each in days.get(day, {}).items() if name in names}:
            listed = " · ".join(figures(language, {n: each.value for n, each in known.items()}))
            event_id = next(iter(known.values())).event_id
            found.append(Line(translate(language, template, figures=listed), event_id))
    for workout in workouts.between(tx, yesterday, yesterday):
        found.append(Line(workout_line(language, workout), workout.event_id))
    for each in baselines.departures(tx, yesterday, today):
        # Yesterday's digest told of the night before, so each is told once.
        if (each.date == today) == METRICS[each.baseline.metric].is_nightly:
            found.append(Line(baselines.worded(language, each), each.event_id))
    return with_rest(tx, found, len(found), "/health")


SECTION = Section(marked("Health"), lambda tx: lines(tx, users.today(tx)), place=50)
