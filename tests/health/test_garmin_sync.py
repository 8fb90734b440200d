"""The real garminconnect client against a local fake."""

import json
from dataclasses import replace
from datetime import timedelta

import pytest
from garminconnect.client import sso
from sqlmodel import col, select, update

from lifeloom.core import clock, outbox
from lifeloom.core.errors import InvalidError
from lifeloom.features.health.garmin import client as garmin_client
from lifeloom.features.health.garmin import raw_replies, sign_in, sync
from lifeloom.features.health.garmin.client import GarminConfig
from lifeloom.features.health.garmin.feeds import DETAILS, SUMMARIES
from lifeloom.features.health.garmin.plan import Plan
from lifeloom.features.health.metrics import MAIN
from lifeloom.features.health.models import Reading, Sync
from lifeloom.services.events.stream import delete_event
from lifeloom.services.sources import managing
from lifeloom.services.sources.connector import SignInError
from lifeloom.services.sources.models import Source
from tests.health.conftest import series, workouts
from tests.health.fake_garmin import CODE, EMAIL, PASSWORD, FakeGarmin
from tests.health.garmin_data import figures
from tests.sources.conftest import Connected, events_of


def ago(days):
    return clock.now().date() - timedelta(days)


@pytest.fixture
def garmin(account, time_travel, monkeypatch):
    monkeypatch.setattr(sync, "PAUSE_SECONDS", 0)
    monkeypatch.setattr(garmin_client, "RETRY_SECONDS", 0)
    monkeypatch.setattr(sso, "MOBILE_DELAY_MIN_S", 0)
    monkeypatch.setattr(sso, "MOBILE_DELAY_MAX_S", 0)
    with FakeGarmin(ago(3)) as fake:
        settings = account.app.settings.model_copy(update={"garmin_url": fake.origin})
        account.app = replace(account.app, settings=settings)
        for region in ("global", "china"):  # before any request: every address is the fake's
            client = garmin_client.new_client(account.app, region).client
            addresses = [each for each in vars(client).values() if "://" in str(each)]
            assert len(addresses) >= 7 and all(each.startswith(fake.origin) for each in addresses)
        yield fake


def connect(account, garmin, history_days=4):
    given = {"email": EMAIL, "tokens": garmin.issue_tokens(), "history_days": history_days}
    return Connected(account, "garmin", given)


def runs(account):
    with account.transaction() as tx:
        return tx.exec(select(Sync).order_by(col(Sync.id))).all()


