"""What is deleted or corrected leaves reports, digests, charts and search."""

from datetime import UTC, date, datetime, time, timedelta

import pytest
from sqlmodel import select

from lifeloom.features.health import logs, trends, weekly_report
from lifeloom.features.health.metrics import METRICS
from lifeloom.features.health.models import Reading, Series
from lifeloom.services.events.stream import delete_event, delete_upload
from lifeloom.services.feed import digest
from lifeloom.services.feed.models import Note
from lifeloom.services.notify import receivers
from lifeloom.services.notify.models import Push
from tests.harness.servers import Sink
from tests.health.conftest import FILES, upload, workouts
from tests.sources.conftest import events_of

MONDAY = date(2026, 12, 21)


@pytest.fixture(autouse=True)
def monday_noon(time_travel):
    time_travel.moment = datetime.combine(MONDAY, time(12), UTC)


def days(account, first_back, last_back, **values):
    dates = (MONDAY - timedelta(back) for back in range(first_back, last_back + 1))
    return upload(account, "UDSFile.json", [{"calendarDate": str(day), **values} for day in dates])


def write_notes(account):
    weekly_report.write_report(account.app, account.user_id)
    digest.write_digest(account.app, account.user_id)


def everything_said(account):
    account.work(*("describe_health", "revise_health_notes", "redact", "pack_health_series"))
    with account.transaction() as tx:
        notes = [f"{note.summary}\n{note.content}" for note in tx.exec(select(Note))]
        pushes = [str(push.message) for push in tx.exec(select(Push))]
    assert len(notes) == 2
    return "\n".join([*notes, *pushes, *(event.text for event in events_of(account))])


def test_a_deleted_upload_leaves_the_report_the_digest_and_their_pushes(
    account, model, time_travel
):
    days(account, 1, 7, totalSteps=5000)
    wrong = days(account, 1, 7, totalSteps=9876)
    account.use(model)
    model.extract = lambda asked: {"opening": "A steady 9,876 steps a day."}
    with Sink() as sink, account.transaction() as tx:
        receivers.add_receiver(tx, "webhook", sink.origin, "")
    write_notes(account)
    before = everything_said(account)
    assert "A steady 9,876" in before and "Yesterday: Steps 9,876" in before
    time_travel.advance(days=40)
    with account.transaction() as tx:
        delete_upload(tx, wrong.id)
    after = everything_said(account)
    assert "9,876" not in after and "|Steps|5,000|" in after and "Yesterday: Steps 5,000" in after
    with account.transaction() as tx:
        assert {note.updated_at.date() for note in tx.exec(select(Note))} == {MONDAY}


def test_a_deleted_baseline_or_day_leaves_the_unusual_days(account):
    history = days(account, 8, 40, totalSteps=12_345)
    days(account, 1, 2, totalSteps=700)
    write_notes(account)
    assert everything_said(account).count("below your usual 12,345") == 3
    with account.transaction() as tx:
        saturday = select(Reading.event_id).where(Reading.day == MONDAY - timedelta(2))
        delete_event(tx, tx.exec(saturday).one())
    assert everything_said(account).count("below your usual 12,345") == 2
    with account.transaction() as tx:
        delete_upload(tx, history.id)
    assert "12,345" not in everything_said(account)


def test_a_deleted_workout_and_a_moved_or_deleted_log_entry_leave_too(account):
    upload(account, "ride.fit", (FILES / "ride_tokyo.fit").read_bytes())
    sunday = datetime.combine(MONDAY - timedelta(1), time(20))
    with account.transaction() as tx:
        beer = logs.add(tx, logs.Entry(kind="alcohol", occurred_at=sunday))
        fast = logs.add(tx, logs.Entry(kind="fasting", occurred_at=sunday))
    write_notes(account)
    assert all(word in everything_said(account) for word in ("Alcohol", "Fasting", "25.00 km"))
    with account.transaction() as tx:
        logs.change(tx, fast.id, {"occurred_at": sunday + timedelta(hours=5)})
    assert "Fasting" not in everything_said(account)
    [ride] = workouts(account)
    with account.transaction() as tx:
        logs.remove(tx, beer.id)
        delete_event(tx, ride.event_id)
    assert not any(word in everything_said(account) for word in ("Alcohol", "Cycling", " km"))


def test_a_chart_is_the_same_from_its_series_and_follows_a_deletion_at_once(account):
    def chart():
        with account.transaction() as tx:
            return trends.trend(tx, METRICS["steps"], MONDAY - timedelta(1000), MONDAY)

    days(account, 350, 360, totalSteps=1000)  # around New Year
    larger = days(account, 353, 353, totalSteps=12_000)
    unpacked = chart()
    account.work(trends.PACK.kind)
    with account.transaction() as tx:
        assert set(tx.exec(select(Series.year))) == {2025, 2026}
    assert chart() == unpacked and (unpacked.days, unpacked.mean) == (11, 2000)
    with account.transaction() as tx:
        delete_upload(tx, larger.id)
    assert (chart().days, chart().mean) == (11, 1000)
