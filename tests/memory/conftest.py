import uuid
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Any

import pytest

from lifeloom.core.paging import Paging
from lifeloom.services.events.models import Event
from lifeloom.services.events.stream import Draft
from lifeloom.services.gateway.gateway import Call, Gateway
from lifeloom.services.gateway.tool import Origin
from lifeloom.services.gateway.toolbox import own_tools
from lifeloom.services.memory import views
from lifeloom.services.memory.candidates import Candidate
from lifeloom.services.memory.learning import learn
from lifeloom.services.review import queue
from lifeloom.services.search.index import record


@dataclass
class Mind:
    """One user's memory, as a source such as mail would feed it."""

    user: Any
    app: Any

    def post(self, text, month=1, year=2026, own=True, key=None):
        draft = Draft(
            source="test",
            external_id=key or uuid.uuid4().hex,
            kind="message",
            text=text,
            occurred_at=datetime(year, month, 1, tzinfo=UTC),
            own_words=own,
        )
        return self.do(record, [draft]).ids[0]

    def hear(self, text, month=1, year=2026, own=True, key=None, **fields):
        """Learn a fact from a new event with this text, and return the event's id."""
        event_id = self.post(text, month, year, own, key)
        fact = Candidate.model_validate({"content": text, "quote": text} | fields)
        with self.user.transaction() as tx:
            learn(tx, tx.need(Event, event_id), [fact])
        return event_id

    def works_at(self, employer, month, **options):
        return self.hear(
            f"I work at {employer}", month, attribute="employer", value=employer, **options
        )

    def do(self, action, *arguments):
        with self.user.transaction() as tx:
            return action(tx, *arguments)

    def memories(self, **wanted):
        page = self.do(views.list_memories, views.Filter(**wanted), Paging(limit=200))
        return {memory.content: memory for memory in page.items}

    def entities(self):
        return self.do(views.list_entities, Paging()).items

    def reviews(self):
        return self.do(queue.list_reviews, Paging()).items

    def recall(self, question):
        gateway = Gateway(self.app, self.user.user_id, own_tools(), Origin("chat"))
        outcome = gateway.call(Call("recall", {"question": question}, by_model=False))
        assert outcome.status == "done", outcome.result.text
        return outcome.result.text


@pytest.fixture
def mind(account):
    return Mind(account, account.app)
