"""The kinds of review item that memory raises."""

from uuid import UUID

from lifeloom.core.app import Tx
from lifeloom.core.language import marked
from lifeloom.services.memory import feedback, learning, views
from lifeloom.services.review.queue import Doubt, ReviewKind

CONFLICT = "memory_conflict"  # raised and withdrawn by the trigger that settles supersession
RETIRED = "memory_retired"  # likewise, for a value whose successor was deleted


def _describe(tx: Tx, memory_id: UUID) -> Doubt:
    values = {each.id: each for each in views.history_of(tx, memory_id)}
    own = values.pop(memory_id)
    rivals = [each.content for each in values.values() if each.state == "current"]
    return Doubt(own.content, own.event_ids, rivals if own.state == "contested" else [])


def _confirm(tx: Tx, memory_id: UUID) -> None:
    learning.reconsider(tx, memory_id)
    feedback.reinforce(tx, memory_id)


def _edit(tx: Tx, memory_id: UUID, content: str) -> None:
    learning.reconsider(tx, memory_id)
    feedback.correct(tx, memory_id, content)


KINDS = [
    ReviewKind(name, question, _describe, _confirm, _edit, feedback.forget)
    for name, question in (
        (learning.UNSURE, marked("Is this true?")),
        (CONFLICT, marked("This differs from what you said. Has it changed?")),
        (RETIRED, marked("What replaced this was deleted. Is it true again?")),
    )
]
