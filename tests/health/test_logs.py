"""The health log and the agent's tools."""

import io
from datetime import UTC, date, datetime, timedelta

import pytest
from PIL import Image

from lifeloom.core import clock
from lifeloom.core.errors import InvalidError
from lifeloom.features.health import logs, tools
from lifeloom.features.health.mentions import mentions
from lifeloom.services.gateway import audit
from lifeloom.services.gateway.gateway import Call, Gateway
from lifeloom.services.gateway.tool import Origin
from lifeloom.services.gateway.toolbox import own_tools
from tests.health.conftest import upload
from tests.sources.conftest import events_of


def logged(account):
    with account.transaction() as tx:
        return [
            logs.line("en", each) for each in logs.between(tx, date(2000, 1, 1), date(3000, 1, 1))
        ]


def call(account, name, **arguments):
    outcome = Gateway(account.app, account.user_id, own_tools(), Origin("chat")).call(
        Call(name, arguments)
    )
    assert outcome.status == "done", outcome.result.text
    return outcome


def undo(account, outcome):
    with account.transaction() as tx:
        audit.undo(tx, own_tools(), outcome.audit_id)


def test_each_write_of_the_agent_can_be_undone(account):
    added = call(account, "log_health", kind="supplement", text="Magnesium", amount=200, unit="mg")
    log_id = added.result.undo["id"]
    changed = call(account, "change_health_log", id=log_id, amount=400, text="")
    assert logged(account) == ["Supplement: Magnesium, 400 mg"]
    assert log_id in call(account, "list_health_log").result.text
    removed = call(account, "change_health_log", id=log_id, delete=True)
    assert logged(account) == events_of(account) == []
    undo(account, removed)
    undo(account, changed)
    assert [each.text for each in events_of(account)] == ["Magnesium, 200 mg"]
    undo(account, added)
    assert logged(account) == events_of(account) == []


def test_ending_a_fast_closes_the_open_one(account):
    now = clock.now()
    call(account, "log_health", kind="fasting", occurred_at=str(now - timedelta(hours=16)))
    assert logged(account) == ["Fasting: ongoing"]
    call(account, "log_health", kind="fasting", ended_at=str(now))
    assert logged(account) == ["Fasting: 16 h 0 min"]


@pytest.mark.parametrize(
    ("entry", "reason"),
    [
        ({"kind": "meal"}, "Say what"),
        ({"kind": "feeling", "amount": 9}, "1 .bad."),
        ({"kind": "alcohol", "occurred_at": datetime(2999, 1, 1, tzinfo=UTC)}, "future"),
        ({"kind": "fasting", "ended_at": datetime(2020, 1, 1, tzinfo=UTC)}, "before the start"),
    ],
)
def test_a_bad_entry_is_refused(account, entry, reason):
    with pytest.raises(InvalidError, match=reason), account.transaction() as tx:
        logs.add(tx, logs.Entry(**entry))


def test_a_meal_is_named_from_its_photo_once_there_is_a_model(account, model):
    Image.new("RGB", (64, 64), "orange").save(photo := io.BytesIO(), "JPEG")
    upload_id = upload(account, "lunch.jpg", photo.getvalue()).id
    with account.transaction() as tx:
        logs.add(tx, logs.Entry(kind="meal", upload_id=upload_id))
    account.work(logs.PHOTO_KIND)
    assert logged(account) == ["Meal"]
    account.use(model)
    model.extract = lambda asked: {"dishes": "Pumpkin soup", "kilocalories": 320}
    account.work(logs.PHOTO_KIND)
    assert logged(account) == ["Meal: Pumpkin soup, 320 kcal"] and model.requests[0].images


@pytest.mark.parametrize(
    ("text", "kinds"),
    [
        ("I had a chicken salad for lunch.", ["meal"]),
        ("Just ate two eggs. What is next?", ["meal"]),
        ("Log dinner: dumplings", ["meal"]),
        ("中午吃了牛肉面", ["meal"]),
        ("昨晚吃了火锅，喝了两瓶啤酒", ["alcohol", "meal"]),
        ("I had two beers last night", ["alcohol"]),
        ("Took 2.5 mg melatonin", ["supplement"]),
        ("今天吃了维生素D", ["supplement"]),
        ("I started fasting", ["fasting"]),
        ("Log that I feel tired", ["feeling"]),
        ("What did I have for lunch?", []),
        ("I had a meeting before lunch", []),
        ("I never ate there", []),
        ("My son ate pasta", []),
        ("他吃了面条", []),
        ("你吃了吗", []),
    ],
)
def test_noticing(text, kinds):
    assert [each.kind for each in mentions(text)] == kinds


@pytest.mark.parametrize(
    ("question", "tool"),
    [
        ("How did I sleep last night?", "health_day"),
        ("昨天走了多少步", "health_day"),
        ("What is my HRV trend this month?", "health_history"),
        ("最近睡眠怎么样", "health_history"),
        ("Show my workouts", "list_workouts"),
        ("How far did I run last week?", "list_workouts"),
        ("What did I eat yesterday?", "list_health_log"),
        ("我昨天吃了什么", "list_health_log"),
        ("Sync my Garmin", "sync_garmin"),
        ("同步一下佳明", "sync_garmin"),
        ("What are the steps to renew my passport?", None),
        ("Why do cats sleep so much?", None),
    ],
)
def test_cues(question, tool):
    cued = [each.name for each in tools.TOOLS if each.cue and each.cue.search(question)]
    assert cued == ([tool] if tool else [])
