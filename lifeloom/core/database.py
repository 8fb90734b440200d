"""Connections to PostgreSQL, none of which can bypass row-level security."""

import asyncio
import select
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from enum import IntEnum
from typing import Any, cast

import psycopg
from pgvector.psycopg import register_vector
from sqlalchemy import Connection, Engine, QueuePool, create_engine, event, exc

from lifeloom.core.errors import SetupError

APP_ROLE = "lifeloom_app"
IS_PRIVILEGED = "SELECT rolsuper OR rolbypassrls FROM pg_roles WHERE rolname = current_user"
CHANNEL = "lifeloom"
KEPT_CONNECTIONS = 4
SHRINK_SECONDS = 60
# What SQLAlchemy and the driver raise when the database is down.
DOWN_ERRORS = (exc.OperationalError, psycopg.OperationalError)


class Lock(IntEnum):
    """Advisory locks of the whole instance."""

    MIGRATION = 8421
    BACKUP = 8422
    SCHEDULED_BACKUP = 8423
    ROTATION = 8424
    FILE = 8425
    RESTORE = 8426


def libpq_url(url: str) -> str:
    """Accept SQLAlchemy's spelling too."""
    return url.replace("postgresql+psycopg:", "postgresql:", 1)


def connect_as_given(url: str) -> psycopg.Connection[Any]:
    """An autocommit connection with whatever rights the URL grants."""
    return psycopg.connect(libpq_url(url), autocommit=True, connect_timeout=10)


def connect(url: str) -> psycopg.Connection[Any]:
    """An autocommit connection. A superuser steps down to the application's role."""
    connection = connect_as_given(url)
    if connection.execute(IS_PRIVILEGED).fetchone() == (True,):
        connection.execute(f"SET ROLE {APP_ROLE}")
    connection.execute("SET TIME ZONE 'UTC'; SET jit = off")
    return connection


def open_engine(url: str) -> Engine:
    """Its connections open no transaction by themselves: see `begin`."""
    engine = create_engine(
        "postgresql+psycopg://",
        creator=lambda: _with_vectors(connect(url)),
        pool_size=32,  # opening one costs more than dozens of queries
        max_overflow=40,  # a worker's 24 activities may each hold three
        pool_use_lifo=True,
        hide_parameters=True,
    )
    event.listen(engine, "checkout", _refuse_closed)
    return engine


async def keep_pool_small(engine: Engine) -> None:
    """Close the connections that a burst has left behind. Each holds memory in the server."""
    while True:
        await asyncio.sleep(SHRINK_SECONDS)
        pool = cast(QueuePool, engine.pool)
        if pool.checkedin() > KEPT_CONNECTIONS and not pool.checkedout():
            await asyncio.to_thread(engine.dispose)


def begin(connection: Connection, user_id: int, *, is_durable: bool = True) -> None:
    """Open a transaction as a user, in one round trip."""
    hurry = "" if is_durable else "; SET LOCAL synchronous_commit = off"
    connection.exec_driver_sql(f"BEGIN; SET LOCAL lifeloom.user_id = {user_id:d}{hurry}")


@contextmanager
def unless_backing_up(engine: Engine) -> Iterator[bool]:
    """False while a backup runs. If true, none starts before the block ends."""
    with engine.begin() as connection:
        connection.exec_driver_sql("BEGIN")
        attempt = f"SELECT pg_try_advisory_xact_lock_shared({Lock.BACKUP:d})"
        yield connection.exec_driver_sql(attempt).scalar_one()


@contextmanager
def alone(url: str, lock: Lock) -> Iterator[psycopg.Connection[Any]]:
    """A connection of its own that has waited for a lock, and holds it outside any transaction."""
    with connect(url) as connection:
        connection.execute(f"SELECT pg_advisory_lock({lock:d})")
        yield connection


def _with_vectors(connection: psycopg.Connection[Any]) -> psycopg.Connection[Any]:
    with suppress(psycopg.ProgrammingError):  # A database never started on lacks the extension.
        register_vector(connection)
    return connection


def _refuse_closed(connection: psycopg.Connection[Any], *_: object) -> None:
    """An idle connection has something to read only if the server has ended it."""
    socket = select.poll()
    socket.register(connection.fileno(), select.POLLIN)
    if socket.poll(0):
        raise exc.InvalidatePoolError


def unreachable(error: Exception) -> SetupError:
    return SetupError(
        "PostgreSQL cannot be reached: $reason. Start it with `lifeloom up`, or correct "
        "LIFELOOM_DATABASE_URL.",
        reason=str(error).strip().splitlines()[0],
    )
