"""Keyed hashes of what the user deleted, so that it is not learnt again. They hold no text."""

from collections.abc import Sequence

from lifeloom.core.app import Tx

type Labels = Sequence[int | None]


def bury(tx: Tx, labels: Labels) -> None:
    tx.sql(
        "INSERT INTO memory_tombstones SELECT %s, unnest(%s::bigint[]) ON CONFLICT DO NOTHING",
        *(tx.user_id, _given(labels)),
    )


def lift(tx: Tx, labels: Labels) -> None:
    tx.sql("DELETE FROM memory_tombstones WHERE label = ANY(%s::bigint[])", _given(labels))


def any_buried(tx: Tx, labels: Labels) -> bool:
    query = "SELECT EXISTS (SELECT FROM memory_tombstones WHERE label = ANY(%s::bigint[]))"
    return bool(tx.sql(query, _given(labels)).scalar_one())


def _given(labels: Labels) -> list[int]:
    return [label for label in labels if label is not None]
