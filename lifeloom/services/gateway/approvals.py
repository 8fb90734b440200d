"""Requests for an outside action, and the user's decision on each.

A client that asked for an action through MCP cannot approve it.
"""

import json
import unicodedata
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from sqlalchemy import ColumnElement, any_, literal
from sqlmodel import col, func, select

from lifeloom.core import clock, outbox
from lifeloom.core.accounts import preferences
from lifeloom.core.app import Tx
from lifeloom.core.columns import new_id
from lifeloom.core.errors import ConflictError, ForbiddenError, RateLimitedError
from lifeloom.core.jobs import Job
from lifeloom.core.paging import Page, Paging, page_of
from lifeloom.services.gateway.models import Approval, ApprovalStatus, AuditEntry
from lifeloom.services.gateway.options import AgentOptions
from lifeloom.services.gateway.tool import Arguments, Level, Origin, Tool
from lifeloom.services.gateway.toolbox import Tools

TASK_KIND = "approval"
TELL_KIND = "tell_approval"  # the task that pushes a new request
TOPIC = "approvals"
UNSETTLED = ("suggested", "pending", "approved", "executing")
WAITING = "Not done yet: it waits for the user's approval."  # a tool call's result

MAX_WAITING = 50  # for one token, so that a client in a loop cannot bury the inbox


def request(
    tx: Tx, tool: Tool[Any], arguments: Arguments, origin: Origin, key: UUID | None = None
) -> Approval:
    if origin.credential and _count_waiting(tx, origin.credential) >= MAX_WAITING:
        raise RateLimitedError(
            "$n requests wait for approval already. Ask the user to decide those first.",
            n=MAX_WAITING,
        )
    approval = Approval(
        id=key or new_id(),
        user_id=tx.user_id,
        tool=tool.name,
        arguments=arguments.model_dump(mode="json"),
        preview=preview_of(tx, tool, arguments),
        status="suggested" if origin.door == "background" else "pending",
        door=origin.door,
        conversation_id=origin.conversation_id,
        message_id=origin.message_id,
        expires_at=_expiry(tx),
        barred=[origin.credential] if origin.credential else [],
    )
    tx.add(approval)
    if approval.status == "pending":
        outbox.enqueue(tx, TASK_KIND, [approval.id], approval.expires_at)
        outbox.enqueue(tx, TELL_KIND, [approval.id])
    tx.announce(TOPIC)
    return approval


def start(tx: Tx, approval_id: UUID) -> Approval:
    """Turn a background job's suggestion into a request."""
    approval = _locked(tx, approval_id, "suggested")
    approval.expires_at = _expiry(tx)
    move(tx, approval, "pending")
    outbox.enqueue(tx, TASK_KIND, [approval.id], approval.expires_at)
    return approval


def approve(
    tx: Tx,
    tools: Tools,
    approval_id: UUID,
    edits: dict[str, Any] | None = None,
    *,
    by: UUID | None = None,
) -> Approval:
    """`edits` replace the arguments that they name. `by` is the credential that decides."""
    approval = _locked(tx, approval_id, "pending")
    if by in approval.barred:
        raise ForbiddenError(
            "This token asked for that action, or was made by the one that did, so it cannot "
            "approve it. Approve it in the console's inbox."
        )
    if edits:
        tool = available_tool(tx, tools, approval)
        arguments = tool.parse(approval.arguments | edits)
        approval.edited = arguments.model_dump(mode="json") != approval.arguments
        approval.arguments = arguments.model_dump(mode="json")
        approval.preview = preview_of(tx, tool, arguments)
    return _decided(tx, approval, "approved", None)


def reject(tx: Tx, approval_id: UUID, reason: str | None = None) -> Approval:
    return _decided(tx, _locked(tx, approval_id, "pending", "suggested"), "rejected", reason)


def withdraw_all(tx: Tx, conversation_id: UUID) -> None:
    query = select(Approval).where(
        Approval.conversation_id == conversation_id, Approval.status == "pending"
    )
    for approval in tx.exec(query.with_for_update()).all():
        _decided(tx, approval, "rejected", None)


