"""Changes evidence in place, so that it keeps its entry and the user's corrections."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import batched
from uuid import UUID

from lifeloom.core.app import Tx
from lifeloom.features.ledger.accounts.directory import identity_mask
from lifeloom.features.ledger.nearby import evidence_on
from lifeloom.features.ledger.similarity import Seen

_DAYS_AT_ONCE = 100
_ROWS_AT_ONCE = 2000
_REWRITE = """
    UPDATE ledger_evidence e
    SET event_id = new.event_id, identity = new.identity, day = new.day, sighting = new.sighting
    FROM unnest(%b::uuid[], %b::uuid[], %b::bigint[], %b::date[], %b::bytea[])
    AS new (id, event_id, identity, day, sighting) WHERE e.id = new.id
"""


def all_evidence(tx: Tx) -> Iterator[Seen]:
    days = tx.sql("SELECT DISTINCT day FROM ledger_evidence").scalars().all()
    for some in batched(days, _DAYS_AT_ONCE):
        yield from evidence_on(tx, some)


def moved(tx: Tx, seen: Seen, account_id: str) -> Seen:
    old, identity = seen.sighting, seen.identity
    if old.is_bank_row:
        identity ^= identity_mask(tx, old.account_id) ^ identity_mask(tx, account_id)
    return replace(seen, identity=identity, sighting=replace(old, account_id=account_id))


def rewrite(tx: Tx, evidence: Iterable[Seen]) -> set[UUID]:
    """Gives their entries, which must then be derived again."""
    entry_ids = set[UUID]()
    for batch in batched(evidence, _ROWS_AT_ONCE):
        tx.sql(_REWRITE, *_columns(tx, batch))
        entry_ids |= {each.entry_id for each in batch if each.entry_id}
    return entry_ids


def _columns(tx: Tx, batch: Sequence[Seen]) -> Iterator[list[object]]:
    seal = tx.app.keyring.seal
    rows = [
        (e.id, e.event_id, e.identity, e.sighting.day, seal(e.sighting.packed())) for e in batch
    ]
    return map(list, zip(*rows, strict=True))
