"""The kinds of review item that memory raises."""

from uuid import UUID

from lifeloom.core.app import Tx
from lifeloom.core.language import marked
from lifeloom.services.memory import feedback, learning, views
from lifeloom.services.review.queue import Doubt, ReviewKind

CONFLICT = "memory_conflict"  # raised and withdrawn by the trigger that settles supersession


def _describe(tx: Tx, memory_id: UUID) -> Doubt:
    values = {each.id: each for each in views.history_of(tx, memory_id)}
    own = values.pop(memory_id)
    rivals = [each.content for each in values.values() if each.state == "current"]
    return Doubt(own.content, own.event_ids, rivals if own.state == "contested" else [])


KINDS = [
    ReviewKind(name, question, _describe, feedback.reinforce, feedback.correct, feedback.forget)
    for name, question in (
        (learning.UNSURE, marked("Is this true?")),
        (CONFLICT, marked("This differs from what you said. Has it changed?")),
    )
]
