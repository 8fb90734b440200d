"""Garmin's JSON, its export, and FIT files."""

import io
import json
import zipfile
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from uuid import uuid4
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lifeloom.core.errors import InvalidError, TooLargeError, UnsupportedError
from lifeloom.features.health.archives import read_garmin_file
from lifeloom.features.health.findings import Findings
from lifeloom.features.health.fit import FitFiles
from lifeloom.features.health.garmin import metric_keys
from lifeloom.features.health.garmin.parsing import read_json
from lifeloom.features.health.metrics import METRICS
from lifeloom.features.health.models import Origin, Provider
from lifeloom.features.health.store import erase, store
from lifeloom.services.events.stream import delete_event, delete_upload
from tests.health.conftest import SAMPLES, needs_samples, series, upload, workouts, zipped
from tests.sources.conftest import events_of

H = 3600
# For each sample: how many days it holds, one of them, and values of that day.
HELD = {
    "body_battery_events": (1, "2026-01-27", {"sleep_recharge": 60, "sleep_stress": 12.331}),
    "daily_summary": (
        1,
        "2025-06-13",
        {"steps": 11400, "distance": 9.726, "floors": 23.7244, "intensity_minutes": 34}
        | {"resting_heart_rate": 49, "stress": 23, "body_battery": 100, "respiration": 15}
        | {"spo2": None, "sleep": None, "active_calories": 331},
    ),
    "heart_rate_day": (1, "2026-01-07", {"resting_heart_rate": 52, "heart_rate_max": 115}),
    "hrv_day": (1, "2023-07-20", {"hrv": 42}),
    "hrv_range": (20, "2023-07-02", {"hrv": 44}),
    "hydration_log_reply": (1, "2026-01-09", {"hydration": 1000}),
    "hydration_range": (1, "2024-06-29", {"hydration": 1750}),
    "intensity_minutes_day": (1, "2026-01-27", {"intensity_minutes": 7, "vigorous_minutes": 0}),
    "intensity_minutes_range": (20, "2023-07-02", {"intensity_minutes": 67}),
    "respiration_day": (1, "2026-01-27", {"respiration": 15, "sleep_respiration": 12}),
    "sleep_no_data": (0, "2030-01-01", {"sleep": None}),
    "sleep_score_range": (20, "2023-07-02", {"sleep_score": 70}),
    "sleep_sleep_service": (
        1,
        "2025-07-07",
        {"sleep": 24180 / H, "sleep_deep": 5280 / H, "sleep_awake": 420 / H, "sleep_score": 83}
        | {"resting_heart_rate": 44, "sleep_spo2": 93, "sleep_recharge": 65},
    ),
    "sleep_wellness_service": (1, "2021-07-20", {"sleep": 25740 / H, "sleep_score": None}),
    "spo2_day": (1, "2026-01-27", {"spo2": 96, "spo2_min": 88, "sleep_spo2": 97}),
    "steps_range": (20, "2023-07-01", {"steps": 12413, "distance": 10.368}),
    "stress_body_battery_day_incomplete": (1, "2025-12-18", {"stress": 22, "stress_max": 97}),
    "stress_range": (20, "2023-07-20", {"stress": 38}),
    "weight_day_no_data": (0, "2020-01-01", {"weight": None}),
    "weight_range": (3, "2025-06-14", {"weight": 59.5, "body_fat": None}),
}


def parsed(name):
    with (SAMPLES / f"{name}.json").open("rb") as file:
        read_garmin_file(found := Findings(), name, file)
    return found


@needs_samples
@pytest.mark.parametrize("name", HELD)
def test_a_sample_parses_to_the_values_it_holds(name):
    (count, day, expected), found = HELD[name], parsed(name)
    assert len(found.days) == count
    values = {metric: found.values.get((metric, date.fromisoformat(day))) for metric in expected}
    assert values == pytest.approx(expected, abs=1e-3)


@needs_samples
def test_placeholders_in_a_day_stay_gaps():
    name, day = "stress_body_battery_day_incomplete", date(2025, 12, 18)
    found, raw = parsed(name), json.loads((SAMPLES / f"{name}.json").read_text())
    curve = found.curves["stress", day]
    assert curve[0] is None and min(value for value in curve if value is not None) >= 0
    levels = [row[2] for row in raw["bodyBatteryValuesArray"] if row[2] is not None]
    assert found.values["body_battery_min", day] == min(levels) > 0


@needs_samples
def test_listed_activities():
    run, _, paddle = parsed("activities_list").workouts.values()
    assert (run.sport, run.started_at) == (
        "trail_running",
        datetime(2026, 1, 8, 14, 10, 21, 0, UTC),
    )
    assert (run.duration_seconds, run.distance_meters, run.calories) == (2223.327, 4261.19, 390)
    assert (paddle.sport, paddle.ascent_meters) == ("stand_up_paddleboarding", None)


def fit(name, zone="UTC"):
    files = FitFiles(ZoneInfo(zone))
    files.read(io.BytesIO((SAMPLES / name).read_bytes()))
    return files.findings()


