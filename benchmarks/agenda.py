"""10,000 appointments through the API, beside icalendar and recurring-ical-events.

Run: python -m benchmarks.agenda [APPOINTMENTS]
"""

import random
import statistics
import sys
import tempfile
from datetime import UTC, date, datetime, time, timedelta
from pathlib import Path

import icalendar
import recurring_ical_events

from benchmarks.measure import milliseconds, report
from tests.calendar.conftest import ics, vevent
from tests.harness.instance import LEAN, Instance

TITLES = ["Design review", "周会", "Dentist", "家长会", "Lunch", "Yoga", "Planning", "接孩子"]
PLACES = ["Room 2", "线上", "", "Clinic", ""]
RULES = ["WEEKLY;COUNT=20", "DAILY;COUNT=10", "MONTHLY;COUNT=12", "WEEKLY;BYDAY=TU,TH;COUNT=30"]
RANGES = {
    "a week": (date(2026, 3, 2), 7),
    "a month": (date(2026, 3, 1), 31),
    "a month 30 years on": (date(2056, 3, 1), 31),
}


def calendar(size, first=date(2018, 1, 1), days=3650):
    """One in twenty repeats for a while, and one in fifty is a birthday that never ends."""
    chance, events = random.Random(1), []
    for n in range(size):
        day, hour = first + timedelta(chance.randrange(days)), chance.randrange(8, 20)
        title, start = (
            chance.choice(TITLES),
            f"DTSTART;TZID=Europe/Berlin:{day:%Y%m%d}T{hour:02}0000",
        )
        lines = ["DURATION:PT1H", f"LOCATION:{chance.choice(PLACES)}", f"DESCRIPTION:Item {n}"]
        if n % 50 == 1:
            title, start, lines = (
                "Birthday",
                f"DTSTART;VALUE=DATE:{day:%Y%m%d}",
                ["RRULE:FREQ=YEARLY"],
            )
        elif n % 20 == 0:
            lines.append(f"RRULE:FREQ={chance.choice(RULES)}")
        events.append(vevent(*lines, uid=f"item-{n}", title=title, start=start))
    return ics(*events)


def median(action, times=7):
    return statistics.median(milliseconds(action) for _ in range(times))


def compare(owner, peer, name, first, days):
    last = first + timedelta(days)
    span = [datetime.combine(day, time(), UTC) for day in (first, last)]

    def ours():
        pages = [owner.read("/calendar", start=first, end=last)]
        while cursor := pages[-1]["next_cursor"]:
            pages.append(owner.read("/calendar", start=first, end=last, cursor=cursor))
        return sum(len(page["items"]) for page in pages)

    count = ours()
    assert count == len(peer.between(*span))
    mine, theirs = median(ours), median(lambda: peer.between(*span), 3)
    figure = f"{mine:.0f} ms over HTTP; the library in memory {theirs:.0f} ms; {theirs / mine:.1f}x"
    report(f"{name}, {count} occurrences", figure, "2x", theirs >= 2 * mine)


def main(size):
    data, peers = calendar(size), []
    with (
        tempfile.TemporaryDirectory() as folder,
        Instance(Path(folder), TIMEZONE="UTC", **LEAN) as running,
    ):
        owner = running.owner
        parsing = milliseconds(
            lambda: peers.append(recurring_ical_events.of(icalendar.Calendar.from_ical(data)))
        )
        importing = milliseconds(lambda: (owner.upload(data, "all.ics"), owner.settle()))
        report(
            f"import of {size}",
            f"{importing / 1000:.1f} s; the libraries parse it in {parsing / 1000:.1f} s",
        )
        for name, (first, days) in RANGES.items():
            compare(owner, peers[0], name, first, days)
        ever = {"start": "1000-01-01", "end": "9000-01-01", "limit": 200}
        report(
            "first page of 8,000 years", f"{median(lambda: owner.read('/calendar', **ever)):.0f} ms"
        )
        page = median(lambda: owner.get(f"{running.url}/agenda?day=2026-03-01").raise_for_status())
        report("the month's page", f"{page:.0f} ms")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 10_000)
