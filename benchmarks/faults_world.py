"""The users of the fault run, and the outside world that they act on."""

import json
import re
import time
from collections import Counter
from functools import cache

import httpx2

from tests.harness.fake_model import Say
from tests.harness.servers import wait_until

STORY = "The Moon Boat\n\nMia sailed to the moon, and then she slept."


class UnansweredError(Exception):
    pass


def new_word(chance):
    """Of letters alone, which search neither splits nor stems."""
    return "".join(chance.choices("bcdfghjklmnpqrtvwxz", k=12))


class World:
    """The model, the mail server and the push receiver."""

    def __init__(self, model, mailbox, sink):
        self.model, self.mailbox, self.sink = model, mailbox, sink
        self.outcomes = Counter()
        self.owner = self.slack = None  # for the operations that need them
        model.chat, model.extract = self._chat, self._extract

    def _extract(self, asked):
        if "badges" in asked.shape:
            return {"summary": "She sailed.", "world": "A silver sea.", "badges": []}
        return {name: [] for name in asked.shape}

    def _chat(self, asked):
        if not asked.tools:
            return STORY
        wish, word = re.findall(r"please (\w+) (\w+)", asked.question)[-1]
        calls = {
            "mail": [("send_email", {"to": ["ann@example.com"], "subject": word, "body": "Hi"})],
            "note": [("create_todo", {"title": word})],
        }
        return Say(calls=calls[wish]) if wish in calls and not asked.results else f"Done: {word}"

    def mails(self):
        return Counter(str(mail["Subject"]) for mail in self.mailbox.mails)

    def pushes(self):
        return [json.loads(body) for _, _, body in self.sink.received]

    def repeated(self):
        pushes = Counter(json.dumps(push, sort_keys=True) for push in self.pushes())
        cards = Counter(b.card_id for b in self.slack.bubbles if b.card_id) if self.slack else {}
        actions = self.mails() + pushes + Counter(cards)
        return [action for action, times in actions.items() if times > 1]


class User:
    def __init__(self, person, world):
        self.person, self.world = person, world
        self.everything = cache(self._everything)
        person.use(world.model, daily_token_cap=10**9)
        person.ok("PATCH", "/settings/agent", json=world.mailbox.settings)
        if not person.items("/receivers"):
            person.write("/receivers", kind="webhook", address=world.sink.origin)

    def ask(self, method, path, may=(), **options):
        try:
            answer = self.person.request(method, path, **options)
        except httpx2.TransportError:
            raise UnansweredError("no answer") from None
        if answer.status_code >= 500 or answer.status_code == 424:  # the model failed
            where = f" {method} {path}" if answer.status_code == 500 else ""
            raise UnansweredError(f"{answer.status_code}{where}")
        assert answer.is_success or answer.status_code in may, f"{path}: {answer.text}"
        return answer.json() if answer.content else None

    def insist(self, method, path, **options):
        """For a request that is safe to repeat."""

        def attempt():
            try:
                return [self.ask(method, path, **options)]
            except UnansweredError:
                return time.sleep(1)

        return wait_until(attempt, 600, path)[0]

    def post(self, path, **body):
        return self.ask("POST", path, json=body)

    def settle(self):
        """Wait for all work, and return what failed."""
        time.sleep(3)  # for the last reminders to be due
        wait_until(lambda: not self.insist("GET", "/status")["pending"] or time.sleep(1), 600)
        return [(each["kind"], each["error"]) for each in self.everything("/failures")]

    def _everything(self, path, **parameters):
        page = self.person.read(path, limit=200, **parameters)
        items = page["items"]
        while cursor := page["next_cursor"]:
            page = self.person.read(path, limit=200, cursor=cursor, **parameters)
            items += page["items"]
        return items

    def expect(self, times, word, path, **parameters):
        found = sum(word in json.dumps(item) for item in self.everything(path, **parameters))
        assert found == times, f"{word} is in {path} {found} times, not {times}"

    def expect_found(self, times, word):
        self.expect(times, word, "/events")
        found = sum(word in json.dumps(hit) for hit in self.person.search(word))
        assert found == times, f"search finds {word} {found} times, not {times}"

    def upload(self, name, data, then):
        upload_id = self.ask("POST", "/uploads", files={"file": (name, data)})["id"]

        def check():
            upload = self.person.read(f"/uploads/{upload_id}")
            assert upload["status"] == "done", upload
            assert self.person.get(f"/uploads/{upload_id}/file").content == data, upload
            then(upload)

        return check

    def chat(self, message, promise):
        """Under a key, so that the request can be repeated. The reply must list a `promise`."""
        headers = {"Idempotency-Key": message}
        reply = self.insist("POST", "/chat", json={"message": message}, headers=headers)
        if not (reply[promise] if promise else reply["state"] != "failed"):
            raise UnansweredError("a reply that says what failed")
        return reply


def link(person, fake):
    """Connects a chat app, and links the person's account in it. Returns the app's id."""
    bot_id = person.write("/chat-apps", **fake.credentials)["id"]
    wait_until(lambda: fake.socket)
    fake.write("ann", person.write(f"/chat-apps/{bot_id}/codes")["code"])
    wait_until(lambda: fake.texts(fake.direct("ann")))
    return bot_id
