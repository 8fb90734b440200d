import json
import re
import uuid
from datetime import UTC, datetime

import pytest

from lifeloom.core import clock
from lifeloom.core.accounts.users import current_user
from lifeloom.core.paging import Paging
from lifeloom.services.events.stream import Draft
from lifeloom.services.feed import notes
from lifeloom.services.notify import receivers
from lifeloom.services.search.index import record
from lifeloom.services.todos import lists, todos
from tests.harness.servers import Sink

NOON = datetime(2027, 3, 10, 12, tzinfo=UTC)


class Life:
    """An account whose clock stands at `NOON`, with a model and a push receiver."""

    def __init__(self, account, sink):
        self.account, self.sink, self.transaction = account, sink, account.transaction

    def add(self, *texts, **fields):
        common = {"source": "test", "kind": "message", "occurred_at": clock.now()} | fields
        with self.transaction() as tx:
            return record(
                tx, [Draft(external_id=uuid.uuid4().hex, text=t, **common) for t in texts]
            ).ids

    def run(self, kind, by_hand=False):
        wait = self.account.run(kind, is_scheduled=not by_hand)
        self.work()
        return wait

    def work(self):
        self.account.work("remind", "redact", "tell_approval", "tell_cap", "push")

    def feed(self, category=None):
        with self.transaction() as tx:
            return notes.list_notes(tx, Paging(limit=200), category).items

    def todo(self, title, due_at=None, **fields):
        with self.transaction() as tx:
            return todos.add_todo(tx, todos.NewTodo(title=title, due_at=due_at, **fields)).id

    def todos(self, done=False):
        with self.transaction() as tx:
            return lists.newest(tx, Paging(), done).items

    def move_to(self, zone):
        with self.transaction() as tx:
            current_user(tx).timezone = zone

    @property
    def pushed(self):
        return [json.loads(body) for _, _, body in self.sink.received]


def number_of(asked, words):
    """The number under which the prompt shows the item with these words."""
    return int(re.search(rf"^\[(\d+)\] .*{re.escape(words)}", asked.question, re.M)[1])


def note_on(asked, words, **fields):
    number = number_of(asked, words)
    note = {
        "category": "reminder",
        "title": words,
        "summary": "",
        "content": f"See [{number}].",
        "confidence": 0.9,
    }
    return note | {"sources": [number]} | fields


@pytest.fixture
def sink():
    with Sink() as server:
        yield server


@pytest.fixture
def life(account, model, sink, time_travel):
    time_travel.moment = NOON
    account.use(model)
    with account.transaction() as tx:
        current_user(tx).created_at = NOON
        receivers.add_receiver(tx, "webhook", sink.origin, "")
    return Life(account, sink)
