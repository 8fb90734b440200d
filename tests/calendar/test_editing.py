"""Moving and editing appointments, and listing them for the model."""

from uuid import UUID

import pytest

from lifeloom.features.calendar import own_calendar
from tests.calendar.conftest import agenda, found, ics, live_in, undo, upload, use, vevent
from tests.sources.conftest import events_of

WEEKLY = "RRULE:FREQ=WEEKLY;COUNT=3"
JANUARY = "2030-01-01", "2030-01-25"


def create(account, start, **fields):
    use(account, "create_appointment", title="Review", start=start, **fields)
    return found(account, "2028-01-01")[0].event_id


def update(account, event_id, **fields):
    outcome = use(account, "update_appointment", id=str(event_id), **fields)
    assert outcome.result.undo, outcome.result.text
    return outcome


@pytest.fixture(params=["own", "imported"])
def weekly(request, account):
    if request.param == "own":
        return create(account, "2030-01-07T09:00", repeat="weekly", location="Room 1")
    return upload(account, ics(vevent(WEEKLY, "DURATION:PT1H", "LOCATION:Room 1"))).event_ids[0]


def test_one_date_and_the_whole_series_change_apart_and_are_undone(account, weekly):
    before = found(account, *JANUARY)
    one = update(account, weekly, date="2030-01-14", start="2030-01-16")
    assert agenda(account, *JANUARY) == [f"01-{day} 09:00 Review" for day in ("07", "16", "21")]
    whole = update(account, weekly, start="2030-01-25T10:30", title="Sync")
    assert agenda(account, "2030-01-01", "2030-01-26") == [
        "01-11 10:30 Sync",
        "01-16 09:00 Sync",
        "01-25 10:30 Sync",
    ]
    assert {(o.location, (o.end - o.start).seconds) for o in found(account)} == {("Room 1", 3600)}
    skipped = update(account, weekly, date="2030-01-11", cancelled=True)
    assert agenda(account, *JANUARY) == ["01-16 09:00 Sync"]
    [event] = events_of(account)
    assert event.title == "Sync" and "2030-01-18 → Sync, 2030-01-16 09:00" in event.text
    for outcome in skipped, whole, one:
        undo(account, outcome)
    assert found(account, *JANUARY) == before and "Changed" not in events_of(account)[0].text


def test_an_edit_outlasts_an_import_until_its_calendar_changes_the_same_thing(account):
    [event_id] = upload(account, ics(vevent("DTSTAMP:20260101T000000Z"))).event_ids
    moved = update(account, event_id, start="2030-01-08T15:00", location="Cafe")
    assert "was not changed" in moved.result.summary
    upload(account, ics(vevent("DTSTAMP:20990101T000000Z")))
    assert agenda(account) == ["01-08 15:00 Review"]
    assert all("01-08 15:00" in event.text for event in events_of(account))
    upload(account, ics(vevent("SEQUENCE:1", title="Renamed")))
    assert agenda(account) == ["01-08 15:00 Renamed"]
    upload(account, ics(vevent("SEQUENCE:2", start="DTSTART:20300109T090000Z")))
    assert agenda(account) == ["01-09 09:00 Review"] and found(account)[0].location == "Cafe"


@pytest.mark.parametrize(
    ("rule", "start", "days"),
    [
        ("MONTHLY;COUNT=3", "2030-01-31T09:00", ["01-31", "02-28", "03-31"]),
        ("MONTHLY;BYDAY=1MO;COUNT=2", "2030-01-10T09:00", ["01-10", "02-14"]),
        ("WEEKLY;INTERVAL=2;COUNT=2", "2030-01-13T09:00", ["01-13", "01-27"]),
    ],
)
def test_an_imported_rule_moves_with_its_series(account, rule, start, days):
    [event_id] = upload(account, ics(vevent(f"RRULE:FREQ={rule}"))).event_ids
    update(account, event_id, start=start)
    assert [each[:5] for each in agenda(account)] == days


