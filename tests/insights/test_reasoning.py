import re
from datetime import timedelta

import httpx2

from lifeloom.core import failures
from lifeloom.core.paging import Paging
from lifeloom.features.insights import unread
from lifeloom.services.events.stream import delete_event
from lifeloom.services.feed import notes
from lifeloom.services.memory import views
from lifeloom.services.status import status_of
from lifeloom.services.todos import todos
from tests.harness.fake_model import Fail
from tests.insights.conftest import NOON, note_on, number_of
from tests.pictures import screenshot


def test_48_idle_hours_cost_no_model_call(life, model, time_travel):
    life.add("Hello")
    life.run("reasoning")
    for hour in range(48):
        time_travel.advance(hours=1)
        for kind in ("reasoning", "digest", "maintenance") if hour % 12 == 0 else ("reasoning",):
            life.run(kind)
    assert len(model.requests) == 1 and {note.category for note in life.feed()} == {"digest"}


def test_every_new_event_is_read_once_and_at_most_three_notes_result(life, model):
    life.add(*(f"item-{n}." for n in range(130)))
    model.extract = lambda asked: {
        "notes": [
            {"title": f"{word} {len(model.requests)}", "sources": [n]}
            for n, word in enumerate("abcde", 1)
        ]
    }
    life.run("reasoning")
    life.run("reasoning")
    new = "".join(asked.question.partition("New items:")[2] for asked in model.requests)
    assert [new.count(f"item-{n}.") for n in range(130)] == [1] * 130
    assert (
        len(life.feed()) == 3
        and f'"title":"a {len(model.requests) - 1}"' in model.requests[-1].question
    )


def test_a_note_cites_related_older_events_and_needs_a_real_source(life, model):
    [older] = life.add("Bought a kayak paddle")
    life.run("reasoning")
    [newer] = life.add("Kayak rental prices")

    def think(asked):
        first, second = number_of(asked, "paddle"), number_of(asked, "rental")
        content = f"You rent [{second}] and own a paddle [{first}, 99]."
        inference = {
            "content": "Is getting into kayaking",
            "category": "interest",
            "source": second,
            "quote": "Kayak rental",
        }
        return {
            "notes": [
                {"title": "Kayaking", "content": content},
                {"title": "Invented", "sources": [99]},
            ],
            "inferences": [inference],
        }

    model.extract = think
    life.run("reasoning")
    [note] = life.feed()
    assert (note.content, note.event_ids) == ("You rent [1] and own a paddle [2].", [newer, older])
    with life.transaction() as tx:
        [memory] = views.list_memories(tx, views.Filter(), Paging()).items
        assert (memory.confidence, memory.confirmed, memory.event_ids) == (0.4, False, [newer])
        delete_event(tx, older)
    assert life.feed() == []


def test_one_bill_in_three_wordings_is_one_note_and_stays_dismissed(life, model, time_travel):
    def tick(text, title):
        life.add(text)
        model.extract = lambda asked: {"notes": [note_on(asked, text, title=title)]}
        life.run("reasoning")
        time_travel.advance(hours=1)

    tick("First notice", "Electricity bill of $84.20 is due Friday")
    tick("Second notice", "Pay the power company $84.20 by Friday")
    tick("Third notice", "Don't forget your electricity bill, due on Friday")
    [note] = life.feed()
    assert len(note.event_ids) == 3 and len(life.pushed) == 1
    with life.transaction() as tx:
        notes.change_note(tx, note.id, {"dismissed": True})
    time_travel.advance(days=2)
    tick("Last notice", "The electricity bill is still unpaid")
    assert life.feed() == [] and "(dismissed)" in model.requests[-1].question
    tick("Other notice", "Passport renewal appointment")
    assert len(life.feed()) == 1


def test_bills_of_different_amounts_stay_apart(life, model):
    for text in ("Electricity bill of $84.20 is due Friday", "Water bill of $31.00 is due Friday"):
        life.add(text)
        model.extract = lambda asked, text=text: {"notes": [note_on(asked, text)]}
        life.run("reasoning")
    assert len(life.feed()) == 2


def test_a_failed_run_is_visible_and_its_events_are_read_again(life, model, time_travel):
    life.add("Important")
    model.outage = Fail(503)
    assert life.run("reasoning")
    time_travel.advance(minutes=1)
    model.outage, model.extract = None, lambda asked: "nonsense"
    assert not life.run("reasoning")
    with life.transaction() as tx:
        assert status_of(tx).failed == 1
    model.extract = lambda asked: {"notes": [note_on(asked, "Important")]}
    life.run("reasoning")
    with life.transaction() as tx:
        assert (failures.retry(tx), len(life.feed())) == (0, 1)


def test_only_the_latest_of_a_large_backfill_are_read(life, model, monkeypatch):
    monkeypatch.setattr(unread, "MAX_BACKFILL", 2)
    for years in (1, 2, 3):
        life.add(f"aged-{years}", occurred_at=NOON - timedelta(days=365 * years))
    life.add("fresh-1", "fresh-2", "fresh-3")
    life.run("reasoning")
    new = model.requests[0].question.partition("New items:")[2]
    assert (new.count("fresh-"), new.count("aged-"), "aged-3" in new) == (3, 2, False)


def test_later_evidence_closes_a_todo_and_undoing_that_holds(life, model, time_travel):
    todo_id = life.todo("Pay the rent")

    def claim(quote):
        model.extract = lambda asked: {
            "notes": [],
            "finished": [
                {
                    "todo": "T1",
                    "source": max(map(int, re.findall(r"^\[(\d+)", asked.question, re.M))),
                    "quote": quote,
                }
            ],
        }
        life.run("reasoning")
        return [todo.closed_by for todo in life.todos(done=True)]

    life.add("Last month's rent paid", occurred_at=NOON - timedelta(days=20))
    assert claim("rent paid") == []
    life.add("Gym paid")
    assert claim("rent paid") == []
    evidence = life.add("Your rent is paid")
    assert claim("rent is paid") == evidence == life.feed()[0].event_ids
    with life.transaction() as tx:
        todos.set_done(tx, todo_id, False)
    life.add("Reminder: your rent is paid")
    assert claim("rent is paid") == []


def test_an_import_starts_one_run_and_the_feed_hears_of_it_live(person, model):
    person.use(model)
    model.extract = lambda asked: {"notes": [note_on(asked, "Ticket 0", category="Insight")]}
    with person.stream("GET", "/live") as live:
        for number in range(5):
            person.upload(screenshot([f"Ticket {number}"], (400, 200)))
        assert any(event.json() == "notes" for event in httpx2.EventSource(live))
    person.settle()
    [asked] = model.reasonings
    assert asked.question.count("marmalade") == 5
    feed = person.read("/notes", category="insight")
    assert (feed["unread"], feed["items"][0]["title"]) == (1, "Ticket 0")
    assert person.write("/runs/reasoning")["workflow_id"].startswith("reasoning-")
    person.settle()
    assert len(model.reasonings) == 1


def test_a_draft_is_thought_over_again_if_a_source_is_deleted_meanwhile(life, model):
    secret, _ = life.add("The biopsy shows a cyst", "The clinic moved")

    def think(asked):
        if "biopsy" not in asked.question:
            return {"notes": [note_on(asked, "The clinic moved")]}
        with life.transaction() as tx:
            delete_event(tx, secret)
        return {"notes": [{"title": "A cyst, and a new address", "sources": [1, 2]}]}

    model.extract = think
    life.run("reasoning")
    assert life.feed() == []
    life.run("reasoning")
    assert [note.title for note in life.feed()] == ["The clinic moved"]
