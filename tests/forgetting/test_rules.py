"""What stays when something is deleted, and what Undo brings back."""

import pytest
from sqlmodel import select

from lifeloom.core import clock
from lifeloom.services.events import stream
from lifeloom.services.events.models import Event
from lifeloom.services.feed import notes
from lifeloom.services.feed.models import Note
from lifeloom.services.intake import originals
from lifeloom.services.memory import feedback
from lifeloom.services.memory.candidates import Candidate
from lifeloom.services.memory.erasure.traces import Trace
from lifeloom.services.search.index import record
from tests.agent.conftest import MAIL, calling
from tests.calendar.conftest import upload
from tests.forgetting.ways import fact, mail, mbox
from tests.harness.mailbox import Mailbox


@pytest.mark.parametrize(
    ("deleted", "reply", "left"),
    [
        (
            "I take sertraline",
            "Noted. Sertraline is an SSRI [1]. Take care!",
            "Noted. […] Take care!",
        ),
        ("I prefer short answers", "The short route is best.", "The short route is best."),
        ("I work from home", "You work from home. Work hard.", "[…] Work hard."),
        ("I live in Leeds", "- It rains in Leeds\n- It is 3.5 °C", "[…]\n- It is 3.5 °C"),
        ("我每天吃舍曲林", "你每天跑步。舍曲林要按时吃。", "你每天跑步。[…]"),
        ("我每天吃二甲双胍", "你每天吃早饭。二甲双胍随餐服用。", "你每天吃早饭。[…]"),
        ("I take lithium, 50 mg each morning", "Run 50 laps this morning.", None),
        ("I take morning pills for blood pressure", "Mind your blood pressure.", "[…]"),
        ("I have a dog", "Walk the dog. Then rest.", "[…] Then rest."),
        ("I see a therapist on Tuesday", "The shop opens on Tuesday.", None),
    ],
)
def test_a_reply_loses_only_the_sentences_that_repeat_a_fact(deleted, reply, left):
    assert Trace.of_fact([deleted]).without_sentences(reply, closely=False) == (left or reply)


def test_a_reply_keeps_what_it_took_from_other_sources():
    trace = Trace.of_text("Flight BA117 leaves on Friday. Further information is on our website.")
    reply = "航班周五起飞 [1]。BA117 is on your card [2]. I have no information on trains."
    spared = trace.sparing("Card payment: BA117")
    assert spared.without_sentences(reply, closely=False, number=1) == f"[…]{reply[11:]}"
    assert "BA117" not in trace.without_sentences(reply, closely=False, number=1)  # a wrong mark


def test_the_rest_of_a_conversation_keeps_the_everyday_words_of_a_fact(person, model):
    told = "I take sertraline 50 mg every morning"
    turns = {
        "Plan a morning run of 50 minutes": "Start the morning with a stretch.",
        "And sertraline with wine?": "Sertraline and wine mix badly. Drink water.",
    }
    person.use(model)
    model.chat = calling(("remember", fact(told)), then="Every morning, then. Noted.")
    conversation = person.write("/chat", message=told)["conversation_id"]
    model.chat = lambda asked: next(turns[each] for each in turns if each in asked.question)
    for question in turns:
        person.write("/chat", message=question, conversation_id=conversation)
    person.write(f"/memories/{person.items('/memories')[0]['id']}/feedback", action="delete")
    assert [
        each["content"] for each in person.items(f"/conversations/{conversation}/messages")
    ] == [
        *("[…]", "[…] Noted."),
        *next(iter(turns.items())),
        *("And […] with wine?", "[…] Drink water."),
    ]


def test_a_note_keeps_a_name_that_its_own_source_has(account):
    with account.transaction() as tx:
        memory_id = feedback.add(tx, Candidate(**fact("I live in Leeds")))
        texts = {"Train to Leeds": "Your train to Leeds is at 9", "Rain in Leeds": "Rain is coming"}
        for title, text in texts.items():
            item = stream.Draft(
                source="test", external_id=title, kind="mail", text=text, occurred_at=clock.now()
            )
            [source] = record(tx, [item]).ids
            notes.add_note(tx, notes.Draft("note", title, title, title, [source]), topic=len(title))
    with account.transaction() as tx:
        feedback.forget(tx, memory_id)
        assert tx.exec(select(Note.title)).all() == ["Train to Leeds"]


