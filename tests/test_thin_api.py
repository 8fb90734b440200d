"""The API hands its transaction to features and services, and touches no row itself."""

import ast
from pathlib import Path

import pytest
from sqlmodel import SQLModel

import api.server
import api.v1
from api.routing import routers_in

API = Path(api.server.__file__).parent
routers_in(api.v1)  # defines the tables
COLUMNS = {column.name for table in SQLModel.metadata.tables.values() for column in table.columns}
QUERY_HELPERS = {"by_id", "has_any", "page_of", "sqlmodel_update"}


def database_uses(source):
    nodes = list(ast.walk(ast.parse(source)))
    transactions = {"tx", "system"} | {
        ast.unparse(node.optional_vars)
        for node in nodes
        if isinstance(node, ast.withitem)
        and node.optional_vars
        and ".transaction(" in ast.unparse(node.context_expr)
    }
    for node in nodes:
        match node:
            case ast.Name(id=name) | ast.Attribute(attr=name) if name in QUERY_HELPERS:
                yield node.lineno
            case ast.Attribute(ast.Name(id=owner), name) if owner in transactions:
                if name not in ("app", "user_id"):
                    yield node.lineno
            case ast.Attribute(owner, name, ast.Store()) if name in COLUMNS:
                if ast.unparse(owner) != "self":
                    yield node.lineno


def test_no_route_queries_or_changes_a_row():
    uses = {
        str(path.relative_to(API)): list(database_uses(path.read_text()))
        for path in API.rglob("*.py")
    }
    assert {name: lines for name, lines in uses.items() if lines} == {}


@pytest.mark.parametrize(
    "source",
    [
        "tx.need(Note, note_id)",
        "with app.transaction(1) as other: other.get(Note, note_id)",
        "page_of(tx, query, paging)",
        "note.title = body.title",
        "note.sqlmodel_update(body)",
    ],
)
def test_each_way_to_the_database_is_noticed(source):
    assert list(database_uses(source)) == [1]
