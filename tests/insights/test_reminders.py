import random
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lifeloom.core import clock
from lifeloom.core.paging import Paging
from lifeloom.features.insights import briefing, found_dates
from lifeloom.services.events.models import Event
from lifeloom.services.events.stream import delete_event
from lifeloom.services.pictures.findings import Dated
from lifeloom.services.review import queue
from lifeloom.services.todos import lists, todos
from lifeloom.services.todos.repeats import next_after
from tests.agent.conftest import calling
from tests.calendar.conftest import undo, use
from tests.harness import by_hand
from tests.harness.fake_model import ANALYSIS
from tests.harness.servers import wait_until
from tests.insights.conftest import NOON
from tests.pictures import screenshot

WARSAW = ZoneInfo("Europe/Warsaw")
MOMENTS = st.datetimes(datetime(2026, 1, 1), datetime(2030, 1, 1))  # noqa: DTZ001


def test_a_reminder_missed_for_three_days_arrives_once_marked_late(life, time_travel):
    life.todo("Call Ann", NOON + timedelta(hours=1))
    life.todo("Water the plants", NOON + timedelta(hours=2), repeat="daily")
    life.work()
    assert life.pushed == []
    time_travel.advance(days=3)
    life.work()
    life.work()
    assert sorted(push["title"] for push in life.pushed) == [
        "Late reminder: Call Ann",
        "Late reminder: Water the plants",
    ]
    time_travel.advance(hours=2)
    life.work()
    assert [push["title"] for push in life.pushed[2:]] == ["Water the plants"]


def test_snooze_and_done(life, time_travel):
    once, weekly = life.todo("Once", NOON), life.todo("Weekly", NOON, repeat="weekly")
    life.work()
    with life.transaction() as tx:
        todos.snooze(tx, once, NOON + timedelta(hours=1))
        assert todos.set_done(tx, weekly, True).due_at == NOON + timedelta(days=7)
    time_travel.advance(hours=1)
    life.work()
    with life.transaction() as tx:
        todos.snooze(tx, once, NOON + timedelta(hours=2))
        todos.set_done(tx, once, True)
    time_travel.moment = NOON + timedelta(days=7)
    life.work()
    assert sorted(push["title"] for push in life.pushed) == ["Once", "Once", "Weekly", "Weekly"]


@pytest.mark.parametrize("repeat", [None, "weekly"])
def test_an_early_snooze_leaves_the_due_time_its_reminder(life, time_travel, repeat):
    todo_id = life.todo("Call Ann", "2027-03-11", repeat=repeat)
    with life.transaction() as tx:
        todos.snooze(tx, todo_id, NOON + timedelta(hours=19))
    for hours, count in (19, 1), (2, 2), (24, 2):
        time_travel.advance(hours=hours)
        life.work()
        assert len(life.pushed) == count


def test_thirty_days_with_restarts_and_a_clock_change(life, time_travel):
    """Each wake-up does what the workflows do; some repeat their work, as after a kill."""
    life.move_to("Europe/Warsaw")
    chance, end = random.Random(5), datetime(2027, 4, 9, 23, tzinfo=WARSAW)
    life.todo("Pills", datetime(2027, 3, 11, 2, 30, tzinfo=WARSAW), repeat="daily")
    for number in range(40):
        life.todo(f"once {number}", NOON + timedelta(minutes=chance.randrange(29 * 24 * 60)))
    while clock.now() < end:
        time_travel.moment = min(
            clock.now() + timedelta(minutes=chance.choice([60, 150, 420])), end
        )
        due = by_hand.due(life.account.app, life.account.user_id, "remind")
        life.account.work("remind")
        for _ in range(chance.choice([1, 1, 2])):
            by_hand.attempt(life.account.app, due)
            life.account.run("digest", is_scheduled=True)
    life.work()
    written = [note.created_at.astimezone(WARSAW) for note in life.feed("digest")]
    assert (
        len(written) == len({each.date() for each in written}) == 30
        and min(each.hour for each in written) >= 8
    )
    titles = [push["title"].removeprefix("Late reminder: ") for push in life.pushed]
    assert sorted(t for t in titles if t.startswith("once")) == sorted(
        f"once {n}" for n in range(40)
    )
    assert titles.count("Pills") == sum(title.startswith("Your digest") for title in titles) == 30