def test_one_fact_of_a_message_goes_and_undo_brings_it_back(person, model):
    def said():
        return person.items(f"/conversations/{conversation}/messages")[0]["content"]

    person.use(model)
    text = "I take sertraline, and I keep bees. Any tips?"
    calls = [("remember", fact(quote)) for quote in ("I take sertraline", "I keep bees")]
    model.chat = calling(*calls)
    conversation = person.write("/chat", message=text)["conversation_id"]
    before = bees, pills = person.items("/memories")
    model.chat = calling(("forget", {"id": pills["id"]}), then="I forgot the sertraline.")
    asked = person.write("/chat", message="Forget it")["conversation_id"]
    assert person.items(f"/conversations/{asked}/messages")[1]["content"] == "I forgot the […]."
    person.settle()
    assert said() == "[…], and I keep bees. Any tips?"
    assert (person.items("/memories"), person.search("sertraline")) == ([bees], [])
    assert [hit["event_id"] for hit in person.search("bees")] == bees["event_ids"]

    entry = next(each for each in person.items("/audit") if each["tool"] == "forget")
    person.write(f"/audit/{entry['id']}/undo")
    person.settle()
    assert (said(), person.items("/memories")) == (text, before)
    assert [hit["event_id"] for hit in person.search("sertraline")] == pills["event_ids"]


def test_undoing_a_remember_brings_back_the_value_that_it_replaced(person, model):
    person.use(model)
    for name in ("Acme", "Globex"):
        told = fact(f"I work at {name}", attribute="employer", value=name)
        model.chat = calling(("remember", told))
        person.write("/chat", message=told["quote"])
    entry = next(each for each in person.items("/audit") if each["can_undo"])
    person.write(f"/audit/{entry['id']}/undo")
    assert [each["content"] for each in person.items("/memories")] == ["I work at Acme"]
    assert person.items("/reviews") == []


def test_a_reply_loses_a_source_that_is_deleted_while_it_is_written(person, model):
    def answer(asked):
        person.ok("DELETE", f"/events/{event_id}")
        return "It shows a cyst [1]. Rest well."

    person.use(model)
    [event_id], model.chat = person.add("The scan shows a cyst"), answer
    conversation = person.write("/chat", message="What does the scan show?")["conversation_id"]
    assert person.items(f"/conversations/{conversation}/messages")[1]["content"] == "[…] Rest well."


def test_an_approved_mail_is_sent_though_its_conversation_is_deleted(person, model):
    with Mailbox() as mailbox:
        person.use(model)
        person.ok("PATCH", "/settings/agent", json=mailbox.settings)
        model.chat = calling(("send_email", MAIL))
        reply = person.write("/chat", message="Mail Ann")
        person.write(f"/approvals/{reply['approvals'][0]['id']}/decision", decision="approve")
        person.ok("DELETE", f"/conversations/{reply['conversation_id']}")
        person.settle()
    [approval], audit = person.items("/approvals"), person.items("/audit")
    assert (approval["status"], audit[0]["outcome"]) == ("executed", "executed")
    assert MAIL["body"] not in str([approval, audit])


def test_the_console_says_when_a_file_goes_with_one_of_its_items(person):
    def page(event_id):
        return person.get(f"{person.instance.url}/events/{event_id}").text

    upload_id = person.upload(b"Date,Payee,Amount\n2026-01-15,A,-5\n2026-02-15,B,-7\n", "bank.csv")
    person.settle()
    first, second = person.read(f"/uploads/{upload_id}")["event_ids"]
    assert "the stored copy of bank.csv" in page(first)
    person.ok("DELETE", f"/events/{first}")
    person.settle()
    assert "The file went" in page(second) and f"{upload_id}/file" not in page(second)


@pytest.mark.parametrize("line_end", [b"\n", b"\r\n"])
def test_the_rest_of_a_mailbox_stays_byte_for_byte(account, monkeypatch, line_end):
    monkeypatch.setattr(originals, "MAX_UPLOAD_BYTES", 300)  # so that it is stored in parts
    mails = [mail("One"), mail("Two"), b"no mail at all\n", mail("Three")]
    upload(account, mbox(*mails).replace(b"\n", line_end), "all.mbox")
    for title in ("Two", "One"):
        with account.transaction() as tx:
            event = tx.exec(select(Event).order_by(Event.id)).all()[title == "Two"]
            assert event.title == title
            stream.delete_event(tx, event.id)
        account.work("trim")
    with account.transaction() as tx:
        stored = originals.open_original(account.app, stream.get_upload(tx, event.upload_id))
    assert stored.read() == mbox(*mails[2:]).replace(b"\n", line_end)
    assert len(list(account.app.files.storage.list(str(account.user_id)))) == 1
