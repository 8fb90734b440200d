"""Payments belong to accounts."""

from lifeloom.core.migrations.tables import create_rows

revision = "0027"
down_revision = "0026"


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
