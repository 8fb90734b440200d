"""What waits for the user: approvals, things to review, and to-dos."""

from functools import partial

from fastapi import Response

from api.console.rendering import render
from api.routing import FullTx, Router
from api.v1.common import Paged
from lifeloom.core.accounts.users import language_for
from lifeloom.core.app import Tx
from lifeloom.core.paging import Paging, slice_of
from lifeloom.services.feed.notes import count_unread
from lifeloom.services.gateway import approvals
from lifeloom.services.gateway.models import Approval, ApprovalStatus
from lifeloom.services.review.queue import count_reviews, list_reviews
from lifeloom.services.todos import lists, todos

router = Router()
SHOWN = Paging(limit=200)
OPEN: tuple[ApprovalStatus, ...] = ("pending", "suggested")


def open_approvals(tx: Tx) -> list[Approval]:
    return [each for status in OPEN for each in approvals.list_approvals(tx, SHOWN, status).items]


@router.get("/inbox")
@router.get("/inbox/reviews")  # stored digests link here
def inbox_page(tx: FullTx, paging: Paged) -> Response:
    waiting = open_approvals(tx)
    recent = approvals.list_approvals(tx, Paging(limit=20)).items
    return render(
        tx,
        "inbox.html",
        waiting=waiting,
        reviews=list_reviews(tx, paging, language_for(tx)),
        decided=[each for each in recent if each not in waiting],
    )


@router.get("/inbox/todos")
def todos_page(tx: FullTx, paging: Paged, done: bool = False) -> Response:
    page = slice_of(lists.by_urgency(tx, done), paging)
    return render(tx, "todos.html", page=page, done=done, is_ticked=partial(todos.is_ticked, tx))


@router.get("/fragments/badge")
def inbox_badge(tx: FullTx, of: str = "") -> Response:
    """How much waits on one page of the inbox, or on all."""
    pending = len(approvals.list_approvals(tx, SHOWN, "pending").items)
    counts = {"/feed": count_unread(tx), "/inbox": pending + count_reviews(tx)}
    return render(tx, "badge.html", count=counts.get(of, sum(counts.values())))
