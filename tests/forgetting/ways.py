"""Each way in, with a way of deleting. A way plants its marker, yields, and then deletes it."""

import re
from datetime import timedelta
from email.message import EmailMessage
from uuid import UUID

from lifeloom.core import clock
from lifeloom.services.events.models import Event
from lifeloom.services.memory.candidates import Candidate
from lifeloom.services.memory.learning import learn
from tests.agent.conftest import MAIL, calling
from tests.calendar.conftest import ics, vevent
from tests.pictures import screenshot

WAYS = []


def way(function):
    WAYS.append(function)
    return function


class Life:
    """A user, and a model that repeats whatever it is shown."""

    def __init__(self, user, model, time_travel, folder):
        self.user, self.model, self.time, self.folder = user, model, time_travel, folder
        self.ok, self.facts = user.ok, []
        model.extract = self._extract

    def _extract(self, asked):
        answer = {name: [] for name in asked.shape}
        if "facts" in answer:
            return {"facts": self.facts}
        if "notes" in answer:
            items = re.findall(r"^\[(\d+)\] .*\| (.*)$", asked.question, re.M)
            notes = [
                {"title": text[:200], "sources": [int(n)], "confidence": 1} for n, text in items
            ]
            return answer | {"notes": notes[-3:]}
        return answer

    def say(self, message, reply="OK.", *, calls=(), facts=(), conversation=None):
        self.model.chat = calling(*calls, then=reply) if calls else lambda asked: reply
        body = {"message": message, "conversation_id": conversation}
        answer = self.ok("POST", "/chat", json=body)
        self.facts = list(facts)
        self.settle("learn")
        return answer["conversation_id"]

    def settle(self, *kinds):
        self.time.advance(seconds=10)
        self.user.work(*kinds)

    def memory(self, marker):
        return self.find("/memories", marker)

    def find(self, path, marker):
        items = self.ok("GET", path, params={"limit": 200})["items"]
        return next(each["id"] for each in items if marker in str(each))

    def feedback(self, marker, action, **more):
        self.ok(
            "POST", f"/memories/{self.memory(marker)}/feedback", json={"action": action, **more}
        )

    def upload(self, name, data):
        upload_id = self.ok("POST", "/uploads", files={"file": (name, data)})["id"]
        self.settle("read")
        return upload_id

    def post(self, text, **fields):
        event = {"source": "test", "external_id": text[:4], "kind": "message", "text": text}
        event |= {"occurred_at": clock.now().isoformat()} | fields
        return self.ok("POST", "/events", json={"events": [event]})["ids"][0]

    def delete_event(self, marker):
        self.ok("DELETE", f"/events/{self.find('/events', marker)}")


def fact(quote, content=None, **fields):
    return {"content": content or quote, "quote": quote, **fields}


def mail(subject, attached=None):
    message = EmailMessage()
    message["From"], message["To"], message["Subject"] = (
        "ann@example.com",
        "me@example.com",
        subject,
    )
    message.set_content(f"About {subject}.\n\nFrom Ann")
    if attached:
        message.add_attachment(attached.encode(), "text", "plain", filename="scan.txt")
    return message.as_bytes()


def mbox(*mails):
    separator = b"From ann@example.com Mon Jan  4 10:00:00 2027\n"
    return b"".join(separator + each.replace(b"\nFrom ", b"\n>From ") + b"\n" for each in mails)


@way
def a_fact_that_replies_repeat(life, marker):
    told = fact(f"I take {marker}", f"The user takes {marker}", entities=[{"name": marker}])
    first = life.say(f"I take {marker}", f"Noted. {marker.title()} is common.", facts=[told])
    life.say("And what do I take?", f"Your medication is {marker}.", conversation=first)
    search = ("search_knowledge", {"query": marker})
    life.say("Which pills do I take?", f"It is {marker} [1].", calls=[search])
    yield
    life.feedback(marker, "delete")


@way
def one_of_two_facts_on_one_quote(life, marker):
    text = f"I collect {marker} and keep bees"
    life.say(text, facts=[fact(text, f"Collects {marker}"), fact(text, "Keeps bees")])
    yield
    life.feedback(f"Collects {marker}", "delete")


@way
def a_fact_from_which_more_was_inferred(life, marker):
    text = f"I study {marker}"
    life.say(text, facts=[fact(text)])
    with life.user.transaction() as tx:
        event = tx.need(Event, UUID(life.find("/events", marker)))
        guess = Candidate(content=f"Wants a career in {marker}", quote=text, confidence=0.4)
        learn(tx, Event.model_validate(event, update={"own_words": False}), [guess])
    yield
    life.feedback(f"'content': '{text}'", "delete")


@way
def a_corrected_fact(life, marker):
    life.say(f"My dentist is {marker}", f"{marker}, got it.", facts=[fact(f"dentist is {marker}")])
    yield
    life.feedback(marker, "correct", content="My dentist is Okafor")


