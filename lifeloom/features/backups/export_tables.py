"""A user's rows as JSON and CSV, for every table that has a model, without credentials."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from datetime import date, datetime
from itertools import batched
from typing import Any

from pydantic import BaseModel
from pydantic_core import to_json
from sqlalchemy import Column, LargeBinary, Table, select
from sqlmodel import SQLModel

from lifeloom.core import clock
from lifeloom.core.accounts import preferences
from lifeloom.core.accounts.users import zone_of
from lifeloom.core.app import Tx
from lifeloom.core.zip_stream import Entry

type Record = dict[str, Any]

_SECRET = re.compile(
    r"(^|_)(password|passphrase|secret|token$|credentials?|config|cursor|headers|api_key)($|_)"
)
_KEYED = re.compile(r"(^|_)label$")
_LEFT_OUT = {"mcp_servers.target", "receivers.address"}  # an address often holds a token
# Lifeloom's own bookkeeping. `preferences` is written by `settings_of`.
_INTERNAL = {
    "failures",
    "health_day_parts",
    "health_series",
    "incoming",
    "link_codes",
    "marks",
    "model_states",
    "outbox",
    "outgoing",
    "preferences",
    "reasoning_runs",
    "source_items",
    "storage_use",
}
_NUMBER = re.compile(r"[+-]?[0-9]+(\.[0-9]+)?")
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_FETCHED = 200


def table_files(tx: Tx) -> Iterator[Entry]:
    for name, columns in exported_columns().items():
        if tx.connection().execute(select(columns[0]).limit(1)).first():
            yield f"json/{name}.json", as_json(records(tx, columns))
            yield f"csv/{name}.csv", as_csv(_names(columns), records(tx, columns))
    yield "json/settings.json", [to_json(settings_of(tx), indent=2)]


def _descendants[T](base: type[T]) -> Iterator[type[T]]:
    for child in base.__subclasses__():
        yield child
        yield from _descendants(child)


def _is_secret(model: type[BaseModel], name: str) -> bool:
    field = model.model_fields.get(name)
    return bool(_SECRET.search(name)) or (field is not None and not field.repr)


def exported_columns() -> dict[str, list[Column[Any]]]:
    """By table. Keyed hashes are left out too: they mean nothing without the key."""
    found = {}
    for model in _descendants(SQLModel):
        table = getattr(model, "__table__", None)
        if isinstance(table, Table) and table.name not in _INTERNAL:
            found[table.name] = [
                column
                for column in table.columns
                if not (
                    column.name == "user_id"
                    or f"{table.name}.{column.name}" in _LEFT_OUT
                    or isinstance(column.type, LargeBinary)
                    or _KEYED.search(column.name)
                    or _is_secret(model, column.name)
                )
            ]
    return dict(sorted(found.items()))


def _parts(column: Column[Any]) -> tuple[str, ...]:
    """A column that seals several fields together names them, and is exported as those."""
    return getattr(column.type, "parts", ())


def _names(columns: list[Column[Any]]) -> list[str]:
    """In the order of a record's fields."""
    plain = [each.name for each in columns if not _parts(each)]
    return list(dict.fromkeys([*plain, *(name for each in columns for name in _parts(each))]))


def records(tx: Tx, columns: list[Column[Any]]) -> Iterator[Record]:
    """Times are in the user's zone."""
    zone, names = zone_of(tx), [column.name for column in columns]
    packed = {each.name: parts for each in columns if (parts := _parts(each))}
    query = select(*columns).order_by(*columns[0].table.primary_key)
    for row in tx.connection().execute(query.execution_options(yield_per=_FETCHED)):
        values = (
            clock.aware(each, zone).astimezone(zone) if isinstance(each, datetime) else each
            for each in row
        )
        record = dict(zip(names, values, strict=True))
        for name, parts in packed.items():
            whole = record.pop(name)
            record |= {part: getattr(whole, part) for part in parts}
        yield record


def settings_of(tx: Tx) -> Record:
    def public(value: object) -> object:
        if isinstance(value, BaseModel):
            return {name: public(each) for name, each in value if not _is_secret(type(value), name)}
        if isinstance(value, dict):
            return {name: public(each) for name, each in value.items()}
        return [public(each) for each in value] if isinstance(value, list) else value

    groups = (kind for kind in _descendants(preferences.Preferences) if hasattr(kind, "group"))
    return {kind.group: public(preferences.saved(tx, kind)) for kind in groups}


def as_json(rows: Iterable[Record]) -> Iterator[bytes]:
    """An array, with one row on each line."""
    yield b"["
    for number, group in enumerate(batched(rows, _FETCHED)):
        yield (b",\n" if number else b"\n") + b",\n".join(map(_json, group))
    yield b"\n]\n"


def as_csv(names: list[str], rows: Iterable[Record]) -> Iterator[bytes]:
    # Without the byte order mark, Excel garbles Chinese.
    yield f"\ufeff{','.join(names)}\r\n".encode()
    for group in batched(rows, _FETCHED):
        text = io.StringIO()
        csv.writer(text).writerows(map(cell, row.values()) for row in group)
        yield text.getvalue().encode()


def cell(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    if isinstance(value, str):
        return f"'{value}" if _FORMULA.match(value) and not _NUMBER.fullmatch(value) else value
    if isinstance(value, date):
        return value.isoformat()
    return _json(value).decode() if isinstance(value, dict | list) else value


def _json(value: object) -> bytes:
    return to_json(value, inf_nan_mode="null")