def get_approval(tx: Tx, approval_id: UUID) -> Approval:
    return tx.need(Approval, approval_id)


def list_approvals(tx: Tx, paging: Paging, status: ApprovalStatus | None = None) -> Page[Approval]:
    query = select(Approval)
    return page_of(tx, query.where(Approval.status == status) if status else query, paging)


def by_ids(tx: Tx, ids: list[UUID]) -> list[Approval]:
    query = select(Approval).where(col(Approval.id).in_(ids)).order_by(col(Approval.id))
    return list(tx.exec(query)) if ids else []


def move(tx: Tx, approval: Approval, status: ApprovalStatus, outcome: str | None = None) -> None:
    """Change the status, on the record."""
    approval.status, approval.outcome = status, outcome
    tx.add(
        AuditEntry(
            user_id=tx.user_id,
            tool=approval.tool,
            level=Level.OUTSIDE,
            door=approval.door,
            arguments=approval.arguments,
            outcome=status,
            detail=outcome or "",
            conversation_id=approval.conversation_id,
        )
    )
    tx.announce(TOPIC)


def available_tool(tx: Tx, tools: Tools, approval: Approval) -> Tool[Any]:
    tool = tools.get(approval.tool)
    if tool is None or not tool.is_available(tx):
        raise ForbiddenError("That tool is no longer set up. Set it up again, then ask anew.")
    return tool


def preview_of(tx: Tx, tool: Tool[Any], arguments: Arguments) -> str:
    """Characters that would hide or reorder text are spelt out."""
    plain = (
        f"{tool.name} {json.dumps(arguments.model_dump(mode='json'), ensure_ascii=False, indent=2)}"
    )
    text = tool.preview(tx, arguments) if tool.preview else plain
    return "".join(
        f"<U+{ord(each):04X}>"
        if unicodedata.category(each) in ("Cc", "Cf") and each not in "\n\t"
        else each
        for each in text
    )


def _expiry(tx: Tx) -> datetime:
    return clock.now() + timedelta(hours=preferences.load(tx, AgentOptions).approval_hours)


def _locked(tx: Tx, approval_id: UUID, *expected: ApprovalStatus) -> Approval:
    approval = tx.need(Approval, approval_id, lock=True)
    is_overdue = approval.status == "pending" and approval.expires_at <= clock.now()
    if is_overdue or approval.status not in expected:
        raise ConflictError(
            "That request is already $status. Reload the list of approvals.",
            status="expired" if is_overdue else approval.status,
        )
    return approval


def _decided(tx: Tx, approval: Approval, status: ApprovalStatus, reason: str | None) -> Approval:
    approval.decided_at = clock.now()
    move(tx, approval, status, reason)
    outbox.enqueue(tx, TASK_KIND, [approval.id])
    return approval


def require_impartial(tx: Tx, credential: UUID | None) -> None:
    """Before a credential opens another way to decide, such as a sign-in link or a password."""
    if credential and _count_waiting(tx, credential):
        raise ForbiddenError(
            "This token has asked for an action through MCP, and cannot do that until the "
            "request is decided. Reject the request, or decide it in the console's inbox."
        )


def pass_on(tx: Tx, maker: UUID | None, made: UUID) -> None:
    """A new token cannot approve what its maker cannot."""
    if maker:
        for approval in tx.exec(select(Approval).where(_waits_for(maker)).with_for_update()):
            approval.barred = [*approval.barred, made]


def _count_waiting(tx: Tx, credential: UUID) -> int:
    return tx.exec(select(func.count()).where(_waits_for(credential))).one()


def _waits_for(credential: UUID) -> ColumnElement[bool]:
    is_open = (col(Approval.status) == "pending") & (col(Approval.expires_at) > clock.now())
    return is_open & (literal(credential) == any_(col(Approval.barred)))


APPROVAL = Job(TASK_KIND, workflow="approval", is_timer=True)
