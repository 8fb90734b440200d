"""Approvals and the audit log."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from pydantic import BaseModel, Field

from api.access import Full
from api.routing import FullTx, ReaderTx, Router
from api.v1.common import Paged, View
from lifeloom.core.paging import Page
from lifeloom.services.gateway import approvals, audit
from lifeloom.services.gateway.models import ApprovalStatus
from lifeloom.services.gateway.toolbox import own_tools, tools_of

router = Router(tags=["approvals"])


class ApprovalView(View):
    id: UUID
    tool: str
    arguments: dict[str, Any]
    preview: str
    status: ApprovalStatus
    outcome: str | None
    edited: bool
    door: str
    conversation_id: UUID | None
    created_at: datetime
    expires_at: datetime


class Decision(BaseModel, extra="forbid"):
    """A misplaced edit is refused, or the unedited action would be approved."""

    decision: Literal["approve", "reject"]
    arguments: dict[str, Any] | None = Field(
        default=None, description="replace those that they name"
    )
    reason: str | None = Field(default=None, max_length=2000)


class AuditView(View):
    id: UUID
    created_at: datetime
    tool: str
    level: int | None
    door: str
    arguments: Any
    outcome: str
    detail: str
    conversation_id: UUID | None
    can_undo: bool
    undone_at: datetime | None


@router.get("/approvals")
def list_approvals(
    tx: ReaderTx, paging: Paged, status: ApprovalStatus | None = None
) -> Page[ApprovalView]:
    return approvals.list_approvals(tx, paging, status).map(ApprovalView.model_validate)


@router.get("/approvals/{approval_id}")
def get_approval(tx: ReaderTx, approval_id: UUID) -> ApprovalView:
    return ApprovalView.model_validate(approvals.get_approval(tx, approval_id))


@router.post("/approvals/{approval_id}/decision")
def decide(caller: Full, approval_id: UUID, body: Decision) -> ApprovalView:
    """409 if it is decided already. An approved action runs in the background.

    403 if the token that approves is the one that asked through /mcp.
    """
    tools = tools_of(caller.app, caller.user_id)
    with caller.transaction() as tx:
        if body.decision == "approve":
            return ApprovalView.model_validate(
                approvals.approve(tx, tools, approval_id, body.arguments, by=caller.credential)
            )
        return ApprovalView.model_validate(approvals.reject(tx, approval_id, body.reason))


@router.post("/approvals/{approval_id}/start")
def start_suggestion(tx: FullTx, approval_id: UUID) -> ApprovalView:
    """Turn what a background job suggested into a pending request."""
    return ApprovalView.model_validate(approvals.start(tx, approval_id))


@router.get("/audit")
def list_audit_entries(tx: ReaderTx, paging: Paged, reads: bool = True) -> Page[AuditView]:
    """Every tool call, refusal and decision."""
    return audit.list_entries(tx, paging, with_reads=reads).map(AuditView.model_validate)


@router.post("/audit/{entry_id}/undo")
def undo_write(tx: FullTx, entry_id: UUID) -> AuditView:
    return AuditView.model_validate(audit.undo(tx, own_tools(), entry_id))
