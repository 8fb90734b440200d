"""After an event changes, drops the evidence that it no longer holds. A trigger queues the task."""

from sqlmodel import col, select

from lifeloom.core import outbox
from lifeloom.core.app import App
from lifeloom.core.jobs import Job
from lifeloom.core.outbox import Task
from lifeloom.services.events.models import Event
from lifeloom.services.memory import learning, wording
from lifeloom.services.memory.models import Evidence, lock


def _recheck(app: App, due: list[Task]) -> None:
    with app.transaction(due[0].user_id) as tx:
        lock(tx)
        query = select(Evidence, Event).where(
            Evidence.event_id == Event.id, col(Event.id).in_(outbox.finish(tx, due))
        )
        for evidence, event in tx.exec(query).all():
            if quote := wording.find_quote(event.text, evidence.quote):
                evidence.quote, evidence.stated_at = quote, event.occurred_at
            else:
                tx.delete(evidence)
        tx.announce(learning.TOPIC)


RECHECK = Job("recheck", _recheck, batch=100)
