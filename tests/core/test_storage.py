import asyncio
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, suppress

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from hypothesis import given
from hypothesis import strategies as st
from psycopg.conninfo import make_conninfo
from sqlalchemy.exc import ProgrammingError
from sqlmodel import SQLModel

import api.server  # noqa: F401 - defines every table
from api.hub import MISSED, Hub
from lifeloom.core import database
from lifeloom.core.app import SYSTEM
from lifeloom.core.errors import SetupError
from lifeloom.core.keyring import Keyring
from lifeloom.core.schema import is_current
from lifeloom.services.todos.models import Todo

KEYRING = Keyring({1: bytes(32)}, bytes(32))


def test_every_table_forces_row_level_security_on_a_role_that_cannot_bypass_it(instance, app):
    for each in (instance.app, app):  # the second was given a superuser's address
        with each.transaction(SYSTEM) as tx:
            assert (
                tx.sql(
                    "SELECT rolsuper OR rolbypassrls FROM pg_roles WHERE rolname = current_user"
                ).scalar()
                is False
            )
            open_tables = tx.sql(
                "SELECT relname FROM pg_class WHERE relnamespace = 'public'::regnamespace "
                "AND relkind IN ('r', 'p') AND NOT (relrowsecurity AND relforcerowsecurity)"
            )
            assert set(open_tables.scalars()) == {"alembic_version", "instance"}


def test_the_last_migration_is_named_after_its_revision(app):
    assert is_current(app.database_url)


def test_rows_are_invisible_and_unwritable_to_others(account, app):
    with account.transaction() as tx:
        tx.add(Todo(user_id=account.user_id, title="mine"))
    with app.transaction(SYSTEM) as tx:
        assert tx.sql("SELECT count(*) FROM todos").scalar() == 0
    with app.engine.connect() as nobody:
        assert nobody.exec_driver_sql("SELECT count(*) FROM todos").scalar() == 0
    with pytest.raises(ProgrammingError, match="row-level security"), app.transaction(SYSTEM) as tx:
        tx.add(Todo(user_id=account.user_id, title="planted"))


@pytest.mark.filterwarnings("ignore:Did not recognize type")
def test_the_models_have_the_columns_that_the_migrations_made(app):
    with app.engine.connect() as connection:
        context = MigrationContext.configure(connection, opts={"compare_type": False})
        changes = [
            c[0] if isinstance(c, list) else c for c in compare_metadata(context, SQLModel.metadata)
        ]
    assert [change for change in changes if change[0] in ("add_table", "add_column")] == []


@given(st.binary(), st.data())
def test_a_sealed_value_opens_only_unchanged(plain, data):
    sealed = KEYRING.seal(plain)
    assert KEYRING.open(sealed) == plain and sealed != KEYRING.seal(plain)
    damaged = bytearray(sealed)
    damaged[data.draw(st.integers(0, len(sealed) - 1))] ^= 1
    with pytest.raises(SetupError):
        KEYRING.open(bytes(damaged))


def test_a_value_names_its_key_so_older_ones_still_open():
    newer = Keyring({1: bytes(32), 2: b"2" * 32}, bytes(32))
    assert newer.open(KEYRING.seal(b"old")) == b"old" and newer.seal(b"new")[:2] == b"\0\2"


def test_posted_events_are_idempotent_and_page_in_order(person):
    person.ok("PATCH", "/me", json={"timezone": "Asia/Shanghai"})
    events = [
        {
            "source": "s",
            "external_id": n,
            "kind": "Message",
            "text": f"note\0 {n}",
            "occurred_at": "2026-01-01T08:00",
        }
        for n in range(5)
    ]
    ids = person.write("/events", events=events)["ids"]
    events[0]["text"] = "rhubarb"
    assert person.write("/events", events=[*events, events[0]])["ids"] == [*ids, ids[0]]
    first = person.read("/events", limit=3, kind="message", source="s")
    listed = first["items"] + person.items("/events", cursor=first["next_cursor"])
    assert sorted(event["id"] for event in listed) == sorted(ids)
    assert listed[0]["occurred_at"] == "2026-01-01T00:00:00Z"
    assert person.search("rhubarb")[0]["event_id"] == ids[0]
    assert person.post("/events", json={"events": events * 201}).status_code == 422


def test_connections_left_by_a_burst_are_closed(app, monkeypatch):
    monkeypatch.setattr(database, "SHRINK_SECONDS", 0.01)
    engine = database.open_engine(app.database_url)

    def kept_after(burst):
        with ExitStack() as stack:
            for _ in range(burst):
                stack.enter_context(engine.connect())
        with suppress(TimeoutError):
            asyncio.run(asyncio.wait_for(database.keep_pool_small(engine), 0.1))
        return engine.pool.checkedin()

    assert [kept_after(2), kept_after(database.KEPT_CONNECTIONS + 1)] == [2, 0]


def test_a_database_without_the_vector_extension_can_be_opened(app):
    engine = database.open_engine(make_conninfo(app.database_url, dbname="postgres"))
    with engine.connect() as connection:
        assert connection.exec_driver_sql("SELECT to_regtype('halfvec')").scalar() is None
    engine.dispose()


def test_listeners_are_told_when_news_may_have_been_missed(app):
    async def listen():
        hub, topics = Hub(), asyncio.Queue()
        hub.listen(7, topics.put_nowait)
        running = asyncio.create_task(hub.run(app.database_url))
        try:
            return await asyncio.wait_for(topics.get(), 60)
        finally:
            running.cancel()

    with ThreadPoolExecutor(1) as pool:  # Playwright may hold this thread's event loop
        assert pool.submit(asyncio.run, listen()).result() == MISSED
