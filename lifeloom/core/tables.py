"""What the database says of its own tables, for work that must cover all of them."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from psycopg import Connection

# Row-level security tells Lifeloom's tables from anything else in a shared database.
_TABLES = """
    SELECT c.oid::regclass::text,
           array_agg(quote_ident(attname) ORDER BY attnum),
           array_agg(atttypid::regtype::text ORDER BY attnum)
    FROM pg_class c JOIN pg_attribute ON attrelid = c.oid
    WHERE relkind = 'r' AND relforcerowsecurity AND pg_table_is_visible(c.oid)
    AND pg_has_role(relowner, 'USAGE') AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
    GROUP BY c.oid ORDER BY 1
"""


@dataclass(frozen=True)
class Table:
    name: str  # names are quoted where SQL needs it
    columns: dict[str, str]  # those that can be written, with their types

    @property
    def binary_columns(self) -> list[str]:
        return [name for name, kind in self.columns.items() if kind == "bytea"]


def act_as(connection: Connection[Any], user_id: int) -> None:
    """For the rest of the transaction."""
    connection.execute(f"SET LOCAL lifeloom.user_id = {user_id:d}")


def user_tables(connection: Connection[Any]) -> list[Table]:
    found = connection.execute(_TABLES)
    return [Table(name, dict(zip(columns, kinds, strict=True))) for name, columns, kinds in found]


def existing_rows(connection: Connection[Any], ids: Iterable[UUID]) -> set[UUID]:
    """Those of the ids that the transaction's user has, in whichever table."""
    query = " UNION ".join(
        f"SELECT id FROM {table.name} WHERE id = ANY(%(ids)s)"
        for table in user_tables(connection)
        if table.columns.get("id") == "uuid"
    )
    return {found for (found,) in connection.execute(query, {"ids": list(ids)}, prepare=False)}
