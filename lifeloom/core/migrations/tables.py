"""How migrations create tables, so that none lacks its user and its policy."""

from alembic import op

# The subquery is evaluated once for a statement, not once for a row.
CURRENT_USER = "(SELECT nullif(current_setting('lifeloom.user_id', true), '')::integer)"
# The columns of `Row`.
ROW = """
    id uuid PRIMARY KEY,
    user_id integer NOT NULL REFERENCES users ON DELETE CASCADE,
    created_at timestamptz NOT NULL
"""


def protect(table: str, column: str = "user_id", *, system_sees_all: bool = False) -> None:
    rule = f"{column} = {CURRENT_USER}" + (f" OR {CURRENT_USER} = 0" if system_sees_all else "")
    op.execute(f"ALTER TABLE {table} ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY")
    op.execute(f"CREATE POLICY own_rows ON {table} USING ({rule})")


def create_rows(table: str, columns: str, *, system_sees_all: bool = False) -> None:
    """Create a table for a subclass of `Row`."""
    op.execute(f"CREATE TABLE {table} ({ROW}, {columns})")
    protect(table, system_sees_all=system_sees_all)
