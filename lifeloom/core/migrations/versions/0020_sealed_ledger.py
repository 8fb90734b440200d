"""The ledger's figures are sealed, and each payment keeps the day on which it was paid.

The tables are written anew: a dropped column's values would stay in the old files.
"""

import json
from collections.abc import Iterator
from datetime import datetime
from typing import Any
from uuid import UUID

from alembic import op

from lifeloom.core.migrations.rewriting import StoredUser, each_user
from lifeloom.core.migrations.tables import create_rows

revision = "0020"
down_revision = "0019"

_TABLES = ("ledger_entries", "ledger_evidence", "ledger_rules", "ledger_budgets")
_PADDING = 64
_BATCH = 2000

type Row = dict[str, Any]


def upgrade() -> None:
    for table in _TABLES:
        op.execute(f"ALTER TABLE {table} RENAME TO old_{table}")
        op.execute(f"ALTER INDEX {table}_pkey RENAME TO old_{table}_pkey")
    _create_tables()
    for user in each_user():
        for entries in _batches(user, "ledger_entries"):
            _copy_entries(user, entries)
        for table, names in (
            ("rules", ["category"]),
            ("budgets", ["category", "currency", "amount"]),
        ):
            for rows in _batches(user, f"ledger_{table}"):
                sealed = [row | {name: _sealed(user, row[name]) for name in names} for row in rows]
                _insert(user, f"ledger_{table}", sealed)
        user.connection.execute(
            "UPDATE ledger_entries refund SET counts_on = purchase.day "
            "FROM ledger_entries purchase WHERE purchase.id = refund.refund_of"
        )
        user.connection.execute(
            "UPDATE events SET occurred_local = timezone(%s, occurred_at) WHERE kind = 'statement'",
            [user.zone.key],
        )
        user.connection.execute("SELECT ledger_watch_later(user_id) FROM ledger_months LIMIT 1")
    op.execute(f"DROP TABLE {', '.join(f'old_{table}' for table in _TABLES)}")
    op.execute(
        """
        CREATE INDEX ON ledger_entries (user_id, day, occurred_at, id);
        CREATE INDEX ON ledger_entries (user_id, counts_on);
        CREATE INDEX ON ledger_entries (user_id, merchant_label, day);
        CREATE INDEX ON ledger_entries (user_id, day) WHERE kind = 'refund';
        CREATE INDEX ON ledger_entries (refund_of) WHERE refund_of IS NOT NULL;
        CREATE INDEX ON ledger_entries (twin_id) WHERE twin_id IS NOT NULL;
        CREATE INDEX ON ledger_evidence (entry_id);
        CREATE INDEX ON ledger_evidence (event_id);
        CREATE INDEX ON ledger_evidence (identity);
        CREATE INDEX ON ledger_evidence (user_id, day);
        CREATE INDEX ON ledger_evidence (user_id, day) WHERE channel IN ('text', 'notification')
        """
    )


def _create_tables() -> None:
    create_rows(
        "ledger_entries",
        """
        state text NOT NULL,
        day date NOT NULL,
        counts_on date NOT NULL,
        occurred_at timestamptz NOT NULL,
        kind text NOT NULL,
        has_category boolean NOT NULL,
        merchant_label bigint,
        figures bytea NOT NULL,
        edits bytea,
        refund_of uuid,
        twin_id uuid
        """,
    )
    create_rows(
        "ledger_evidence",
        """
        entry_id uuid NOT NULL REFERENCES ledger_entries ON DELETE CASCADE,
        event_id uuid REFERENCES events ON DELETE CASCADE,
        channel text NOT NULL,
        identity bigint NOT NULL,
        day date NOT NULL,
        sighting bytea NOT NULL,
        verdict text,
        bond uuid,
        apart uuid[]
        """,
    )
    create_rows(
        "ledger_rules",
        """
        merchant_label bigint NOT NULL,
        category bytea NOT NULL,
        by_user boolean NOT NULL,
        UNIQUE (user_id, merchant_label)
        """,
    )
    create_rows(
        "ledger_budgets", "category bytea NOT NULL, currency bytea NOT NULL, amount bytea NOT NULL"
    )
    create_rows(
        "ledger_months",
        """
        month date NOT NULL,
        by_account bytea,
        by_day bytea,
        by_merchant bytea,
        UNIQUE (user_id, month)
        """,
    )
    op.execute(
        """
        CREATE FUNCTION ledger_watch_later(whose integer) RETURNS void LANGUAGE sql AS $$
            SELECT enqueue(whose, 'watch_money', ARRAY[lpad(to_hex(whose), 32, '0')::uuid],
                           (SELECT min(created_at) FROM ledger_months))
        $$;

        -- Each month in which an entry counts has a row. A change clears its subtotals.
        CREATE FUNCTION ledger_clear_months() RETURNS trigger LANGUAGE plpgsql AS $$
        BEGIN
            IF TG_OP <> 'INSERT' THEN
                UPDATE ledger_months SET by_account = NULL, by_day = NULL, by_merchant = NULL
                WHERE (user_id, month) IN (
                    SELECT user_id, date_trunc('month', counts_on::timestamp)::date FROM gone);
            END IF;
            IF TG_OP = 'DELETE' THEN
                PERFORM ledger_watch_later(user_id) FROM ledger_months
                WHERE user_id IN (SELECT user_id FROM gone) LIMIT 1;
            ELSE
                INSERT INTO ledger_months (id, user_id, created_at, month)
                SELECT gen_random_uuid(), user_id, min(created_at),
                       date_trunc('month', counts_on::timestamp)::date
                FROM written WHERE user_id IN (SELECT id FROM users) GROUP BY 2, 4
                ON CONFLICT (user_id, month) DO UPDATE
                SET by_account = NULL, by_day = NULL, by_merchant = NULL;
            END IF;
            RETURN NULL;
        END $$;
        CREATE TRIGGER clear_on_insert AFTER INSERT ON ledger_entries
        REFERENCING NEW TABLE AS written FOR EACH STATEMENT EXECUTE FUNCTION ledger_clear_months();
        CREATE TRIGGER clear_on_update AFTER UPDATE ON ledger_entries
        REFERENCING OLD TABLE AS gone NEW TABLE AS written
        FOR EACH STATEMENT EXECUTE FUNCTION ledger_clear_months();
        CREATE TRIGGER clear_on_delete AFTER DELETE ON ledger_entries
        REFERENCING OLD TABLE AS gone FOR EACH STATEMENT EXECUTE FUNCTION ledger_clear_months();

        CREATE TRIGGER follow_evidence AFTER DELETE ON ledger_evidence
        REFERENCING OLD TABLE AS gone FOR EACH STATEMENT EXECUTE FUNCTION ledger_follow_evidence();
        CREATE TRIGGER forget_entries AFTER DELETE ON ledger_entries
        REFERENCING OLD TABLE AS gone FOR EACH STATEMENT EXECUTE FUNCTION ledger_forget_entries()
        """
    )


