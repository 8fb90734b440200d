"""A user's own categories, and a budget's amount for each month."""

import json

from alembic import op

from lifeloom.core.migrations.rewriting import each_user
from lifeloom.core.migrations.tables import create_rows

revision = "0029"
down_revision = "0028"


def upgrade() -> None:
    create_rows("ledger_categories", "name bytea NOT NULL, successor bytea NOT NULL")
    op.execute("ALTER TABLE ledger_budgets RENAME amount TO amounts")
    for user in each_user():
        run = user.connection.execute
        for budget_id, sealed in run("SELECT id, amounts FROM ledger_budgets").fetchall():
            always = user.seal_text(json.dumps({"1970-01": user.open_json(sealed)}).ljust(64))
            run("UPDATE ledger_budgets SET amounts = %s WHERE id = %s", [always, budget_id])
