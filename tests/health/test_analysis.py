"""Baselines, comparisons, the digest's section and the weekly report."""

from datetime import UTC, date, datetime, time, timedelta
from uuid import uuid4

import pytest
from sqlmodel import select

from lifeloom.core.accounts.users import current_user
from lifeloom.features.health import (
    baselines,
    comparisons,
    digest,
    logs,
    trends,
    weekly_report,
)
from lifeloom.features.health.findings import Findings
from lifeloom.features.health.metrics import METRICS
from lifeloom.features.health.models import Origin, Provider
from lifeloom.features.health.store import store
from lifeloom.services.feed.models import Note
from lifeloom.services.notify import receivers
from tests.harness.fake_model import Fail
from tests.harness.servers import Sink
from tests.health.conftest import upload

MONDAY = date(2026, 3, 30)  # the day after Europe's clocks change


@pytest.fixture(autouse=True)
def monday_noon(time_travel):
    time_travel.moment = datetime.combine(MONDAY, time(12), UTC)


def fill(account, origin=Origin.GARMIN, **by_metric):
    """Each list ends today."""
    found = Findings()
    for name, values in by_metric.items():
        for back, value in enumerate(reversed(values)):
            found.put(name, MONDAY - timedelta(back), value)
    with account.transaction() as tx:
        store(tx, Provider(uuid4(), origin), found)


def test_a_departure_needs_a_baseline_and_a_finished_day(account):
    fill(
        account,
        resting_heart_rate=[50, 51, 52] * 7 + [61],
        hrv=[45] * 13 + [20],
        steps=[9000] * 21 + [300],
    )
    with account.transaction() as tx:
        [found] = baselines.departures(tx, MONDAY - timedelta(3), MONDAY)
        assert baselines.baseline(tx, METRICS["hrv"], MONDAY) is None
        lines = [line.text for line in digest.lines(tx, MONDAY)]
    warning = "Resting heart rate on 2026-03-30 was 61 bpm, above your usual 51 bpm (from 21 days)."
    assert baselines.worded("en", found) == warning
    night = "Last night: Resting heart rate 61 bpm · HRV 20 ms"
    assert lines == [night, "Yesterday: Steps 9,000", warning]


def test_another_makers_hrv_is_no_departure(account):
    fill(account, hrv=[45] * 20 + [None])
    fill(account, Origin.APPLE_EXPORT, hrv=[80])
    with account.transaction() as tx:
        assert baselines.departures(tx, MONDAY, MONDAY) == []


def test_a_trend_keeps_gaps_and_shortens_long_spans(account):
    fill(account, steps=[1000, None, 3000])
    with account.transaction() as tx:
        short = trends.trend(tx, METRICS["steps"], MONDAY - timedelta(2), MONDAY)
        long = trends.trend(tx, METRICS["steps"], MONDAY - timedelta(1825), MONDAY)
    assert [point.value for point in short.points] == [1000, None, 3000]
    assert (len(long.points), long.points[-1].value, long.points[-2].value) == (61, 2000, None)


def test_sleep_after_alcohol_is_withheld_until_there_is_enough(account):
    fill(account, sleep=[3] * 5 + [6, 7.4, 7.6] * 5, hrv=[44, 45, 46, 47] * 5)

    def after_drinking(*nights_back):
        with account.transaction() as tx:
            for back in nights_back:  # after midnight, so on the day that the night ends
                at = datetime.combine(MONDAY - timedelta(back), time(0, 30))
                logs.add(tx, logs.Entry(kind="alcohol", amount=2, occurred_at=at))
            return comparisons.compare(tx, MONDAY)

    thin = after_drinking(14, 11, 8, 5)[0]
    assert (thin.verdict, thin.days_with, thin.mean_with) == ("too_little_data", 4, None)
    sleep, hrv = after_drinking(2)
    assert comparisons.worded("en", sleep) == (
        "Sleep after alcohol: 6 h 0 min (5 days), against 7 h 30 min on 10 other days."
    )
    assert hrv.verdict == "no_clear_difference"


def test_stress_on_days_full_of_meetings(account):
    days = [MONDAY - timedelta(back) for back in range(27, -1, -1)]
    fill(account, stress=[{1: 45, 3: 47, 5: 5, 6: 5}.get(day.weekday(), 30) for day in days])
    meetings = "".join(
        f"BEGIN:VEVENT\r\nUID:{hour}\r\nSUMMARY:Meeting\r\nDTSTART:20260303T{hour}0000Z\r\n"
        "DURATION:PT1H\r\nRRULE:FREQ=WEEKLY;BYDAY=TU,TH\r\nEND:VEVENT\r\n"
        for hour in range(10, 14)
    )
    calendar = f"BEGIN:VCALENDAR\r\nVERSION:2.0\r\n{meetings}END:VCALENDAR\r\n"
    upload(account, "work.ics", calendar.encode())
    with account.transaction() as tx:
        [found] = comparisons.compare(tx, MONDAY)
    assert (found.verdict, found.days_with, found.days_without) == ("differs", 8, 10)
    assert (found.mean_with, found.mean_without) == (46, 30)


def report(account):
    weekly_report.write_report(account.app, account.user_id)
    with account.transaction() as tx:
        return tx.exec(select(Note)).one()


@pytest.fixture
def receiver(account):
    with Sink() as sink:
        with account.transaction() as tx:
            receivers.add_receiver(tx, "webhook", sink.origin, "")
        yield sink


def test_the_report_comes_once_at_eleven_local_without_a_model(account, time_travel, receiver):
    def is_due():
        with account.transaction() as tx:
            return weekly_report.is_due(tx)

    with account.transaction() as tx:
        current_user(tx).timezone = "Europe/Warsaw"
        current_user(tx).created_at = datetime(2026, 1, 1, tzinfo=UTC)
    assert not is_due()  # there is no data
    fill(account, steps=[5000] * 7 + [8000, None, 9000, 10_000, None, None, None] + [1])
    time_travel.moment = datetime(2026, 3, 30, 8, 59, tzinfo=UTC)
    assert not is_due()
    time_travel.advance(minutes=1)
    assert is_due()
    note = report(account)
    assert "|Steps|9,000|5,000|3|" in note.content and note.summary == "Daily means: Steps 9,000"
    assert not is_due() and report(account).id == note.id
    with account.transaction() as tx:
        assert weekly_report.week_of(tx, note.id) == MONDAY - timedelta(7)
    account.work()
    [(_, _, pushed)] = receiver.received
    assert b"Steps 9,000" in pushed


def test_the_model_words_the_report_but_adds_no_figure(account, model):
    account.use(model)
    fill(account, steps=[9000] * 8)
    model.extract = lambda asked: {"opening": "A steady 9,000 steps a day."}
    assert report(account).summary == "A steady 9,000 steps a day."
    model.extract = lambda asked: {"opening": "Your steps rose by 12%."}
    assert report(account).summary == "Daily means: Steps 9,000"
    model.outage = Fail(401)
    assert report(account).summary == "Daily means: Steps 9,000"