def _selected(user: StoredUser, query: str, *values: object) -> list[Row]:
    cursor = user.connection.execute(query, values)
    names = [column.name for column in cursor.description or ()]
    return [dict(zip(names, row, strict=True)) for row in cursor]


def _batches(user: StoredUser, table: str) -> Iterator[list[Row]]:
    query, last = f"SELECT * FROM old_{table} WHERE id > %s ORDER BY id LIMIT {_BATCH}", UUID(int=0)
    while rows := _selected(user, query, last):
        yield rows
        last = rows[-1]["id"]


def _insert(user: StoredUser, table: str, rows: list[Row]) -> None:
    """In one statement, which leaves out the fields that the table no longer has."""

    def written(value: object) -> str:
        return f"\\x{value.hex()}" if isinstance(value, bytes) else str(value)

    user.connection.execute(
        f"INSERT INTO {table} SELECT * FROM json_populate_recordset(NULL::{table}, %s)",
        [json.dumps(rows, default=written)],
    )


def _sealed(user: StoredUser, value: Any) -> bytes:
    text = json.dumps(value, ensure_ascii=False, separators=(",", ":"), default=str).encode()
    return user.keyring.seal(text + b" " * (-len(text) % _PADDING))


def _copy_entries(user: StoredUser, entries: list[Row]) -> None:
    query = "SELECT * FROM old_ledger_evidence WHERE entry_id = ANY(%s) ORDER BY id"
    evidence = _selected(user, query, [entry["id"] for entry in entries])
    clocks, orders = dict[tuple[UUID, float], datetime](), dict[UUID, str]()
    for row in evidence:
        sighting = user.open_json(row["sighting"])
        moment, timing, order = datetime.fromisoformat(sighting[1]), sighting[5], sighting[11]
        # A sighting has the offset that it was read with, but these may have a mere UTC.
        is_given = row["channel"] in ("manual", "statement", "screenshot")
        if is_given and timing in ("exact", "near") and not moment.utcoffset():
            moment = moment.astimezone(user.zone)
            sighting[1] = moment.isoformat()
        row |= {"day": moment.date(), "sighting": user.seal_json(sighting)}
        clocks.setdefault((row["entry_id"], moment.timestamp()), moment)
        orders[row["entry_id"]] = orders.get(row["entry_id"]) or order
    for entry in entries:
        instant = entry["occurred_at"]
        moment = clocks.get((entry["id"], instant.timestamp())) or instant.astimezone(user.zone)
        edits = user.open_json(entry["edits"]) if entry["edits"] else {}
        if "occurred_at" in edits:
            edited = datetime.fromisoformat(edits["occurred_at"])
            moment = edited if edited.utcoffset() else edited.astimezone(user.zone)
            edits["occurred_at"] = moment.isoformat()
        figures = [
            entry["amount"],
            moment.isoformat(),
            *(entry[name] for name in ("has_time", "currency", "kind", "direction", "category")),
            *(user.open_text(entry[name]) for name in ("merchant", "note", "account")),
            entry["account_label"],
            orders.get(entry["id"], ""),
        ]
        entry |= {
            "day": moment.date(),
            "counts_on": moment.date(),
            "has_category": entry["category"] is not None,
            "figures": _sealed(user, figures),
            "edits": _sealed(user, edits) if edits else None,
        }
    _insert(user, "ledger_entries", entries)
    _insert(user, "ledger_evidence", evidence)
