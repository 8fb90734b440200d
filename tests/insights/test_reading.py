import re
from datetime import timedelta

import pytest

from lifeloom.services.todos import lists
from tests.insights.conftest import NOON, note_on, number_of


def new_text(model):
    return "".join(asked.question.partition("New items:")[2] for asked in model.requests)


def date_in(asked, words, what, when):
    found = {"what": what, "when": when, "quote": words, "confidence": 0.9}
    return found | {"source": number_of(asked, words)}


def test_mail_is_read_to_its_end_in_parts_that_fit_a_small_model(life, model):
    deadline = "Return the form by 17 March"
    lines = [f"line-{n}. 春游安排请家长留意。" for n in range(700)]
    life.add("short one", " ".join([*lines, deadline]), "short two", kind="mail")
    model.extract = lambda asked: {
        "notes": [],
        "dates": [date_in(asked, deadline, "Form", "2027-03-17")] if deadline in asked.text else [],
    }
    life.run("reasoning")
    read = new_text(model)
    assert all(each in read for each in [*lines, "short one", "short two"])
    assert max(len(asked.text.encode()) for asked in model.requests) < 9000
    assert "(it goes on in the next batch)" in read and "(continued)" in read
    assert [todo.title for todo in life.todos()] == ["Form"]
    calls = len(model.requests)
    life.run("reasoning")
    assert len(model.requests) == calls


def test_what_is_not_read_is_said(life, model):
    life.add("Old news. " * 200, kind="mail", occurred_at=NOON - timedelta(days=90))
    life.run("reasoning")
    assert "(the rest is not read)" in new_text(model)


def test_the_schema_is_sent_once(life, model):
    life.add("Hello")
    life.run("reasoning")
    [asked] = model.requests
    assert '"properties"' not in asked.text and "description" not in str(asked["response_format"])
    assert "quote (copied exactly from that item)" in asked.system


@pytest.mark.parametrize("when", ["", "2027-03-21T12:40"])
def test_a_todo_and_its_note_follow_a_later_change(life, model, time_travel, when):
    for number in range(150):
        life.todo(f"Chore {number}", NOON + timedelta(days=1))
    life.add("Booking K7XQ2M: you fly on 20 March", kind="mail")
    model.extract = lambda asked: {
        "notes": [note_on(asked, "you fly", title="Flight on 20 March")],
        "dates": [date_in(asked, "you fly", "Fly to London", "2027-03-20T11:05")],
    }
    life.run("reasoning")
    time_travel.advance(hours=2)
    [news] = life.add("K7XQ2M will not operate as planned", kind="mail")

    def think(asked):
        [name] = re.findall(r"(T\d+): Fly to London", asked.question)
        claim = {"todo": name, "source": number_of(asked, "operate"), "when": when}
        assert "you fly on 20 March" in asked.question.partition("Related older items")[2]
        claims = [claim | {"quote": "invented", "when": "2027-04-01"}]
        return {"notes": [], "changed": [*claims, claim | {"quote": "will not operate"}]}

    model.extract = think
    life.run("reasoning")
    with life.transaction() as tx:
        [todo] = lists.by_urgency(tx, done=not when, words="London")
    assert f"{todo.due_at:%FT%R}" == (when or "2027-03-20T11:05")
    feed = {note.title: note for note in life.feed()}
    assert "will not operate" in feed["Flight on 20 March"].summary
    assert news in feed["Flight on 20 March"].event_ids
    assert life.pushed[-1]["title"].startswith("Moved to 2027-03-21" if when else "Called off")
