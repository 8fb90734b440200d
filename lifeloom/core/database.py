"""Connections to PostgreSQL, none of which can bypass row-level security."""

from typing import Any

import psycopg
from sqlalchemy import Engine, create_engine

from lifeloom.core.errors import SetupError

APP_ROLE = "lifeloom_app"
IS_PRIVILEGED = "SELECT rolsuper OR rolbypassrls FROM pg_roles WHERE rolname = current_user"
CHANNEL = "lifeloom"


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
    def transactional() -> psycopg.Connection[Any]:
        connection = connect(url)
        connection.autocommit = False
        return connection

    return create_engine(
        "postgresql+psycopg://",
        creator=transactional,
        pool_size=8,
        max_overflow=24,
        pool_use_lifo=True,
        pool_pre_ping=True,
        hide_parameters=True,
    )


def unreachable(error: Exception) -> SetupError:
    return SetupError(
        "PostgreSQL cannot be reached: $reason. Start it with `lifeloom up`, or correct "
        "LIFELOOM_DATABASE_URL.",
        reason=str(error).strip().splitlines()[0],
    )
