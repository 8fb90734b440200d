"""Changes to entries that can be taken back. Each gives the JSON that its undoing needs.

An entry's id may not outlast a merge, so that JSON names evidence.
"""

from collections.abc import Sequence
from typing import Any
from uuid import UUID

from sqlmodel import col, select

from lifeloom.core.app import Tx
from lifeloom.core.columns import new_id
from lifeloom.core.errors import ConflictError
from lifeloom.features.ledger import booking, corrections, editing
from lifeloom.features.ledger.models import Entry, Evidence, Rule
from lifeloom.features.ledger.sighting import Sighting

type Undo = dict[str, Any]


def _evidence(tx: Tx, entry_id: UUID) -> Sequence[Evidence]:
    own = select(Evidence).where(Evidence.entry_id == entry_id)
    return tx.exec(own.order_by(col(Evidence.id))).all()


def _entries_of(tx: Tx, evidence_ids: Sequence[str]) -> list[UUID]:
    query = "SELECT DISTINCT entry_id FROM ledger_evidence WHERE id = ANY(%s::uuid[])"
    return list(tx.sql(query, list(evidence_ids)).scalars())


def _saved(tx: Tx, entry: Entry) -> Undo:
    return {"evidence": [str(e.id) for e in _evidence(tx, entry.id)], "edits": entry.edits or {}}


def change(
    tx: Tx, entry_ids: Sequence[UUID], changes: editing.Changes, *, whole_merchant: bool
) -> Undo:
    before = {entry.id: _saved(tx, entry) for entry in editing.locked(tx, entry_ids)}
    editing.change_entries(tx, entry_ids, changes)
    entries, rules = editing.locked(tx, entry_ids), dict[int, Any]()
    filed = [each for each in entries if each.merchant_label and each.figures.category]
    if whole_merchant and changes.category and filed:
        rules = {each.merchant_label or 0: None for each in filed}
        known = tx.exec(select(Rule).where(col(Rule.merchant_label).in_(rules)))
        rules |= {rule.merchant_label: (rule.category, rule.by_user) for rule in known}
        editing.teach_from(tx, [each.id for each in filed], filed[0].figures.category or "")
    for entry in editing.locked(tx, entry_ids):  # keep only what changed: later edits stay
        old, new = before[entry.id]["edits"], entry.edits or {}
        before[entry.id]["edits"] = {n: old.get(n) for n in old | new if old.get(n) != new.get(n)}
    return {"entries": list(before.values()), "rules": list(rules.items())}


def undo_change(tx: Tx, undo: Undo) -> None:
    tx.lock_events()
    rules = dict(undo["rules"])
    for rule in tx.exec(select(Rule).where(col(Rule.merchant_label).in_(rules))).all():
        if old := rules[rule.merchant_label]:
            rule.category, rule.by_user = old
        else:
            tx.delete(rule)
    edits = {i: e["edits"] for e in undo["entries"] for i in _entries_of(tx, e["evidence"])}
    editing.set_edits(tx, edits)
    if rules:
        editing.derive_again(tx, rules)


def remove(tx: Tx, entry_ids: Sequence[UUID]) -> Undo:
    saved = []
    for entry in editing.locked(tx, entry_ids):
        if entry.state != "booked":
            raise ConflictError("This entry is not in the books.")
        typed = [each.sighting for each in _evidence(tx, entry.id) if each.channel == "manual"]
        saved.append(_saved(tx, entry) | {"typed": typed})
    for entry_id in dict.fromkeys(entry_ids):
        corrections.remove_entry(tx, entry_id)
    return {"entries": saved}


def undo_removal(tx: Tx, undo: Undo) -> None:
    """What the user had typed in was deleted, and is booked again."""
    for saved in undo["entries"]:
        evidence = list(saved["evidence"])
        for entry_id in _entries_of(tx, evidence):
            corrections.confirm(tx, entry_id)
        deleted = [each for each in evidence if not _entries_of(tx, [each])]
        for old_id, sighting in zip(deleted, map(Sighting.unpacked, saved["typed"]), strict=False):
            sighting.identity = new_id().hex
            for booked in booking.book(tx, [(None, sighting)]):
                # Earlier actions name it by that id, and can still be undone.
                tx.sql("UPDATE ledger_evidence SET id = %s WHERE id = %s", UUID(old_id), booked.id)
        _reunite(tx, evidence, saved["edits"])


def merge(tx: Tx, entry_ids: Sequence[UUID]) -> tuple[UUID, Undo]:
    saved = [_saved(tx, entry) for entry in editing.locked(tx, entry_ids)]
    return corrections.merge(tx, entry_ids), {"entries": saved}


def undo_merge(tx: Tx, undo: Undo) -> None:
    tx.lock_events()
    first, *others = undo["entries"]
    for evidence_id in (each for saved in others for each in saved["evidence"]):
        if shared := set(_entries_of(tx, [evidence_id])) & set(_entries_of(tx, first["evidence"])):
            corrections.split(tx, shared.pop(), UUID(evidence_id))
    for saved in undo["entries"]:
        _reunite(tx, saved["evidence"], saved["edits"])


def _reunite(tx: Tx, evidence_ids: Sequence[str], edits: editing.Edits) -> None:
    """Make one entry of this evidence, with just these edits."""
    if len(entry_ids := _entries_of(tx, evidence_ids)) > 1:
        entry_ids = [corrections.merge(tx, entry_ids)]
    for entry in editing.locked(tx, entry_ids):
        editing.set_edits(tx, {entry.id: dict.fromkeys(entry.edits or ()) | edits})