@needs_samples
def test_fit_files():
    [run] = fit("Activity.fit").workouts.values()
    assert (run.sport, run.duration_seconds, run.distance_meters) == ("running", 13.749, 5.73)
    assert (run.started_at, run.calories) == (datetime(2012, 4, 9, 21, 22, 26, 0, UTC), None)
    [old] = fit("antfs-dump.63.fit", "Europe/Berlin").workouts.values()  # its clock is relative
    assert old.started_at.isoformat() == "2012-02-13T11:23:51+01:00"
    assert (old.duration_seconds, old.average_heart_rate) == (3426.898, 162)
    assert fit("MonitoringFile.fit", "Asia/Shanghai").values == {
        ("steps", date(2014, 12, 27)): 3173
    }
    day = date(2009, 9, 9)
    weighed = {("weight", day): 76.09, ("body_fat", day): 25.1}
    assert fit("WeightScaleSingleUser.fit").values == weighed


@needs_samples
def test_a_cut_off_fit_file_fails_with_a_remedy(account):
    failed = upload(account, "run.FIT", (SAMPLES / "Activity.fit").read_bytes()[:500])
    assert failed.status == "failed" and "Copy it again" in failed.error


def test_an_empty_day_is_a_gap():
    unworn = {"totalSteps": 0, "floorsAscended": 0, "moderateIntensityMinutes": 0, "valueInML": 0}
    unworn |= {"averageStressLevel": -1, "sleepTimeSeconds": 0, "deepSleepSeconds": 0}
    read_json(found := Findings(), {"calendarDate": "2026-03-01", **unworn})
    assert found.values == {}


def test_endless_nesting_is_refused():
    with pytest.raises(InvalidError, match="not JSON"):
        read_garmin_file(Findings(), "UDSFile.json", io.BytesIO(b"[" * 10**6 + b"]" * 10**6))


def test_a_date_in_another_spelling_is_not_guessed():
    with pytest.raises(InvalidError, match="01/03/2026"):
        read_json(Findings(), {"calendarDate": "01/03/2026", "totalSteps": 5})


def test_an_oversized_file_is_refused_and_an_impossible_start_dropped():
    with pytest.raises(InvalidError, match="50 MB"):
        read_garmin_file(Findings(), "UDSFile.json", io.BytesIO(b"[" + b" " * 2**26))
    times = {"startTimeLocal": "2026-03-01 07:00:00", "startTimeGMT": "9999-12-31 23:59:00"}
    read_json(found := Findings(), {"activityId": 1, "duration": 600_000, **times})
    assert found.workouts == {}


def test_bare_values_need_a_name():
    with pytest.raises(InvalidError, match="does not say"):
        read_json(Findings(), [{"calendarDate": "2026-03-01", "value": 60}], "data.json")