@given(
    MOMENTS,
    MOMENTS,
    st.sampled_from(["daily", "weekdays", "weekly", "monthly", "yearly"]),
    st.integers(1, 3),
)
def test_repeats_keep_the_local_time_and_skip_nothing(first, after, repeat, every):
    following = next_after(first, repeat, every, after)
    assert following > after and following >= first and following.time() == first.time()
    assert next_after(first, repeat, every, following - timedelta(microseconds=1)) == following
    assert repeat != "weekly" or (following - first).days % (7 * every) == 0
    assert repeat != "weekdays" or following.weekday() < 5


def test_the_31st_comes_back_after_a_short_month():
    first = datetime.fromisoformat("2027-01-31T09:00")
    february = next_after(first, "monthly", 1, first)
    assert (february.day, next_after(first, "monthly", 1, february).day) == (28, 31)


def test_a_tick_counts_once_and_can_be_undone(life, time_travel):
    pills, rent = (
        life.todo("Pills", NOON, repeat="daily"),
        life.todo("Rent", "2027-03-10", repeat="monthly"),
    )
    life.work()

    def tick(todo_id, done=True):
        with life.transaction() as tx:
            return str(todos.set_done(tx, todo_id, done).due_local)[5:10]

    for hours in 1, 0, 9:
        time_travel.advance(hours=hours)
        assert (tick(pills), tick(rent)) == ("03-11", "04-10")
    assert [tick(pills, False), tick(pills, False), tick(pills)] == ["03-10", "03-10", "03-11"]
    time_travel.moment = NOON + timedelta(hours=23)  # taken early, the next day
    assert [tick(pills), tick(pills), tick(pills, False)] == ["03-12", "03-12", "03-11"]
    time_travel.advance(hours=1)
    life.work()
    assert sorted(push["title"] for push in life.pushed) == ["Pills", "Pills", "Rent"]
    time_travel.advance(days=25)
    assert [tick(rent), tick(rent)] == ["05-10", "05-10"]


@pytest.mark.parametrize("due", ["2027-03-10T11:00", "2027-03-10T11:00Z", "2027-03-01"])
def test_a_todo_set_in_the_past_reminds_at_once(life, due):
    life.todo("Call Ann", due)
    life.work()
    life.work()
    assert [push["title"] for push in life.pushed] == ["Late reminder: Call Ann"]


def test_the_agent_edits_only_what_is_given_with_undo(life):
    todo_id = str(life.todo("Rent", "2027-03-31T08:00", repeat="monthly"))
    [before] = life.todos()
    moved = use(life.account, "update_todo", id=todo_id, due_at="2027-04-02T10:00", title=None)
    renamed = use(life.account, "update_todo", id=todo_id, title="Pay rent")
    [todo] = life.todos()
    assert (todo.title, todo.repeat, f"{todo.remind_at:%d %H}") == ("Pay rent", "monthly", "02 10")
    undo(life.account, moved)
    assert (life.todos()[0].title, life.todos()[0].remind_at) == ("Pay rent", before.remind_at)
    undo(life.account, renamed)
    assert life.todos()[0].model_dump() == before.model_dump()
    use(life.account, "update_todo", id=todo_id, due_at="never")
    assert (life.todos()[0].due, life.todos()[0].remind_at) == (None, None)


def test_a_ticked_repeat_keeps_its_place_that_day(life):
    weekly, once = life.todo("Bins", NOON, repeat="weekly"), life.todo("Tax", "2027-03-12")
    with life.transaction() as tx:
        todos.set_done(tx, weekly, True)
        assert [todo.id for todo in lists.by_urgency(tx)] == [weekly, once]


