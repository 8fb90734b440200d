"""Apple Health's export, and Health Auto Export."""

import io
import json
from datetime import UTC, date, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lifeloom.core.errors import InvalidError
from lifeloom.features.health import auto_export_posts
from lifeloom.features.health.apple import parsed_time
from lifeloom.features.health.apple_export import read_export
from lifeloom.features.health.daily_totals import Sample, Tally
from tests.health.conftest import apple_xml, record, series, upload, workouts, zipped

D, NEXT = "2026-03-01", "2026-03-02"
RUN = (
    '<Workout workoutActivityType="HKWorkoutActivityTypeRunning" duration="30" durationUnit="min" '
    f'startDate="{D} 07:00:00 +0800" endDate="{D} 07:32:00 +0800">'
    '<MetadataEntry key="HKElevationAscended" value="4200 cm"/>'
    '<WorkoutStatistics type="HKQuantityTypeIdentifierDistanceWalkingRunning" '
    'startDate="a" startDate="b" sum="3" unit="mi"/>'  # iOS 16.0 repeats this attribute
    '<WorkoutStatistics type="HKQuantityTypeIdentifierHeartRate" average="150" maximum="171"/>'
    "</Workout>"
)


def read(*elements, zone="UTC", **options):
    found = read_export(io.BytesIO(apple_xml(*elements, **options)), ZoneInfo(zone))
    return {(name, str(day)): value for (name, day), value in found.values.items()}


def test_a_phone_and_a_watch_are_not_added_together():
    assert read(
        record("StepCount", f"{D} 08:00", f"{D} 08:10", 1000),
        record("StepCount", f"{D} 08:02", f"{D} 08:11", 950, source="iPhone"),
        record("StepCount", f"{D} 20:00", f"{D} 20:10", 400, source="iPhone"),
        record("StepCount", f"{D} 00:00", f"{D} 23:59", 1200, source="Band"),
        record("StepCount", f"{NEXT} 00:10", f"{NEXT} 00:20", 7),
    ) == {("steps", D): 1400, ("steps", NEXT): 7}


def test_units_are_converted_and_nested_records_count_once():
    at = f"{D} 08:00", f"{D} 08:00"
    water = record("DietaryWater", *at, 0.5, "L")
    assert read(
        record("BodyMass", *at, 154.3236, "lb"),
        record("OxygenSaturation", *at, 0.97, "%"),
        record("ActiveEnergyBurned", *at, 418.4, "kJ"),
        record("HeartRate", *at, 0, "count/min"),
        f"<Correlation>{water}</Correlation>{water}",
    ) == {
        **{("weight", D): 70, ("spo2", D): 97, ("spo2_min", D): 97},
        **{("active_calories", D): 100, ("hydration", D): 500},
    }


def test_a_night_counts_once_for_the_day_it_ends_on():
    def span(start, end, state, source="Watch"):
        return record(
            "SleepAnalysis", start, end, f"HKCategoryValueSleepAnalysis{state}", "", source
        )

    assert read(
        span(f"{D} 22:30", f"{NEXT} 07:00", "InBed", "iPhone"),
        span(f"{D} 22:30", f"{NEXT} 07:00", "AsleepUnspecified", "Pillow"),
        span(f"{D} 23:00", f"{NEXT} 03:00", "AsleepCore"),
        span(f"{NEXT} 03:00", f"{NEXT} 03:30", "Awake"),
        span(f"{NEXT} 03:30", f"{NEXT} 05:30", "AsleepDeep"),
        span(f"{NEXT} 03:30", f"{NEXT} 05:30", "AsleepDeep"),
    ) == {
        **{("sleep", NEXT): 6, ("sleep_light", NEXT): 4, ("sleep_deep", NEXT): 2},
        **{("sleep_awake", NEXT): 0.5, ("in_bed", NEXT): 8.5},
    }


def test_a_summer_export_keeps_winter_days_right():
    late = record("StepCount", "2026-01-11 00:30", "2026-01-11 00:40", 9, offset="+0200")
    assert read(late, zone="Europe/Berlin") == {("steps", "2026-01-10"): 9}
    assert read(late, zone="America/Denver") == {("steps", "2026-01-11"): 9}


def test_entities_are_not_expanded_and_a_cut_off_export_is_refused():
    at = f"{D} 08:00", f"{D} 08:10"
    odd = record("StepCount", *at, "&many;"), record("FlightsClimbed", *at, 3, source="a\x0bb")
    assert read(*odd, doctype='<!ENTITY many "5000"><!ATTLIST broken') == {("floors", D): 3}
    with pytest.raises(InvalidError, match="cut off"):
        read_export(io.BytesIO(apple_xml(*odd)[:-20]), UTC)


