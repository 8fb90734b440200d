"""Days that are spread over several files, and records that occur twice."""

import io
import json
from datetime import UTC, date, datetime, timedelta
from itertools import pairwise, permutations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lifeloom.features.health import queries
from lifeloom.features.health.apple_export import read_export
from lifeloom.features.health.daily_totals import Sample, Tally
from lifeloom.services.events.stream import delete_upload
from tests.health.conftest import FILES, apple_xml, record, series, upload, zipped
from tests.sources.conftest import events_of

MONITORING = {path.name: path.read_bytes() for path in sorted(FILES.glob("MCF*.FIT"))}
D, NEXT = "2026-03-01", "2026-03-02"


@pytest.fixture(autouse=True)
def after_the_files(time_travel):
    time_travel.moment = datetime(2027, 1, 4, tzinfo=UTC)


def monitored(account):
    names = "heart_rate", "heart_rate_min", "heart_rate_max", "steps"
    return [round(series(account, name)["2026-12-15"]) for name in names]


@pytest.mark.parametrize("order", list(permutations(MONITORING))[::2])
def test_monitoring_files_of_one_day_are_joined(account, order):
    uploads = {name: upload(account, name, MONITORING[name]) for name in order}
    assert monitored(account) == [73, 50, 90, 10_400]
    with account.transaction() as tx:
        assert None not in queries.curves(tx, date(2026, 12, 15))["heart_rate"]
        delete_upload(tx, uploads["MCF80000.FIT"].id)
    account.work()
    assert monitored(account) == [57, 50, 70, 10_400]
    assert "Highest heart rate 70 bpm" in events_of(account, kind="health_day")[0].text


def test_the_same_files_in_a_zip_and_singly_count_once(account):
    upload(account, "day.zip", zipped(MONITORING | {"copy.fit": MONITORING["MCF00000.FIT"]}))
    upload(account, "MCFK0000.FIT", MONITORING["MCFK0000.FIT"])
    assert monitored(account) == [73, 50, 90, 10_400]


def test_a_record_that_occurs_twice_counts_once(account):
    upload(account, "export.xml", (FILES / "same-record-twice.xml").read_bytes())
    assert series(account, "steps") == {"2026-12-05": 220}
    early, late = (
        record("HeartRateVariabilitySDNN", f"{D} {at}", f"{D} {at}", value, "ms")
        for at, value in (("08:00", 40), ("09:00", 60))
    )
    found = read_export(io.BytesIO(apple_xml(early, late, early)), UTC)
    assert list(found.values.values()) == [50]


def part_of_day(hour, steps, pulse, offset="+0800"):
    at = f"{D} {hour}:00", f"{D} {hour}:10"
    walked = record("StepCount", *at, steps, offset=offset)
    return walked + record("HeartRate", *at, pulse, "count/min", offset=offset)


@pytest.mark.parametrize("order", [1, -1])
def test_overlapping_exports_are_joined(account, order):
    def slept(start, end):
        return record("SleepAnalysis", start, end, "HKCategoryValueSleepAnalysisAsleepCore")

    noon, evening = part_of_day(12, 200, 70), slept(f"{D} 22:00", f"{NEXT} 01:00")
    exports = [
        apple_xml(part_of_day(10, 100, 60), noon, evening),
        apple_xml(
            noon, part_of_day(18, 400, 110), evening, slept(f"{NEXT} 01:00", f"{NEXT} 06:00")
        ),
    ]
    for export in exports[::order]:
        upload(account, "export.xml", export)
    assert [series(account, name) for name in ("steps", "heart_rate", "sleep")] == [
        *({D: 700}, {D: 80}, {NEXT: 8})
    ]


def test_a_later_export_takes_back_a_deleted_weight(account):
    def weight(moment, kg):
        return record("BodyMass", moment, moment, kg, unit="kg")

    kept = weight(f"{D} 07:00", 80), weight(f"{NEXT} 07:00", 79)
    upload(account, "export.xml", apple_xml(*kept, weight(f"{D} 20:00", 180)))
    upload(account, "export.xml", apple_xml(*kept))
    assert series(account, "weight") == {D: 80, NEXT: 79}


def test_an_export_from_another_zone_neither_moves_nor_doubles_a_day(account):
    later = record("StepCount", "2026-03-05 12:00", "2026-03-05 12:10", 5)
    upload(account, "export.xml", apple_xml(part_of_day(20, 100, 60), later))
    upload(account, "export.xml", apple_xml(part_of_day("07", 100, 60, offset="-0500")))
    assert series(account, "steps")[D] == 100


def test_files_of_health_auto_export_add_up(account):
    for times in (("08:00:10", "08:20:10"), ("08:40:10", "15:00:10")):
        points = [{"date": f"{D} {at} +0800", "qty": 100, "source": "Watch"} for at in times]
        upload(
            account, "part.json", {"data": {"metrics": [{"name": "step_count", "data": points}]}}
        )
    assert series(account, "steps") == {D: 400}


def tally_of(samples):
    tally = Tally()
    for sample in samples:
        tally.add(sample)
    return tally


@settings(max_examples=60)
@given(
    st.dictionaries(
        st.integers(0, 17 * 3600),
        st.tuples(
            st.sampled_from(["steps", "heart_rate", "stress", "hrv", "weight", "sleep_deep"]),
            st.integers(1, 900),
            st.integers(30, 99),
            st.sampled_from(["Watch", "Phone"]),
        ),
        max_size=30,
    ),
    st.lists(st.integers(0, 30), max_size=4),
    st.randoms(),
)
def test_any_split_of_a_day_joins_to_the_whole(by_second, cuts, random):
    midnight = datetime(2026, 3, 1, tzinfo=UTC)
    samples = [
        Sample(name, midnight + timedelta(seconds=second), *rest)
        for second, (name, *rest) in sorted(by_second.items())
    ]
    files = [samples[start:end] for start, end in pairwise([0, *sorted(cuts), 30])]
    files += [random.choice(files) * 2, samples[: random.randint(0, 30)] * (len(cuts) < 1)]
    random.shuffle(files)
    parts = json.loads(json.dumps([tally_of(each).part(midnight.date()) for each in files]))
    joined = Tally.joined(midnight.date(), parts).findings()
    assert joined.values == pytest.approx(tally_of(samples).findings().values, abs=1e-3)
