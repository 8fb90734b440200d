"""Brings a table's rows under the newest key, a few at a time.

Every `bytea` column is tried, so none can be forgotten: a value is sealed if it opens.
"""

from collections.abc import Iterator
from itertools import batched
from typing import NamedTuple

import psycopg

from lifeloom.core.app import App, Tx
from lifeloom.core.keyring import KEY_ID_BYTES
from lifeloom.core.tables import Table

LISTED_ROWS = 50_000
BATCH_ROWS = 500
BATCH_BYTES = 8 * 1024 * 1024
_HAS_TRIGGERS = """
    SELECT EXISTS (
        SELECT FROM pg_trigger WHERE tgrelid = %s::regclass AND NOT tgisinternal
        AND tgtype & 16 > 0 AND (tgattr = '' OR EXISTS (
            SELECT FROM pg_attribute WHERE attrelid = tgrelid AND attnum = ANY(tgattr)
            AND quote_ident(attname) = ANY(%s)
        ))
    )
"""


class Progress(NamedTuple):
    resealed: int
    missed: int  # in use, or changed since they were listed: the next pass looks again


def reseal_rows(app: App, user_id: int, table: Table, old_ids: list[bytes]) -> Iterator[Progress]:
    columns = table.binary_columns
    is_old = " OR ".join(f"substr({name}, 1, {KEY_ID_BYTES}) = ANY(%(old)s)" for name in columns)
    size = " + ".join(f"coalesce(octet_length({name}), 0)" for name in columns)
    listing = (
        f"SELECT ctid::text, {size} FROM {table.name} WHERE ctid > %(last)s::tid "
        f"AND ({is_old}) ORDER BY {table.name}.ctid LIMIT {LISTED_ROWS}"
    )
    last = "(0,0)"
    while columns:
        with app.transaction(user_id) as tx:
            found = tx.driver().execute(listing, {"last": last, "old": old_ids}).fetchall()
        for places in _batches(found):
            try:
                # A rotation ends with a durable commit, which makes these durable too.
                with app.transaction(user_id, is_durable=False) as tx:
                    progress = _reseal(tx, table, places, old_ids)
            except psycopg.errors.LockNotAvailable:
                progress = Progress(0, len(places))
            yield progress
        if len(found) < LISTED_ROWS:
            return
        last = found[-1][0]


def _batches(rows: list[tuple[str, int]]) -> Iterator[list[str]]:
    for group in batched(rows, BATCH_ROWS):
        places, total = list[str](), 0
        for place, size in group:
            if places and total + size > BATCH_BYTES:
                yield places
                places, total = [], 0
            places.append(place)
            total += size
        yield places


def _reseal(tx: Tx, table: Table, places: list[str], old_ids: list[bytes]) -> Progress:
    connection, columns = tx.driver(), table.binary_columns
    # A trigger would take a new ciphertext for an edit. Turning it off makes the table's other
    # writers wait until this commits, and they never see it off.
    [(has_triggers,)] = connection.execute(_HAS_TRIGGERS, [table.name, columns])
    connection.execute("SET LOCAL lock_timeout = '100ms'; SET LOCAL enable_seqscan = off")
    if has_triggers:
        connection.execute(f"ALTER TABLE {table.name} DISABLE TRIGGER USER")
    rows = connection.execute(
        f"SELECT ctid::text, {', '.join(columns)} FROM {table.name} WHERE ctid = ANY(%s::tid[]) "
        "FOR NO KEY UPDATE SKIP LOCKED",
        [places],
        binary=True,
    ).fetchall()

    def resealed(value: bytes | None) -> bytes | None:
        return tx.app.keyring.resealed(value) if value and value[:KEY_ID_BYTES] in old_ids else None

    fresh = [(place, *map(resealed, values)) for place, *values in rows]
    if changed := [row for row in fresh if any(row[1:])]:
        changes = ", ".join(f"{name} = coalesce(fresh.{name}, t.{name})" for name in columns)
        arrays = [list(column) for column in zip(*changed, strict=True)]
        connection.execute(
            f"UPDATE {table.name} t SET {changes} "
            f"FROM unnest(%s::tid[]{', %b::bytea[]' * len(columns)}) "
            f"AS fresh (_place, {', '.join(columns)}) "
            "WHERE t.ctid = fresh._place AND t.ctid = ANY(%s::tid[])",
            [*arrays, arrays[0]],
        )
    if has_triggers:
        connection.execute(f"ALTER TABLE {table.name} ENABLE TRIGGER USER")
    return Progress(len(changed), len(places) - len(rows))
