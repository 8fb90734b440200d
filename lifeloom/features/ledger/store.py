"""Writes matched payments as rows of entries and evidence."""

import json
from collections import Counter
from collections.abc import Sequence
from contextlib import nullcontext
from itertools import batched
from typing import Any
from uuid import UUID

from lifeloom.core import clock
from lifeloom.core.app import Tx
from lifeloom.core.columns import new_id
from lifeloom.features.ledger.derivation import DERIVED, Deriver, state_of
from lifeloom.features.ledger.figures import Figures, padded
from lifeloom.features.ledger.matching import Payment
from lifeloom.features.ledger.similarity import Seen
from lifeloom.features.ledger.subtotals import note_changes
from lifeloom.services.review import queue

UNSURE_REVIEW = "payment"
BATCH = 500


class _Insert:
    """Rows go as an array for each column, since COPY is not allowed under row-level security."""

    def __init__(self, table: str, columns: str) -> None:
        self.types = dict(column.split() for column in columns.split(", "))
        arrays = ", ".join(f"%b::{kind}[]" for kind in self.types.values())
        self.sql = (
            f"INSERT INTO {table} (user_id, created_at, {', '.join(self.types)}) "
            f"SELECT %s, %s, * FROM unnest({arrays})"
        )

    def parameters(self, tx: Tx, rows: Sequence[tuple[Any, ...]]) -> list[object]:
        columns = list(zip(*rows, strict=True)) or [()] * len(self.types)
        return [tx.user_id, clock.now(), *map(list, columns)]


_ENTRIES = _Insert("ledger_entries", f"id uuid, state text, {DERIVED}")
_RENEW = "ON CONFLICT (id) DO UPDATE SET refund_of = NULL" + "".join(
    f", {name} = excluded.{name}" for name in _ENTRIES.types if name != "id"
)
_EVIDENCE = _Insert(
    "ledger_evidence",
    "id uuid, entry_id uuid, event_id uuid, channel text, identity bigint, day date, "
    "sighting bytea",
)


def write(
    tx: Tx, payments: list[Payment], touched: set[UUID], sizes: Counter[UUID | None]
) -> list[Payment]:
    """Store the payments that differ from their entries, and return those."""
    note_changes(tx)
    changed = [
        payment
        for payment in payments
        if (entry_id := payment[0].entry_id) is None
        or entry_id in touched
        or sizes[entry_id] != len(payment)
        or any(each.entry_id != entry_id for each in payment)
    ]
    writer = _Writer(tx, changed)
    # In a pipeline, the database stores one batch while the next is sealed.
    with tx.driver().pipeline() if len(changed) > BATCH else nullcontext():
        for batch in batched(changed, BATCH):
            writer.insert(batch)
    writer.finish()
    return changed


def recategorise(tx: Tx, entries: Sequence[tuple[UUID, Figures]]) -> None:
    """Store figures in which only the category, the split and the tags have changed."""
    for batch in batched(entries, BATCH):
        tx.sql(
            "UPDATE ledger_entries e SET figures = new.figures, has_category = new.has_category "
            "FROM unnest(%b::uuid[], %b::bytea[], %b::boolean[]) "
            "AS new (id, figures, has_category) WHERE e.id = new.id",
            [entry_id for entry_id, _ in batch],
            [tx.app.keyring.seal(padded(figures)) for _, figures in batch],
            [figures.category is not None for _, figures in batch],
        )


class _Writer:
    def __init__(self, tx: Tx, payments: list[Payment]) -> None:
        self._tx, self._deriver = tx, Deriver(tx)
        stored = [each for payment in payments for each in payment if each.entry_id]
        # An entry keeps its id, and its edits, with its oldest evidence.
        self._oldest = {e.entry_id: e for e in sorted(stored, key=lambda e: e.id, reverse=True)}
        self._left = set(self._oldest)  # entries that no payment has kept
        edited = "SELECT id, edits FROM ledger_entries WHERE id = ANY(%b) AND edits IS NOT NULL"
        self._edits = {
            entry_id: json.loads(tx.app.keyring.open(edits))
            for entry_id, edits in tx.sql(edited, list(self._left))
        }
        paired = "SELECT id, paired_kind FROM ledger_entries WHERE id = ANY(%b)"
        self._kinds = dict(tx.sql(paired, list(self._left)).all()) if stored else {}
        self._moved: list[tuple[UUID, UUID]] = []
        self._unsure: list[UUID] = []

    def insert(self, payments: Sequence[Payment]) -> None:
        entries, added = [], []
        for payment in payments:
            entry_id, edits = self._inherited(payment) if self._oldest else (new_id(), {})
            state = state_of(payment)
            columns = self._deriver.columns(payment, edits, self._kinds.get(entry_id))
            entries.append((entry_id, state, *columns))
            if state == "unsure":
                self._unsure.append(entry_id)
            for each in payment:
                if each.entry_id is None:
                    added.append(self._evidence_row(each, entry_id))
                elif each.entry_id != entry_id:
                    self._moved.append((entry_id, each.id))
                each.entry_id, each.has_company = entry_id, len(payment) > 1
        # One statement: sending a second would wait until the database had run the first.
        self._tx.sql(
            f"WITH entries AS ({_ENTRIES.sql} {_RENEW if self._oldest else ''}) {_EVIDENCE.sql}",
            *_ENTRIES.parameters(self._tx, entries),
            *_EVIDENCE.parameters(self._tx, added),
        )

    def finish(self) -> None:
        if self._moved:
            move = "UPDATE ledger_evidence SET entry_id = %s WHERE id = %s"
            self._tx.connection().exec_driver_sql(move, self._moved)
        for entry_id in self._unsure:
            queue.ask(self._tx, UNSURE_REVIEW, entry_id)
        if self._left:
            self._tx.sql("DELETE FROM ledger_entries WHERE id = ANY(%b)", list(self._left))

    def _inherited(self, payment: Payment) -> tuple[UUID, dict[str, Any]]:
        """The id and the edits of the payment's entry."""
        own = sorted(e.entry_id for e in payment if e.entry_id and self._oldest[e.entry_id] is e)
        self._left.difference_update(own[:1])
        edits = {k: v for each in reversed(own) for k, v in self._edits.get(each, {}).items()}
        return own[0] if own else new_id(), edits

    def _evidence_row(self, seen: Seen, entry_id: UUID) -> tuple[Any, ...]:
        sighting = seen.sighting
        return (
            seen.id,
            entry_id,
            seen.event_id,
            sighting.channel,
            seen.identity,
            sighting.day,
            self._tx.app.keyring.seal(sighting.packed()),
        )