def test_sign_in_with_a_second_factor_in_china(account, garmin, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setenv("GARMINTOKENS", str(tmp_path))
    garmin.domain, garmin.asks_for_code = "garmin.cn", True
    who, config = (
        (account.app, account.user_id),
        GarminConfig(email=EMAIL, tokens="", history_days=1),
    )
    with pytest.raises(SignInError, match="region"):
        sign_in.begin(*who, config, PASSWORD)
    config.region = "china"
    ticket = sign_in.begin(*who, config, PASSWORD).ticket
    with pytest.raises(InvalidError, match="expired"):
        sign_in.finish(account.app, account.user_id + 1, ticket, CODE)
    with pytest.raises(SignInError, match="code"):
        sign_in.finish(*who, ticket, "000000")
    source_id = sign_in.finish(*who, ticket, "246 810").source_id
    account.work("sync_source")
    assert series(account, "steps") == {str(ago(0)): figures(ago(0))["steps"]}
    garmin.asks_for_code = False
    assert sign_in.begin(*who, config, PASSWORD).source_id == source_id
    with account.transaction() as tx:
        assert PASSWORD not in str(tx.need(Source, source_id).config)
    assert garmin.sign_ins == 2 and list(tmp_path.iterdir()) == []


def test_all_kinds_arrive_and_a_second_sync_changes_nothing(account, garmin, model, time_travel):
    account.use(model)
    source = connect(account, garmin, history_days=30)
    assert source.sync().state == "ok"
    assert all(len(series(account, metric.name)) == 4 for metric in MAIN) and workouts(account)
    day = figures(ago(1))
    assert series(account, "weight")[str(ago(1))] == pytest.approx(day["grams"] / 1000)
    assert not any(str(ago(20)) in path for path in garmin.requests if "HeartRate" in path)
    time_travel.advance(seconds=10)
    account.work()
    assert all("Sleep" in each.text for each in events_of(account, kind="health_day"))
    source.sync()
    assert [(run.status, run.changed > 0) for run in runs(account)] == [
        ("success", True),
        ("success", False),
    ]
    account.run("reasoning")
    assert model.requests == []


def test_late_changes_arrive_and_deleted_days_stay_deleted(account, garmin):
    source = connect(account, garmin)
    source.sync()
    with account.transaction() as tx:
        delete_event(tx, events_of(account, kind="health_day")[0].id)
    late = {"calendarDate": str(ago(1)), "totalSteps": 77}

    def edit(name, row):
        is_late = name == "steps" and row["calendarDate"] == late["calendarDate"]
        return None if name == "activities" else late if is_late else row

    garmin.edit = edit
    source.sync()
    assert series(account, "steps")[str(ago(1))] == 77 and workouts(account) == []
    with account.transaction() as tx:
        tx.exec(update(Reading).values(value=1))  # what an older parser might have left
        outbox.enqueue(tx, raw_replies.REREAD.kind, [outbox.own_subject(tx)])
    account.work(raw_replies.REREAD.kind)
    assert series(account, "steps")[str(ago(1))] == 77 and len(series(account, "steps")) == 3
    files = dict(raw_replies.export(account.app, account.user_id))
    assert json.loads(b"".join(files[f"garmin-replies/steps/{ago(1)}.json"])) == late
    assert f"garmin-replies/steps/{ago(3)}.json" not in files
    with account.transaction() as tx:
        managing.remove(tx, source.id, erase=True)
    account.work()
    assert events_of(account) == []


def test_a_429_stops_the_run_and_it_resumes_after_the_wait(account, garmin, time_travel):
    source = connect(account, garmin)
    garmin.fault = lambda path: (429, {"Retry-After": 7200}) if "stats/stress" in path else None
    source.sync()
    asked = len(garmin.requests)
    assert [run.status for run in runs(account)] == ["partial"] and series(account, "hrv")
    garmin.fault = lambda path: None
    time_travel.advance(minutes=119)
    source.sync()
    assert len(garmin.requests) == asked
    time_travel.advance(minutes=2)
    assert source.sync().state == "ok" and series(account, "stress")
    assert runs(account)[-1].status == "success"


def test_endless_429s_back_off_and_then_show(account, garmin, time_travel):
    source, waits = connect(account, garmin), []
    garmin.fault = lambda path: (429,)
    for _ in range(3):
        source.sync()
        with account.transaction() as tx:
            waits.append(tx.need(Source, source.id).next_sync_at - clock.now())
        time_travel.advance(seconds=waits[-1].total_seconds() + 1)
    assert [round(wait.total_seconds() / 60) for wait in waits] == [30, 60, 120]
    assert source.sync().state == "failing" and len(garmin.requests) == 1 + 4


def test_one_failing_kind_stops_no_other(account, garmin):
    source = connect(account, garmin)
    garmin.fault = lambda path: (500,) if "stats/steps" in path else None
    source.sync()
    [run] = runs(account)
    assert (run.status, run.failed_kinds) == ("partial", ["steps"])
    assert len(series(account, "heart_rate")) == 4 and not series(account, "steps")


def test_an_expired_token_is_renewed_and_a_revoked_one_never_loops(account, garmin, time_travel):
    source = connect(account, garmin, history_days=1)
    garmin.access, garmin.token_status = "expired", 429
    assert source.sync().state == "ok"  # a busy token service signs nobody out
    time_travel.advance(hours=1)
    garmin.token_status = None
    for _ in range(2):  # the second needs the refresh token that the first was given
        garmin.access = "expired"
        assert source.sync().state == "ok" and runs(account)[-1].status == "success"
    garmin.access = garmin.refresh = "revoked"
    assert source.sync().state == "needs_sign_in" and garmin.sign_ins == 0


def test_a_killed_sync_resumes_where_it_was(account, garmin, monkeypatch):
    source, take = connect(account, garmin), raw_replies.take

    def dying(tx, provider, kind, bodies):
        if kind == "floors":
            raise SystemExit
        return take(tx, provider, kind, bodies)

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(raw_replies, "take", dying)
        source.sync()
    account.work("sync_source")
    assert [run.status for run in runs(account)] == ["partial", "success"]
    assert sum("stats/steps" in path for path in garmin.requests) == 1 and series(account, "floors")


@pytest.mark.parametrize("away", [0, 1, 5, 90])
def test_the_plan_covers_every_day_with_summaries_first(away):
    def follow(plan):
        steps = []
        for step in plan.steps(failed=()):
            steps.append(step)
            plan.done(step)
        return steps

    first = follow(plan := Plan({}, ago(away), 365))
    assert len(first) < 14 * 365 / 2
    assert [step.feed.is_range for step in first] == sorted(s.feed.is_range for s in first)[::-1]
    steps = first + follow(Plan(plan.cursor(is_finished=True), ago(0), 365))
    for feed in (*SUMMARIES, *DETAILS[:2]):
        spans = (range(s.start.toordinal(), s.end.toordinal() + 1) for s in steps if s.feed == feed)
        assert len({day for span in spans for day in span}) == 365 + away
