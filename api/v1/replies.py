"""Mail that waits for the user's reply, or for someone's answer to theirs."""

from typing import Annotated
from uuid import UUID

from fastapi import Query

from api.routing import FullTx, ReaderTx, Router
from api.v1.common import Changes, Paged
from lifeloom.core.paging import Page, slice_of
from lifeloom.features.mail import replies
from lifeloom.features.mail.replies import DAYS, MAX_DAYS, Direction, OpenReply

router = Router(prefix="/replies", tags=["mail"])
Days = Annotated[int, Query(ge=1, le=MAX_DAYS, description="how far back to look")]


class ReplyChanges(Changes):
    dismissed: bool


@router.get("")
def list_replies(
    tx: ReaderTx,
    paging: Paged,
    direction: Direction | None = None,
    days: Days = DAYS,
    dismissed: bool = False,
) -> Page[OpenReply]:
    """Newest first. The user has yet to write one that is `owed`, and to get one `awaited`."""
    found = replies.open_replies(tx, days, dismissed=dismissed)
    return slice_of([each for each in found if direction in (None, each.direction)], paging)


@router.patch("/{event_id}", status_code=204)
def change_reply(tx: FullTx, event_id: UUID, changes: ReplyChanges) -> None:
    """A dismissed thread comes back with its next mail."""
    replies.set_dismissed(tx, event_id, changes.dismissed)
