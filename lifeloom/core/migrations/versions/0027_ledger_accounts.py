"""Payments belong to accounts, which remember the answers about their layouts.

A task opens the accounts of the books that exist.
"""

from alembic import op

from lifeloom.core.migrations.rewriting import StoredUser, each_user
from lifeloom.core.migrations.tables import create_rows

revision = "0027"
down_revision = "0026"

_IMPORTS = """
    SELECT i.id, i.layout, i.outcome, l.answer
    FROM ledger_imports i LEFT JOIN ledger_layouts l ON l.label = i.layout
"""
_OPEN_ACCOUNTS = """
    SELECT enqueue(user_id, 'open_accounts', ARRAY[lpad(to_hex(user_id), 32, '0')::uuid], now())
    FROM ledger_entries LIMIT 1
"""


def upgrade() -> None:
    create_rows(
        "ledger_accounts",
        """
        name bytea NOT NULL,
        type bytea NOT NULL,
        currency bytea NOT NULL,
        aliases bytea NOT NULL,
        readings bytea NOT NULL,
        balances bytea NOT NULL,
        is_kept boolean NOT NULL
        """,
    )
    for user in each_user():
        _keep_answers(user)
        user.connection.execute(_OPEN_ACCOUNTS)
    op.execute("DROP TABLE ledger_layouts; ALTER TABLE ledger_imports DROP layout")


def _keep_answers(user: StoredUser) -> None:
    for import_id, layout, sealed, answer in user.connection.execute(_IMPORTS).fetchall():
        outcome, said = user.open_json(sealed), user.open_json(answer) if answer else {}
        own, question = outcome.pop("own", {}), outcome.pop("question", None)
        reading = {name: said[name] for name in ("date_order", "positive") if name in said}
        told = {"is_confirmed": True} if own.get("skip_unreadable") else {}
        outcome |= {"layout": str(layout or ""), "reading": reading, "is_mine": own.get("is_mine")}
        outcome["told"] = {"*": told | (reading if question else {})}
        if question:
            outcome["doubts"] = {"*": ["rows" if question == "skip_unreadable" else question]}
        user.connection.execute(
            "UPDATE ledger_imports SET outcome = %s WHERE id = %s",
            [user.seal_json(outcome), import_id],
        )
