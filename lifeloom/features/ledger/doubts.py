"""Open questions about pairs of entries. Those that are alike share one review, and one answer."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from functools import cache
from uuid import UUID

from sqlmodel import col, or_, select

from lifeloom.core.app import Tx
from lifeloom.core.upserts import upsert
from lifeloom.features.ledger.matching import Answers, Doubt
from lifeloom.features.ledger.models import Entry, PairAnswer
from lifeloom.features.ledger.transfers import Side
from lifeloom.services.review import queue

TWIN_REVIEW, TRANSFER_REVIEW = "same_payment", "own_transfer"


def _label(tx: Tx, likeness: str | None) -> int | None:
    return tx.label("likeness", likeness) if likeness else None


def answers(tx: Tx) -> Answers:
    @cache
    def given() -> dict[int | None, bool]:
        return dict(tx.sql("SELECT likeness_label, is_yes FROM ledger_answers").all())

    return lambda likeness: given().get(_label(tx, likeness))


def remember(tx: Tx, label: int, *, is_yes: bool) -> None:
    row = {"likeness_label": label, "is_yes": is_yes}
    upsert(tx, PairAnswer, [row], ["user_id", "likeness_label"], ["is_yes"])


def about(tx: Tx, entry_id: UUID) -> Entry | None:
    """The entry that holds the doubt about this one: itself, or the other of their pair."""
    tx.need(Entry, entry_id)
    query = select(Entry).where(
        col(Entry.likeness_label).is_not(None),
        or_(Entry.id == entry_id, Entry.twin_id == entry_id, Entry.partner_id == entry_id),
    )
    in_order = query.order_by(
        col(Entry.twin_id).is_(None), col(Entry.id) != entry_id, col(Entry.id)
    )
    return tx.exec(in_order.limit(1)).first()


def alike(tx: Tx, label: int | None) -> dict[UUID, UUID]:
    """The pairs that one answer settles."""
    query = "SELECT id, coalesce(twin_id, partner_id) FROM ledger_entries WHERE likeness_label = %s"
    return dict(tx.sql(query, label).all())


def note_twins(tx: Tx, looked_at: Collection[UUID | None], doubts: Sequence[Doubt]) -> list[UUID]:
    """Store the doubts about these entries. Returns those that now count, or count no longer."""
    wanted = {d.doubled.entry_id: (d.counted.entry_id, _label(tx, d.likeness)) for d in doubts}
    query = "SELECT id, twin_id, likeness_label FROM ledger_entries WHERE twin_id IS NOT NULL"
    stored = {entry_id: (twin_id, label) for entry_id, twin_id, label in tx.sql(query)}
    for entry_id in (stored.keys() & looked_at) | wanted.keys():
        if (doubt := wanted.get(entry_id, (None, None))) != stored.get(entry_id):
            note = "UPDATE ledger_entries SET twin_id = %s, likeness_label = %s WHERE id = %s"
            tx.sql(note, *doubt, entry_id)
            _withdraw(tx, entry_id)
    if not (stored or wanted):
        return []
    changed = tx.sql(
        "UPDATE ledger_entries SET state = CASE WHEN twin_id IS NULL THEN 'booked' ELSE 'doubled' "
        "END WHERE id = ANY(%b) AND state = CASE WHEN twin_id IS NULL THEN 'doubled' ELSE 'booked' "
        "END RETURNING id",
        list(stored | wanted),
    )
    return list(changed.scalars())


def note_sides(tx: Tx, sides: dict[UUID, Side]) -> set[UUID]:
    """Store the sides of transfers. Returns the entries whose kind that changes."""
    query = (
        "SELECT id, twin_id, partner_id, paired_kind, likeness_label FROM ledger_entries "
        "WHERE id = ANY(%b)"
    )
    changed = set()
    for entry_id, twin_id, *stored in tx.sql(query, list(sides)).all() if sides else ():
        partner_id, kind, likeness = sides[entry_id]
        if stored[1] == "refund" and not kind:
            kind = "refund"  # which is for `refunds` to say
        wanted = [partner_id, kind, stored[2] if twin_id else _label(tx, likeness)]
        if wanted != stored:
            note = "SET partner_id = %s, paired_kind = %s, likeness_label = %s WHERE id = %s"
            tx.sql(f"UPDATE ledger_entries {note}", *wanted, entry_id)
            queue.withdraw(tx, entry_id, TRANSFER_REVIEW)
        if kind != stored[1]:
            changed.add(entry_id)
    return changed


def _withdraw(tx: Tx, entry_id: UUID | None) -> None:
    """An answer must not reach another question."""
    kinds = [TWIN_REVIEW, TRANSFER_REVIEW]
    tx.sql("DELETE FROM reviews WHERE subject = %s AND kind = ANY(%s)", entry_id, kinds)


def ask(tx: Tx) -> None:
    """Once for each likeness that has no review."""
    found = defaultdict[int, list[tuple[bool, UUID, bool]]](list)
    for label, *entry in tx.sql(
        "SELECT likeness_label, EXISTS (SELECT FROM reviews WHERE subject = e.id), id, "
        "twin_id IS NOT NULL FROM ledger_entries e WHERE likeness_label IS NOT NULL"
    ):
        found[label].append(tuple(entry))
    for is_asked, entry_id, is_twin in map(max, found.values()):
        if not is_asked:
            queue.ask(tx, TWIN_REVIEW if is_twin else TRANSFER_REVIEW, entry_id)
