"""The record of every tool call and refusal, and undoing a write."""

import json
import re
from datetime import timedelta
from uuid import UUID

from sqlmodel import col, delete, func, select, text

from lifeloom.core import clock
from lifeloom.core.app import Tx
from lifeloom.core.errors import ConflictError
from lifeloom.core.paging import Page, Paging, page_of
from lifeloom.core.tables import existing_rows
from lifeloom.services.gateway.models import AuditEntry
from lifeloom.services.gateway.tool import Level
from lifeloom.services.gateway.toolbox import Tools

COPY_KEPT = timedelta(days=1)
_ID = re.compile(r"[0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12}")
_HAS_WORDS = "(arguments IS NOT NULL OR keeps_copy AND undo IS NOT NULL)"
_ERASE = """
    UPDATE audit_entries
    SET arguments = NULL, detail = NULL, undo = CASE WHEN NOT keeps_copy THEN undo END
"""


def add(tx: Tx, entry: AuditEntry) -> None:
    """A write is about each row that it names. When one is deleted, a trigger erases its words."""
    if entry.undo is not None:
        named = _ID.findall(json.dumps([entry.arguments, entry.undo]))
        entry.about = sorted(set(map(UUID, named)))
        entry.keeps_copy = not all(_ID.fullmatch(str(each)) for each in entry.undo.values())
    tx.insert(entry)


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


def forget_conversation(tx: Tx, conversation_id: UUID) -> None:
    """A deleted conversation's searches repeat its words, as may a copy that is kept for Undo."""
    own = col(AuditEntry.conversation_id) == conversation_id
    is_read = func.coalesce(AuditEntry.level, Level.READ) == Level.READ  # or an invented tool
    tx.exec(delete(AuditEntry).where(own, is_read))
    tx.sql(f"{_ERASE} WHERE about <> '{{}}' AND %s = ANY(about)", conversation_id)


def erase_orphans(tx: Tx) -> None:
    """That a deleted conversation wrote or sent something stays on record, without the words."""
    tx.sql(f"{_ERASE} WHERE door = 'chat' AND conversation_id IS NULL AND {_HAS_WORDS}")


def erase_deletions(tx: Tx) -> None:
    """A tool that deletes keeps a copy for Undo. Its time is up."""
    query = select(AuditEntry.id, AuditEntry.about).where(
        AuditEntry.level == Level.WRITE,
        text(_HAS_WORDS),
        AuditEntry.created_at < clock.now() - COPY_KEPT,
    )
    writes = tx.exec(query).all()
    left = existing_rows(tx.driver(), {each for _, about in writes for each in about})
    stale = [entry_id for entry_id, about in writes if not left.issuperset(about)]
    tx.sql(f"{_ERASE} WHERE id = ANY(%s::uuid[])", stale)
