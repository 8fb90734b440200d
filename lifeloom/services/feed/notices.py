"""Tells the user of a request for approval, and that the daily cap or the quota is reached."""

from uuid import UUID

from lifeloom.core import once, outbox
from lifeloom.core.accounts.quota import StorageFullError
from lifeloom.core.accounts.users import language_for, localise, today
from lifeloom.core.app import Tx
from lifeloom.core.jobs import Job
from lifeloom.core.language import explain, translate
from lifeloom.services.feed import notes
from lifeloom.services.gateway import approvals
from lifeloom.services.gateway.models import Approval
from lifeloom.services.llm import budget
from lifeloom.services.llm.endpoint import endpoint_of
from lifeloom.services.notify import sending


def _tell_approval(tx: Tx, approval_ids: set[UUID]) -> None:
    for approval_id in approval_ids:
        if (approval := tx.need(Approval, approval_id)).status == "pending":
            title = localise(tx, "Lifeloom asks for your approval")
            data = {"type": "approval", "approval_id": str(approval_id), "url": "/inbox"}
            sending.push(tx, "approvals", approval_id, title, approval.preview, data)


def _tell_cap(tx: Tx, _: set[UUID]) -> None:
    if once.first_time(tx, f"cap {today(tx)}"):
        language = language_for(tx)
        title = translate(language, "The daily cap is reached")
        summary = explain(language, budget.cap_reached(endpoint_of(tx)))
        notes.announce(tx, notes.add_note(tx, notes.Draft("note", title, summary, "")), "cap")


def tell_of_refusal(tx: Tx, error: StorageFullError) -> None:
    """Once a day. A phone or a script that is refused shows nobody the reason."""
    if once.first_time(tx, f"storage full {today(tx)}"):
        language = language_for(tx)
        draft = notes.Draft(
            "note", translate(language, "Storage is full"), explain(language, error), ""
        )
        notes.announce(tx, notes.add_note(tx, draft), "sources")


TELL_APPROVAL = Job(approvals.TELL_KIND, outbox.claiming(_tell_approval), batch=20, is_notice=True)
TELL_CAP = Job(budget.TELL_KIND, outbox.claiming(_tell_cap), is_notice=True)