def test_an_endless_element_is_refused_early():
    file = io.BytesIO(apple_xml(f'<Record type="{"a" * 2**25}"/>'))
    with pytest.raises(InvalidError, match="damaged"):
        read_export(file, UTC)
    assert file.tell() < 2**24


@settings(max_examples=50)
@given(
    st.lists(
        st.tuples(st.integers(0, 1439), st.integers(0, 200), st.integers(1, 900), st.booleans()),
        unique=True,  # a repeat counts once
    )
)
def test_a_total_lies_between_the_best_device_and_the_sum(samples):
    tally, midnight = Tally(), datetime(2026, 3, 1, tzinfo=UTC)
    for minute, length, steps, device in samples:
        tally.add(
            Sample("steps", midnight + timedelta(minutes=minute), length * 60, steps, str(device))
        )
    sums = [sum(each[2] for each in samples if each[3] == device) for device in (True, False)]
    assert max(sums) <= tally.findings().values.get(("steps", date(2026, 3, 1)), 0) <= sum(sums)


@pytest.mark.parametrize("text", ["20:05:00 +0800", "8:05:00\u202fPM +0800", "下午8:05:00 +0800"])
def test_times_as_phones_write_them(text):
    assert parsed_time(f"{D} {text}", UTC).isoformat() == f"{D}T20:05:00+08:00"


def post(account, *metrics, workouts=()):
    body = json.dumps({"data": {"metrics": metrics, "workouts": workouts}})
    with account.transaction() as tx:
        return auto_export_posts.receive(tx, io.BytesIO(body.encode()))


def steps(**by_hour):
    points = [{"date": f"{D} {hour[1:]}:00:00 +0800", "qty": n} for hour, n in by_hour.items()]
    return {"data": points, "name": "step_count", "units": "count"}


def test_posts_of_parts_of_a_day_add_up_once(account):
    post(account, steps(h08=1000, h09=200))
    post(account, steps(h09=500, h10=300))
    post(account, steps(h09=500, h10=300))
    assert series(account, "steps") == {D: 1800}
    post(account, steps(h00=1900))  # the same day, now as one sum
    assert series(account, "steps") == {D: 1900}


def test_the_same_day_and_workout_from_an_export_and_a_post_count_once(account):
    xml = apple_xml(record("StepCount", f"{D} 08:00", f"{D} 08:10", 1000), RUN)
    files = {"apple_health_export/导出.xml": xml, "apple_health_export/export_cda.xml": b"<a/>"}
    assert upload(account, "导出.zip", zipped(files)).status == "done"
    run = {"name": "Outdoor Run", "start": f"{D} 07:00:20 +0800", "end": f"{D} 07:31:00 +0800"}
    walk = {"name": "步行", "start": f"{D} 07:33:00 +0800", "end": f"{D} 07:43:00 +0800"}
    pulse = [{"date": f"{D} 00:00:00 +0800", "Min": 50, "Avg": 70, "Max": 160}]
    night = [{"date": f"{D} 00:00:00 +0800", "asleep": 0, "core": 4, "deep": 1, "rem": 1.5}]
    post(
        account,
        steps(h08=1000),
        {"name": "heart_rate", "units": "count/min", "data": pulse},
        {"name": "sleep_analysis", "units": "hr", "data": night},
        workouts=[run, walk],
    )
    names = ("steps", "heart_rate_min", "heart_rate", "heart_rate_max", "sleep")
    assert [series(account, name)[D] for name in names] == [1000, 50, 70, 160, 6.5]
    first, second = workouts(account)
    assert (first.sport, str(first.day), first.duration_seconds) == ("running", D, 1800)
    assert (first.distance_meters, first.ascent_meters, first.max_heart_rate) == (4828.032, 42, 171)
    assert (second.sport, second.duration_seconds) == ("walking", 600)


@pytest.mark.parametrize(
    "body",
    [
        *(b"", b"Date,Steps\n", b"[]", b'{"data": {"metrics": [', b"\xff\xfe", b"[" * 100_000),
        b'{"data": {"workouts": [{"start": "soon"}]}}',
        b'{"data": {"metrics": [{"name": "step_count", "data": [{"qty": 1}]}]}}',
    ],
    ids=range(8),
)
def test_a_bad_post_is_refused(account, body):
    with pytest.raises(InvalidError), account.transaction() as tx:
        auto_export_posts.receive(tx, io.BytesIO(body))