@way
def a_fact_that_the_agent_forgets(life, marker):
    life.say(
        f"记住我在吃{marker}", f"好的，{marker}。", calls=[("remember", fact(f"我在吃{marker}"))]
    )
    yield
    call = ("forget", {"id": life.memory(marker)})
    life.say(f"忘掉{marker}", f"已经忘掉{marker}了。", calls=[call])


@way
def an_undone_remember(life, marker):
    life.say(f"Remember that I owe {marker}", calls=[("remember", fact(f"I owe {marker}"))])
    yield
    life.ok("POST", f"/audit/{life.find('/audit', f'Remembered: I owe {marker}')}/undo")


@way
def a_fact_added_by_hand(life, marker):
    life.ok("POST", "/memories", json={"content": f"My locker is at {marker}"})
    life.say("Where is my locker?", f"At {marker}.")
    yield
    life.feedback(marker, "delete")


@way
def a_profile(life, marker):
    child = life.ok("POST", "/profiles", json={"name": "Mia"})["id"]
    note = {"profile": "Mia", "kind": "fear", "content": f"Mia fears {marker}"}
    life.say(f"Mia fears {marker}", calls=[("add_to_profile", note)])
    yield
    life.ok("DELETE", f"/profiles/{child}")


@way
def a_conversation(life, marker):
    calls = [("remember", fact(f"I rent from {marker}")), ("send_email", MAIL | {"body": marker})]
    conversation = life.say(f"I rent from {marker}. Mail Ann.", calls=calls)
    life.say("Whom do I rent from?", f"From {marker} [1].")
    yield
    life.ok("DELETE", f"/conversations/{conversation}")


@way
def an_event_that_a_waiting_turn_was_shown(life, marker):
    event_id = life.post(f"The biopsy shows {marker}")
    life.say("What does the biopsy show?", f"It shows {marker} [1]. Rest well.")
    life.say("Mail Ann about the biopsy", calls=[("send_email", MAIL)])
    yield
    life.ok("DELETE", f"/events/{event_id}")


@way
def a_screenshot(life, marker):
    text = f"Gate {marker}"
    life.model.analyse = lambda asked: {
        **{"app": "Air", "category": "travel", "intent": "reference", "confidence": 0.9},
        **{"title": text, "summary": text, "text": text, "facts": [fact(text)]},
    }
    upload_id = life.upload(f"{marker}.png", screenshot(["gate"], (300, 200)))
    life.settle("analyse")
    yield
    life.ok("DELETE", f"/uploads/{upload_id}")


@way
def a_mail_in_two_mailboxes_and_a_file(life, marker):
    secret = mail(marker, f"Scan {marker}")
    life.upload("all.mbox", mbox(mail("Quince"), secret, mail("Bullace")))
    life.upload("one.eml", secret)
    life.upload("again.mbox", mbox(secret, mail("Medlar")))
    yield
    life.delete_event(f"About {marker}")


@way
def an_attachment(life, marker):
    scanned = mail("Loquat", f"X-ray {marker}")
    life.upload("scan.eml", scanned)
    life.upload("scans.mbox", mbox(scanned, mail("Damson")))
    yield
    life.delete_event(marker)


@way
def an_appointment_in_a_file(life, marker):
    life.upload("work.ics", ics(vevent(title=marker), vevent(uid="two", title="Sloe")))
    yield
    life.delete_event(marker)


@way
def a_month_of_a_statement(life, marker):
    life.upload("bank.csv", f"Date,Payee,Amount\n2026-01-15,{marker},-5\n2026-02-15,Rowan,-7\n")
    yield
    life.delete_event(marker)


@way
def a_source_with_its_data(life, marker):
    (life.folder / "diary.md").write_text(f"Dear diary, {marker}")
    source = {"kind": "vault", "config": {"folder": str(life.folder)}}
    source_id = life.ok("POST", "/sources", json=source)["id"]
    life.settle("sync_source")
    yield
    life.ok("DELETE", f"/sources/{source_id}", params={"erase": True})


@way
def a_todo_that_has_reminded(life, marker):
    due_at = (clock.now() + timedelta(seconds=5)).isoformat()
    life.say("Remind me of that", calls=[("create_todo", {"title": marker, "due_at": due_at})])
    yield
    life.ok("DELETE", f"/todos/{life.find('/todos', marker)}")


@way
def a_health_log(life, marker):
    life.say("Log that", calls=[("log_health", {"kind": "meal", "text": marker})])
    yield
    life.ok("DELETE", f"/health/logs/{life.find('/health/logs', marker)}")


@way
def retention(life, marker):
    life.post(f"Old gossip of {marker}", occurred_at="2001-01-01T00:00:00Z")
    life.say("Any gossip?", f"Some, of {marker} [1].")
    yield
    life.ok("PATCH", "/settings/retention", json={"keep_days": 5000})
    life.user.run("maintenance")
