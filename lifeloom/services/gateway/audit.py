"""The record of every tool call and refusal, and undoing a write."""

from uuid import UUID

from sqlmodel import col, delete, func, select

from lifeloom.core import clock
from lifeloom.core.app import Tx
from lifeloom.core.errors import ConflictError
from lifeloom.core.paging import Page, Paging, page_of
from lifeloom.services.gateway.models import AuditEntry
from lifeloom.services.gateway.tool import Level
from lifeloom.services.gateway.toolbox import Tools


def list_entries(tx: Tx, paging: Paging, *, with_reads: bool = True) -> Page[AuditEntry]:
    query = select(AuditEntry)
    if not with_reads:
        is_plain_read = (col(AuditEntry.level) == Level.READ) & (col(AuditEntry.outcome) == "done")
        query = query.where(is_plain_read.is_not(True))
    return page_of(tx, query, paging)


def undo(tx: Tx, tools: Tools, entry_id: UUID) -> AuditEntry:
    entry = tx.need(AuditEntry, entry_id, lock=True)
    reverse = tools[entry.tool].undo if entry.tool in tools else None
    if reverse is None or entry.undo is None:
        raise ConflictError("That was undone already, or changed nothing that can be undone.")
    reverse(tx, entry.undo)
    entry.undo, entry.undone_at = None, clock.now()
    return entry


def forget_reads(tx: Tx, conversation_id: UUID) -> None:
    """A deleted conversation's searches repeat its words. Its writes and actions stay on record."""
    own = col(AuditEntry.conversation_id) == conversation_id
    is_read = func.coalesce(AuditEntry.level, Level.READ) == Level.READ  # or an invented tool
    tx.exec(delete(AuditEntry).where(own, is_read))