def test_what_cannot_be_done_changes_nothing(account):
    [event_id] = upload(account, ics(vevent("RRULE:FREQ=WEEKLY;BYDAY=MO,WE;COUNT=4"))).event_ids
    before = agenda(account)
    for fields, words in [
        ({"start": "2030-01-08T10:00"}, "one date at a time"),
        ({"date": "2030-01-08", "title": "B"}, "no single date"),
        ({"repeat": "daily"}, "own calendar"),
        ({"end": "2030-01-07T08:00"}, "before the start"),
    ]:
        assert words in use(account, "update_appointment", id=str(event_id), **fields).result.text
    assert agenda(account) == before


@pytest.mark.parametrize(
    ("start", "repeat", "days"),
    [
        ("2030-01-31", "monthly", ["01-31", "02-28", "03-31", "04-30"]),
        ("2030-01-29T09:00", "monthly", ["01-29", "02-28", "03-29", "04-29"]),
        ("2028-02-29", "yearly", ["02-28"]),
    ],
)
def test_an_own_series_falls_on_a_short_months_last_day(account, start, repeat, days):
    create(account, start, repeat=repeat)
    assert [each[:5] for each in agenda(account, "2030-01-01", "2030-05-01")] == days


@pytest.mark.parametrize(
    ("repeat", "off", "start", "gone", "kept"),
    [
        ("monthly", "2030-03-07", "2030-01-20T09:00", "03-20", "02-20"),
        ("weekly", "2030-01-21", "2030-01-08T09:00", "01-22", "01-15"),
        ("weekdays", "2030-01-17", "2030-01-08T09:00", "01-17", "01-18"),
    ],
)
def test_a_skipped_date_stays_skipped_when_its_series_moves(
    account, repeat, off, start, gone, kept
):
    event_id = create(account, "2030-01-07T09:00", repeat=repeat)
    update(account, event_id, date=off, cancelled=True)
    with account.transaction() as tx:
        moved = own_calendar.NewAppointment(title="Swim", start=start, repeat=repeat)
        own_calendar.change(tx, UUID(str(event_id)), moved)
    days = [each[:5] for each in agenda(account, "2030-01-01", "2030-05-01")]
    assert kept in days and gone not in days


def test_an_imported_series_skips_a_short_month(account):
    upload(account, ics(vevent("RRULE:FREQ=MONTHLY;COUNT=2", start="DTSTART:20300131T090000Z")))
    assert [each[:5] for each in agenda(account)] == ["01-31", "03-31"]


def test_a_series_keeps_its_clock_when_edited_from_another_zone(account):
    live_in(account, "Europe/London")
    event_id = create(account, "2030-01-07T09:00", repeat="weekly")
    before = agenda(account)
    live_in(account, "America/New_York")
    update(account, event_id, location="Room 2")
    undo(account, use(account, "delete_appointment", id=str(event_id)))
    assert agenda(account) == before


def test_a_daily_series_takes_one_line_of_the_list(account):
    others = [
        vevent(uid=str(n), title=f"Visit {n}", start=f"DTSTART:20300301T10{n:02}00Z")
        for n in range(60)
    ]
    dropped = vevent("STATUS:CANCELLED", uid="off", title="Dentist")
    upload(account, ics(vevent("RRULE:FREQ=DAILY", title="Stand-up"), dropped, *others))

    def listed(**filters):
        period = {"start": "2030-01-07", "end": "2030-04-16"}
        return use(account, "list_appointments", **period | filters).result.text

    assert listed().startswith("160 ") and listed().count("Stand-up") == 1
    assert listed().endswith("cursor=50") and listed(cursor="50").count("Visit") == 11
    assert listed(query="visit 59").startswith("1 ") and "Dentist" not in listed()
    assert listed(state="cancelled").startswith("1 ") and "Dentist" in listed(state="all")
