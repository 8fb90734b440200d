"""Tables of approvals and of the audit log."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from sqlalchemy import ARRAY, Dialect, Text, Uuid
from sqlmodel import Field

from lifeloom.core.columns import Row, SealedJSON, SealedText

ApprovalStatus = Literal[
    "suggested",  # by a background job; becomes pending if the user starts it
    "pending",
    "approved",
    "executing",  # claimed: never started again
    "executed",
    "failed",
    "unknown",
    "rejected",
    "expired",
]


class Approval(Row, table=True):
    __tablename__ = "approvals"

    tool: str
    arguments: dict[str, Any] = Field(sa_type=SealedJSON)
    preview: str = Field(sa_type=SealedText)
    status: ApprovalStatus = Field(sa_type=Text)
    door: str
    conversation_id: UUID | None = None
    message_id: UUID | None = None
    expires_at: datetime
    decided_at: datetime | None = None
    edited: bool = False
    outcome: str | None = Field(default=None, sa_type=SealedText)  # or the reason for rejecting
    reported: bool = False  # its conversation has been told
    # The credential that asked through MCP, and those that it has made since.
    barred: list[UUID] = Field(default_factory=list, sa_type=ARRAY(Uuid))


class _ErasableText(SealedText):
    """The database cannot seal, so it erases with NULL."""

    cache_ok = True

    def process_result_value(self, value: bytes | None, dialect: Dialect) -> str:
        return super().process_result_value(value, dialect) or ""


class AuditEntry(Row, table=True):
    __tablename__ = "audit_entries"

    tool: str = Field(sa_type=SealedText)  # a model can invent any name
    level: int | None
    door: str
    arguments: Any = Field(sa_type=SealedJSON)  # None once what it was about is deleted
    outcome: str  # done, failed, refused, or the status that an approval reached
    detail: str = Field(default="", sa_type=_ErasableText)
    conversation_id: UUID | None = None
    undo: dict[str, Any] | None = Field(default=None, sa_type=SealedJSON, repr=False)
    undone_at: datetime | None = None
    about: list[UUID] = Field(default_factory=list, sa_type=ARRAY(Uuid))  # the rows of a write
    keeps_copy: bool = False  # its `undo` holds more than ids

    @property
    def can_undo(self) -> bool:
        return self.undo is not None
