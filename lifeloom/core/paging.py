"""Cursor paging, newest first."""

import base64
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Any
from uuid import UUID

from sqlalchemy import literal, tuple_
from sqlmodel import col
from sqlmodel.sql.expression import SelectOfScalar

from lifeloom.core.app import Tx
from lifeloom.core.columns import Row
from lifeloom.core.errors import InvalidError


@dataclass(frozen=True)
class Paging:
    cursor: str | None = None
    limit: int = 50


@dataclass(frozen=True)
class Page[T]:
    items: Sequence[T]
    next_cursor: str | None = None

    def map[U](self, convert: Callable[[T], U]) -> "Page[U]":
        return Page([convert(item) for item in self.items], self.next_cursor)


def bad_cursor() -> InvalidError:
    return InvalidError("That cursor is not valid. Pass `next_cursor` from the previous page.")


def offset_of(paging: Paging) -> int:
    """For ranked results, whose cursor is a count."""
    cursor = paging.cursor or "0"
    if not (cursor.isascii() and cursor.isdigit() and len(cursor) < 9):
        raise bad_cursor()
    return int(cursor)


def slice_of[T](ranked: Sequence[T], paging: Paging) -> Page[T]:
    start = offset_of(paging)
    end = start + paging.limit
    return Page(ranked[start:end], str(end) if end < len(ranked) else None)


def page_of[R: Row](
    tx: Tx, query: SelectOfScalar[R], paging: Paging, by: str = "created_at"
) -> Page[R]:
    """One page of `query`, ordered by the time column `by` and then by id."""
    table: Any = query.column_descriptions[0]["entity"]
    moment, row_id = col(getattr(table, by)), col(table.id)
    if paging.cursor:
        query = query.where(
            tuple_(moment, row_id) < tuple_(*map(literal, read_cursor(paging.cursor)))
        )
    rows = tx.exec(query.order_by(moment.desc(), row_id.desc()).limit(paging.limit + 1)).all()
    if len(rows) <= paging.limit:
        return Page(rows)
    last = rows[paging.limit - 1]
    return Page(rows[: paging.limit], cursor_after(getattr(last, by), last.id))


def cursor_after(moment: datetime, row_id: UUID) -> str:
    return base64.urlsafe_b64encode(f"{moment.isoformat()} {row_id.hex}".encode()).decode()


def read_cursor(cursor: str) -> tuple[datetime, UUID]:
    try:
        moment, row_id = base64.urlsafe_b64decode(cursor).decode().split()
        return datetime.fromisoformat(moment), UUID(row_id)
    except ValueError:
        raise bad_cursor() from None