def test_an_urgent_todo_is_listed_before_newer_and_stale_ones(life):
    life.todo("Renew the passports", "2027-03-11")
    for number in range(110):
        life.todo(f"Errand {number}", "2026-01-01" if number % 2 else None)

    def listed(**filters):
        return use(life.account, "list_todos", **filters).result.text.splitlines()

    assert listed()[0].startswith("111 ") and listed()[2].startswith("Renew")
    assert listed()[-1].endswith("cursor=50") and len(listed(cursor="100")) == 3 + 11
    for filters in {"query": "renewing passport"}, {"start": "2027-03-11", "end": "2027-03-11"}:
        assert listed(**filters)[0].startswith("1 ")
    assert listed(state="done") == ["0 to-dos match (done)."]
    with life.transaction() as tx:
        text = briefing.lay_out(tx, briefing.Briefing(), [])[0]
    assert "T1: Renew the passports (2027-03-11)" in text and "And others" in text


def find(life, text, occurred_at=NOON, **found):
    [event_id] = life.add(text, occurred_at=occurred_at)
    with life.transaction() as tx:
        fields = {
            "what": "Dentist",
            "when": "2027-03-11T15:00",
            "quote": "tomorrow at 3",
            "confidence": 0.9,
        }
        found_dates.propose(tx, tx.need(Event, event_id), Dated(**fields | found))
    return event_id


def reviews(life):
    with life.transaction() as tx:
        return queue.list_reviews(tx, Paging()).items


@pytest.mark.parametrize("when", ["2023-05-02T15:00", "2027-03-11T15:00"])
def test_an_old_import_raises_nothing_however_its_date_is_read(life, when):
    find(life, "Dentist tomorrow at 3", datetime(2023, 5, 1, tzinfo=UTC), when=when)
    assert life.todos() == reviews(life) == []


def test_a_found_date_reminds_ahead_once_and_goes_with_its_source(life, time_travel):
    event_id = find(life, "Dentist tomorrow at 3")
    find(life, "See you tomorrow at 3", what="Dentist appointment")
    find(life, "Not a day", when="2027-02-30")
    assert [(todo.event_id, todo.remind_at.hour) for todo in life.todos()] == [(event_id, 14)]
    time_travel.advance(hours=26)
    life.work()
    [push] = life.pushed
    assert push["data"]["rule"] == "found_dates" and "/settings/notifications" in push["body"]
    with life.transaction() as tx:
        delete_event(tx, event_id)
    assert life.todos() == life.feed() == []


def test_unsure_dates_wait_in_review(life):
    find(life, "Maybe tomorrow at 3", confidence=0.4)
    find(life, "No such words here", what="Haircut")
    haircut, dentist = reviews(life)
    assert (life.todos(), dentist.content) == ([], "Dentist (2027-03-11 15:00)")
    with life.transaction() as tx:
        queue.decide(tx, dentist.id, "edit", "Dr Li (2027-03-12 16:30)")
        queue.decide(tx, haircut.id, "reject", None)
    find(life, "Haircut tomorrow at 3", what="Haircut")
    assert [(t.title, t.due_at) for t in life.todos()] == [
        ("Dr Li", datetime(2027, 3, 12, 16, 30, tzinfo=UTC))
    ]


def test_from_chat_and_from_a_screenshot_through_the_real_workflows(person, model, sink):
    person.use(model)
    person.write("/receivers", kind="webhook", address=sink.origin)
    soon, later = clock.now() + timedelta(seconds=2), clock.now() + timedelta(days=9)
    model.chat = calling(
        ("create_todo", {"title": "浇花", "due_at": soon.isoformat(), "repeat": "weekly"})
    )
    person.write("/chat", message="每周这个时候提醒我浇花？")
    found = {
        "what": "Flight",
        "when": f"{later:%Y-%m-%d}",
        "quote": "Flight CA981",
        "confidence": 0.9,
    }
    model.analyse = lambda asked: ANALYSIS | {"dates": [found]}
    person.upload(screenshot(["Flight CA981"], (500, 200)))
    wait_until(lambda: sink.received)
    person.settle()
    flight, watering = person.items("/todos")
    assert datetime.fromisoformat(watering["remind_at"]) - soon > timedelta(days=6, hours=22)
    assert flight["event_id"] and len(sink.received) == 1
    model.chat = calling(
        ("snooze_todo", {"id": flight["id"], "until": (later + timedelta(days=1)).isoformat()})
    )
    [action] = person.write("/chat", message="Later?")["actions"]
    person.write(f"/audit/{action['id']}/undo")
    assert person.items("/todos")[0] == flight
