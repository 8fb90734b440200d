"""The queue of things that Lifeloom is unsure of."""

from uuid import UUID

from pydantic import Field

from api.routing import FullTx, ReaderTx, Router
from api.v1.common import Paged, Trimmed
from lifeloom.core.paging import Page
from lifeloom.services.memory.candidates import Content
from lifeloom.services.review import queue
from lifeloom.services.review.queue import Decision, ReviewView

router = Router(prefix="/reviews", tags=["reviews"])


class Verdict(Trimmed):
    decision: Decision
    content: Content | None = Field(default=None, description="The new text, to edit it.")


@router.get("")
def list_reviews(tx: ReaderTx, paging: Paged) -> Page[ReviewView]:
    return queue.list_reviews(tx, paging)


@router.post("/{review_id}/decision")
def decide_review(tx: FullTx, review_id: UUID, body: Verdict) -> Verdict:
    """409 if the item has left the queue."""
    queue.decide(tx, review_id, body.decision, body.content)
    return body
