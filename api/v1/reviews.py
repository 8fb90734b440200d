"""The queue of things that Lifeloom is unsure of."""

from uuid import UUID

from fastapi import APIRouter
from pydantic import BaseModel, ConfigDict, Field

from api.access import Full, Reader
from api.v1.common import Paged
from lifeloom.core.paging import Page
from lifeloom.services.memory.candidates import Content
from lifeloom.services.review import queue
from lifeloom.services.review.queue import Decision, ReviewView

router = APIRouter(prefix="/reviews", tags=["reviews"])


class Verdict(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)

    decision: Decision
    content: Content | None = Field(default=None, description="The new text, to edit it.")


@router.get("")
def list_reviews(caller: Reader, paging: Paged) -> Page[ReviewView]:
    with caller.transaction() as tx:
        return queue.list_reviews(tx, paging)


@router.post("/{review_id}/decision")
def decide_review(caller: Full, review_id: UUID, body: Verdict) -> Verdict:
    """409 if the item has left the queue."""
    with caller.transaction() as tx:
        queue.decide(tx, review_id, body.decision, body.content)
    return body
