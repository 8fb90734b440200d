"""Recurrence and zones, against dateutil and the IANA database."""

import contextlib
from datetime import UTC, datetime, timedelta
from itertools import islice, takewhile
from zoneinfo import ZoneInfo

import pytest
from dateutil.rrule import rrulestr
from hypothesis import given, settings
from hypothesis import strategies as st

from lifeloom.core.errors import InvalidError, LifeloomError
from lifeloom.features.calendar import zones
from lifeloom.features.calendar.entries import read_entries
from lifeloom.features.calendar.parts import FOREVER, bounds
from lifeloom.features.calendar.rule_text import read_rule
from tests.calendar.conftest import ics, vevent

PATTERNS = [
    "DAILY",
    "DAILY;BYDAY=MO,FR;BYHOUR=8,20",
    "WEEKLY",
    "WEEKLY;BYDAY=SU,TU;WKST=SU",
    "WEEKLY;BYDAY=SU,TU",
    "MONTHLY",
    "MONTHLY;BYDAY=-1FR",
    "MONTHLY;BYMONTHDAY=1,-1",
    "MONTHLY;BYDAY=MO,TU,WE,TH,FR;BYSETPOS=1,-1",
    "YEARLY",
    "YEARLY;BYMONTH=11;BYDAY=4TH",
    "YEARLY;BYDAY=20MO",
    "YEARLY;BYWEEKNO=20;BYDAY=MO",
    "YEARLY;BYYEARDAY=1,100,-1",
    "HOURLY",
    "HOURLY;BYMINUTE=0,30;BYDAY=SA",
]
EASTERN = (
    "BEGIN:VTIMEZONE\r\nTZID:Customized Time Zone\r\n"
    "BEGIN:STANDARD\r\nDTSTART:16010101T020000\r\nTZOFFSETFROM:-0400\r\nTZOFFSETTO:-0500\r\n"
    "RRULE:FREQ=YEARLY;BYDAY=1SU;BYMONTH=11\r\nEND:STANDARD\r\n"
    "BEGIN:DAYLIGHT\r\nDTSTART:16010101T020000\r\nTZOFFSETFROM:-0500\r\nTZOFFSETTO:-0400\r\n"
    "RRULE:FREQ=YEARLY;BYDAY=2SU;BYMONTH=3\r\nEND:DAYLIGHT\r\nEND:VTIMEZONE"
)
CUSTOM_START = "DTSTART;TZID=Customized Time Zone:20300107T090000"
FIRST = datetime.fromisoformat("2030-01-07T09:00")
walls = st.integers(0, 20 * 365 * 48).map(lambda n: FIRST + timedelta(minutes=30 * n))


def rule_of(text, first=FIRST):
    return read_rule(text, first, datetime.fromisoformat)


@settings(max_examples=200)
@given(st.sampled_from(PATTERNS), st.integers(1, 5), walls, st.integers(0, 60), st.integers(0, 400))
def test_any_window_of_a_rule_agrees_with_dateutil(pattern, interval, first, count, days):
    text = f"FREQ={pattern};INTERVAL={interval}" + (
        f";COUNT={min(count, 30)}" if count < 30 and count else ""
    )
    low = first + timedelta(days)
    high = low + timedelta(20 if "HOURLY" in text else 800)
    every = takewhile(lambda start: start <= high, rrulestr(text, dtstart=first))
    assert list(rule_of(text, first).starts(first, low, high)) == [s for s in every if s >= low]


def test_a_far_range_is_reached_without_walking_there():
    low = datetime.fromisoformat("8000-01-01")
    starts = rule_of("FREQ=MINUTELY;INTERVAL=15").starts(FIRST, low, FOREVER)
    assert list(islice(starts, 2)) == [low, low + timedelta(minutes=15)]


@pytest.mark.parametrize(
    "text",
    [
        "FREQ=SECONDLY",
        "FREQ=MINUTELY;COUNT=999999999",
        "FREQ=SECONDLY;BYSETPOS=2",
        "FREQ=SECONDLY;UNTIL=20400101T000000",
    ],
)
def test_an_endless_dense_rule_is_refused(text):
    with pytest.raises(InvalidError, match="96 times a day"):
        rule_of(text)


def test_a_short_burst_is_kept_and_a_rule_that_never_matches_is_dropped():
    assert len(list(rule_of("FREQ=SECONDLY;COUNT=5").starts(FIRST, FIRST, FOREVER))) == 5
    assert rule_of("FREQ=DAILY;BYMONTH=2;BYMONTHDAY=30") is None


def test_a_defined_zone_agrees_with_the_real_one_around_each_change():
    [entry] = read_entries(ics(EASTERN, vevent(start=CUSTOM_START))).entries
    defined, real = zones.tzinfo_of(entry.parts[0].zone), ZoneInfo("America/New_York")
    for day in "2030-03-10", "2030-11-03", "2099-01-01", "2099-07-01":
        for wall in (datetime.fromisoformat(day) + timedelta(minutes=30 * n) for n in range(20)):
            assert defined.utcoffset(wall) == real.utcoffset(wall)
            here, there = (wall.replace(tzinfo=UTC).astimezone(zone) for zone in (defined, real))
            assert here.time() == there.time()


@pytest.mark.parametrize(
    ("name", "hours"),
    [
        ("China Standard Time", 8),
        ("中国标准时间", 8),
        ("asia/tokyo", 9),
        ("/mozilla.org/20050126_1/Europe/Berlin", 2),
        ('"(UTC+01:00) Amsterdam, Berlin, Bern"', 2),
        ('"(UTC-05:00) Eastern Time (US & Canada)"', -4),
        ('"GMT+05:30"', 5.5),
    ],
)
def test_zone_names(name, hours):
    [entry] = read_entries(ics(vevent(start=f"DTSTART;TZID={name}:20300701T090000"))).entries
    [part] = entry.parts
    assert zones.tzinfo_of(part.zone).utcoffset(part.start) == timedelta(hours=hours)


VALID = ics(
    EASTERN,
    vevent(
        "DURATION:PT1H",
        "RRULE:FREQ=MONTHLY;BYDAY=1MO;UNTIL=20310101T000000Z",
        "EXDATE:20300204T140000Z",
        "RDATE;VALUE=PERIOD:20300301T090000Z/PT2H",
        start=CUSTOM_START,
    ),
    vevent("RECURRENCE-ID;RANGE=THISANDFUTURE:20300304T140000Z", "DTEND;VALUE=DATE:20300305"),
)


@settings(max_examples=200)
@given(st.integers(0, len(VALID)), st.integers(0, 9), st.text('019TZP;:=,-"\n é', max_size=6))
def test_a_damaged_calendar_is_read_or_refused_in_words(place, cut, insert):
    with contextlib.suppress(LifeloomError):
        for entry in read_entries(VALID[:place] + insert.encode() + VALID[place + cut :]).entries:
            first, last = bounds(entry.parts)
            assert first is None or first < last