KEYS = [key for _, keys in metric_keys.DAY.values() for key in keys.split()]
KEYS += ["values", "activityId", "event", "duration", "startTimeGMT", "heartRateValues", "metrics"]
ANYTHING = st.recursive(
    st.none() | st.floats() | st.integers() | st.sampled_from(["2026-03-01", "", "x"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(KEYS), inner),
    max_leaves=8,
)


@settings(max_examples=60)
@given(st.dictionaries(st.sampled_from(KEYS), ANYTHING, max_size=6))
def test_any_json_gives_only_possible_values(row):
    dated = {"calendarDate": "2026-03-01", "startTimestampGMT": "2026-03-01T00:00:00.0"}
    found = Findings()
    with suppress(InvalidError):
        read_json(found, row | dated)
    assert all(
        METRICS[name].low <= n <= METRICS[name].high for (name, _), n in found.values.items()
    )


def export(*fit_names):
    start = datetime(2012, 4, 9, 21, 22, 26, 0, UTC).timestamp() * 1000
    run = {"activityId": 1, "name": "Evening run", "activityType": "running", "startTimeGmt": start}
    run |= {"startTimeLocal": start - 4 * H * 1000, "duration": 13749.0, "distance": 573.0}
    stress = [
        {"type": "AWAKE", "averageStressLevel": 50},
        {"type": "TOTAL", "averageStressLevel": 33},
    ]
    day = {"calendarDate": "2026-03-01", "totalSteps": 8000, "floorsAscendedInMeters": 30.48}
    day |= {"restingHeartRate": 55, "currentDayRestingHeartRate": 51}
    night = {"calendarDate": "2026-03-01", "deepSleepSeconds": H, "lightSleepSeconds": 5 * H}
    recorded = {name: (SAMPLES / name).read_bytes() for name in fit_names}
    files = {
        "Aggregator/UDSFile_1.json": [day | {"allDayStress": {"aggregatorList": stress}}],
        "Wellness/1_sleepData.json": [{"retro": False}, night | {"awakeSleepSeconds": 600}],
        "Wellness/2_sleepData.json": b'[{"calendarDate": "2026-',
        "Fitness/me_0_summarizedActivities.json": [
            {"summarizedActivitiesExport": [run | {"calories": 419.0}]}
        ],
        "Uploaded-Files/UploadedFiles_0-_Part1.zip": zipped(recorded),
    }
    return zipped({f"DI_CONNECT/DI-Connect-{name}": content for name, content in files.items()})


@needs_samples
def test_the_export_has_its_own_units_and_survives_a_bad_member(account):
    done = upload(account, "export.zip", export("Activity.fit", "WeightScaleSingleUser.fit"))
    assert done.status == "done"
    names = ("steps", "floors", "resting_heart_rate", "stress", "sleep")
    assert [series(account, name)["2026-03-01"] for name in names] == [8000, 10, 51, 33, 6]
    assert series(account, "weight") == {"2009-09-09": 76.09}
    [run] = workouts(account)
    assert (run.duration_seconds, run.distance_meters, run.calories) == (13.749, 5.73, 100)
    assert "2_sleepData.json is cut off" in events_of(account, kind="health_import")[0].text


@needs_samples
def test_one_workout_from_two_files_counts_once_and_outlives_either(account):
    first = upload(account, "export.zip", export())
    second = upload(account, "run.fit", (SAMPLES / "Activity.fit").read_bytes())
    assert [each.name for each in workouts(account)] == ["Evening run"]
    with account.transaction() as tx:
        delete_upload(tx, first.id)
    account.work()
    assert [each.name for each in workouts(account)] == [""] and not series(account, "steps")
    assert [each.title for each in events_of(account, kind="workout")] == ["Running"]
    assert events_of(account, kind="health_day") == []
    with account.transaction() as tx:
        delete_event(tx, second.event_ids[0])
    account.work()
    assert events_of(account) == []


def keep(account, origin, *spans):
    """Each span: the sport, and the minutes until its start, of its timer, and elapsed."""
    found, provider = Findings(), Provider(uuid4(), origin)
    for sport, after, timed, elapsed in spans:
        start = datetime(2026, 3, 1, 7, tzinfo=UTC) + timedelta(minutes=after)
        found.add_workout(sport, start, timed * 60, elapsed_seconds=elapsed * 60)
    with account.transaction() as tx:
        store(tx, provider, found)
    return provider.id


@pytest.mark.parametrize("order", [1, -1])
def test_a_race_that_comes_whole_and_by_the_leg_counts_once(account, order):
    legs = [("swimming", 0, 30, 30), ("cycling", 30, 90, 90), ("running", 120, 40, 40)]
    arrivals = [(Origin.GARMIN, ("multi_sport", 0, 160, 160)), (Origin.FIT, *legs)]
    providers = {each[0]: keep(account, *each) for each in arrivals[::order]}
    assert [each.sport for each in workouts(account)] == ["multi_sport"]
    with account.transaction() as tx:
        erase(tx, providers[Origin.GARMIN])
    account.work()
    assert [each.sport for each in workouts(account)] == ["swimming", "cycling", "running"]


def test_a_race_counts_once_when_its_legs_have_the_better_source(account):
    keep(account, Origin.FIT, ("swimming", 2, 40, 40), ("cycling", 42, 70, 70))
    keep(account, Origin.APPLE_EXPORT, ("swim_bike_run", 0, 160, 160))
    assert [each.sport for each in workouts(account)] == ["swim_bike_run"]


def test_a_workout_in_the_pause_of_another_is_its_own(account):
    keep(account, Origin.GARMIN, ("cycling", 0, 60, 600))
    keep(account, Origin.FIT, ("yoga", 40, 15, 15))
    assert len(workouts(account)) == 2


def test_a_member_with_a_wrong_checksum_is_skipped(account):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w") as archive:
        for n in (1, 2):
            day = {"calendarDate": f"2026-03-0{n}", "totalSteps": 7000 + n}
            archive.writestr(f"UDSFile_{n}.json", json.dumps([day]))
    upload(account, "export.zip", buffer.getvalue().replace(b"7001", b"7009"))
    assert series(account, "steps") == {"2026-03-02": 7002}
    assert "could not be read: 1" in events_of(account, kind="health_import")[0].text


def test_an_oversized_fit_file_is_refused(account, monkeypatch):
    monkeypatch.setattr("lifeloom.features.health.reader.MAX_UPLOAD_BYTES", 100)
    with pytest.raises(TooLargeError, match="FIT"):
        upload(account, "run.fit", b"\x0e\0\0\0\0\0\0\0.FIT" + bytes(100))


def test_other_files_are_left_alone_and_bombs_refused(account):
    with pytest.raises(UnsupportedError):
        upload(account, "photos.zip", zipped({"a.xml": b"<a/>", "b.json": {"steps": 1}}))
    with pytest.raises(TooLargeError, match="times its size"):
        upload(account, "export.zip", zipped({"UDSFile_1.json": bytes(60_000_000)}))
    with pytest.raises(InvalidError, match="cut off"):
        upload(account, "export.zip", zipped({"DI_CONNECT/UDSFile_1.json": []})[:-30])
