"""What waits for the user: approvals and to-dos."""

from fastapi import APIRouter, Response

from api.access import Full
from api.console.rendering import render
from api.v1.common import Paged
from lifeloom.core.paging import Paging
from lifeloom.governance import approvals
from lifeloom.governance.models import ApprovalStatus
from lifeloom.insights import todos
from lifeloom.insights.notes import count_unread
from lifeloom.review.queue import count_reviews

router = APIRouter()
SHOWN = Paging(limit=200)
OPEN: tuple[ApprovalStatus, ...] = ("pending", "suggested")


@router.get("/inbox")
def approvals_page(caller: Full) -> Response:
    with caller.transaction() as tx:
        waiting = [
            approval
            for status in OPEN
            for approval in approvals.list_approvals(tx, SHOWN, status).items
        ]
        recent = approvals.list_approvals(tx, Paging(limit=20)).items
        return render(
            tx, "inbox.html", waiting=waiting, decided=[a for a in recent if a not in waiting]
        )


@router.get("/inbox/todos")
def todos_page(caller: Full, paging: Paged, done: bool = False) -> Response:
    with caller.transaction() as tx:
        return render(tx, "todos.html", page=todos.list_todos(tx, paging, done), done=done)


@router.get("/fragments/badge")
def inbox_badge(caller: Full, of: str = "") -> Response:
    """How much waits on one page of the inbox, or on all."""
    with caller.transaction() as tx:
        counts = {
            "/feed": count_unread(tx),
            "/inbox": len(approvals.list_approvals(tx, SHOWN, "pending").items),
            "/inbox/reviews": count_reviews(tx),
        }
        return render(tx, "badge.html", count=counts.get(of, sum(counts.values())))
