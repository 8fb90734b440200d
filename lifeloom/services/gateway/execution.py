"""Carries out an approved action at most once."""

import logging
from datetime import timedelta
from uuid import UUID

from lifeloom.core import clock
from lifeloom.core.accounts.users import language_for
from lifeloom.core.app import App, Tx
from lifeloom.core.errors import ConflictError, LifeloomError, UncertainError
from lifeloom.core.language import explain
from lifeloom.core.logs import describe
from lifeloom.services.gateway import approvals
from lifeloom.services.gateway.models import Approval, ApprovalStatus
from lifeloom.services.gateway.tool import Origin
from lifeloom.services.gateway.toolbox import Tools

log = logging.getLogger(__name__)


def time_to_decide(tx: Tx, approval_id: UUID) -> timedelta | None:
    """None once the request is decided. One that is overdue expires here."""
    approval = tx.get(Approval, approval_id, with_for_update=True)
    if approval is None or approval.status != "pending":
        return None
    if (left := approval.expires_at - clock.now()) > timedelta(0):
        return left
    approvals.move(tx, approval, "expired")
    return None


def execute(app: App, user_id: int, tools: Tools, approval_id: UUID) -> None:
    # The lock dies with its process, so `executing` found under it was left by a crash.
    with app.transaction(user_id) as tx:
        tx.serialise(f"execute {approval_id}")
        with app.transaction(user_id) as claim:
            approval = claim.get(Approval, approval_id, with_for_update=True)
            if approval is None or approval.status not in ("approved", "executing"):
                return
            if approval.status == "executing":
                approvals.move(claim, approval, "unknown")
                return
            approval.status = "executing"
        status, outcome = _run(tx, tools, approval)
        approvals.move(tx, tx.need(Approval, approval_id, lock=True), status, outcome)


def _run(tx: Tx, tools: Tools, approval: Approval) -> tuple[ApprovalStatus, str | None]:
    try:
        tool = approvals.available_tool(tx, tools, approval)
        arguments = tool.parse(approval.arguments)
        if approvals.preview_of(tx, tool, arguments) != approval.preview:
            raise ConflictError(
                "A setting changed what this would do since it was shown. Ask again."
            )
        origin = Origin("chat", approval.conversation_id, approval.message_id, is_approved=True)
        result = tool.run(tx, arguments, origin)
    except LifeloomError as error:
        reason = explain(language_for(tx), error)
        return "unknown" if isinstance(error, UncertainError) else "failed", reason
    except Exception as error:  # noqa: BLE001 - whatever went wrong, the action must not be repeated
        log.warning("an approved action broke off: %s", describe(error))
        return "unknown", None
    return "executed", result.summary or result.text
