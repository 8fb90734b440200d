"""The page of open replies, and the parts of a mail that is edited before it is approved."""

from typing import Annotated
from uuid import UUID

from fastapi import Query, Response

from api.console.rendering import render
from api.routing import FullTx, Router
from api.v1.common import Paged
from api.v1.replies import Days, list_replies
from lifeloom.core.errors import gone
from lifeloom.core.paging import Paging
from lifeloom.features.mail import sending
from lifeloom.features.mail.replies import DAYS
from lifeloom.services.gateway.approvals import get_approval
from lifeloom.services.people.identity import identity_of
from lifeloom.services.search import filters
from lifeloom.services.search.query import search

router = Router()
OFFERED = Paging(limit=6)
FILES = ("document", "screenshot", "note")


@router.get("/inbox/replies")
def replies_page(tx: FullTx, paging: Paged, days: Days = DAYS, dismissed: bool = False) -> Response:
    page = list_replies(tx, paging, None, days, dismissed)
    return render(tx, "replies.html", page=page, days=days, dismissed=dismissed, me=identity_of(tx))


@router.get("/fragments/mail/{approval_id}")
def mail_parts(tx: FullTx, approval_id: UUID) -> Response:
    approval = get_approval(tx, approval_id)
    if (approval.tool, approval.status) != ("send_email", "pending"):
        raise gone()
    mail = sending.Outgoing.model_validate(approval.arguments)
    answered = [
        (each.id, sending.described(tx, each)) for each in sending.stored(tx, [mail.reply_to])
    ]
    files = [sending.file_of(tx, each) for each in sending.stored(tx, mail.attachments)]
    return render(tx, "mail_parts.html", answered=answered, files=files, is_search=False)


@router.get("/fragments/mail-files")
def files_to_attach(tx: FullTx, q: Annotated[str, Query(max_length=200)] = "") -> Response:
    hits = search(tx, filters.Query(q, FILES), OFFERED).items if q.strip() else []
    files = [sending.file_of(tx, each) for each in sending.stored(tx, [h.event_id for h in hits])]
    return render(tx, "mail_parts.html", files=files, is_search=True)
