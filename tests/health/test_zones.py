"""Health stays on the day and at the time of its place, wherever the user is."""

import io
from datetime import date, datetime, time, timedelta
from uuid import uuid4
from zoneinfo import ZoneInfo

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from lifeloom.core.accounts.users import zone_of
from lifeloom.features.health import logs, queries, tools, workouts
from lifeloom.features.health.apple_export import read_export
from lifeloom.features.health.auto_export import read_whole
from lifeloom.features.health.findings import Findings
from lifeloom.features.health.garmin.parsing import read_json
from lifeloom.features.health.models import Origin, Provider
from lifeloom.features.health.store import store
from lifeloom.services.events.models import Event
from lifeloom.services.gateway.tool import Origin as Door
from lifeloom.services.zone_change import set_zone
from tests.health.conftest import FILES, apple_xml

NEW_YORK = ZoneInfo("America/New_York")
NAMES = ["Pacific/Kiritimati", "Pacific/Pago_Pago", "Asia/Kathmandu", "Europe/London", "UTC"]
ZONES = st.sampled_from([NEW_YORK, *map(ZoneInfo, NAMES)])
TOKYO = '<MetadataEntry key="HKTimeZone" value="Asia/Tokyo"/>'


def test_each_source_says_where_a_workout_or_a_night_was():
    garmin = Findings(NEW_YORK)
    times = {"startTimeLocal": "2026-03-02 07:00:00", "startTimeGMT": "2026-03-01 22:00:00"}
    read_json(garmin, {"activityId": 1, "duration": 600_000, **times})
    apple = apple_xml(
        '<Workout workoutActivityType="Run" startDate="2026-03-01 17:00:00 -0500" '
        f'endDate="2026-03-01 17:30:00 -0500">{TOKYO}</Workout>',
        '<Record type="HKCategoryTypeIdentifierSleepAnalysis" value="Asleep" startDate='
        f'"2026-03-01 09:00:00 -0500" endDate="2026-03-01 16:00:00 -0500">{TOKYO}</Record>',
    )
    posted = b'{"data": {"workouts": [{"start": "2026-03-02 07:00:00 +0900", "duration": 60}]}}'
    exported = read_export(io.BytesIO(apple), NEW_YORK)
    assert exported.values == {("sleep", date(2026, 3, 2)): 7}
    for found in (garmin, exported, read_whole(io.BytesIO(posted), NEW_YORK)):
        [workout] = found.workouts.values()
        assert f"{workout.day} {workout.local_start}" == "2026-03-02 2026-03-02 07:00:00+09:00"


def test_a_ride_abroad_is_on_its_own_day_on_every_page(person):
    person.ok("PATCH", "/me", json={"timezone": NEW_YORK.key})
    person.upload((FILES / "ride_tokyo.fit").read_bytes(), "ride.fit")
    person.write("/health/logs", kind="meal", text="Ramen", occurred_at="2026-12-20T08:30:00+09:00")
    person.settle()
    for zone in (NEW_YORK.key, "Pacific/Auckland"):
        person.ok("PATCH", "/me", json={"timezone": zone})
        day = person.read("/health/days/2026-12-20")
        [ride], [meal] = day["activities"], day["logs"]
        assert ride["started_at"] == "2026-12-20T07:00:00+09:00"
        assert meal["occurred_at"] == "2026-12-20T08:30:00+09:00"
        pages = "health", "health/workouts", "health/days/2026-12-20", f"events/{ride['event_id']}"
        for path in pages:
            assert "Dec 20, 2026 07:00" in person.get(person.base_url.join(f"/{path}")).text, path


def seen(tx, day):
    """What pages, search and a model are given."""
    zone, span = zone_of(tx), (day, day)
    [workout], [entry] = workouts.between(tx, *span), logs.between(tx, *span)
    ids = workout.event_id, entry.event_id, queries.days(tx, [day])[day]["sleep"].event_id
    tx.expire_all()
    listed = [tx.need(Event, each).occurred_at for each in ids]
    indexed = "SELECT occurred_at FROM passages WHERE event_id = %s"
    assert listed == [tx.sql(indexed, each).scalar() for each in ids]
    told = tools.health_day(tx, day, origin=Door("chat")).text
    lines = [line for line in told.splitlines() if str(day) in line]
    return [moment.astimezone(zone).replace(tzinfo=None) for moment in listed], lines


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    home=ZONES,
    place=ZONES,
    moves=st.lists(ZONES, min_size=1, max_size=2),
    day=st.dates(date(2025, 1, 1), date(2025, 12, 31)),
    minutes=st.integers(0, 59) | st.integers(180, 1439),  # clocks skip the hours between
)
def test_a_change_of_zone_moves_nothing(account, home, place, moves, day, minutes):
    midnight = datetime.combine(day, time())
    wall, found = midnight + timedelta(minutes=minutes), Findings()
    found.add_workout("running", wall.replace(tzinfo=place), 600)
    found.put("sleep", day, 7)
    with account.transaction() as tx:
        set_zone(tx, home)
        store(tx, Provider(uuid4(), Origin.FIT), found)
        entry = logs.add(tx, logs.Entry(kind="alcohol", occurred_at=wall))
        before = seen(tx, day)
        assert before[0] == [wall, wall, midnight] and f"{wall:%F %R} Running" in before[1][1]
        for zone in moves:
            set_zone(tx, zone)
            assert seen(tx, day) == before
            logs.change(tx, entry.id, {"occurred_at": wall})  # as its form sends it
            assert seen(tx, day) == before
        tx.sql("DELETE FROM events")


@pytest.mark.parametrize(
    ("given_time", "local"),
    [
        ("2026-03-02T01:30:00Z", "2026-03-01 20:30:00-05:00"),
        ("2026-03-02T01:30:00", "2026-03-02 01:30:00-05:00"),
        ("2026-03-02T01:30:00+09:00", "2026-03-02 01:30:00+09:00"),
    ],
)
def test_an_entry_is_where_its_offset_says_and_is_restored_there(account, given_time, local):
    with account.transaction() as tx:
        set_zone(tx, NEW_YORK)
        entry = logs.add(tx, logs.Entry(kind="alcohol", occurred_at=given_time))
        saved = logs.Entry.model_validate(logs.remove(tx, entry.id)).model_dump_json()
        set_zone(tx, ZoneInfo("Europe/Berlin"))
        restored = logs.add(tx, logs.Entry.model_validate_json(saved))
    assert (str(restored.local_start), str(restored.day)) == (local, local[:10])


def test_a_fast_across_a_change_of_clocks_has_its_true_length(account):
    with account.transaction() as tx:
        set_zone(tx, NEW_YORK)
        times = {"occurred_at": "2026-03-07T20:00", "ended_at": "2026-03-08T12:00"}
        fast = logs.add(tx, logs.Entry(kind="fasting", **times))
    assert logs.line("en", fast) == "Fasting: 15 h 0 min"
