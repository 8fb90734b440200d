"""Brings a database up to date, and proves that the key belongs to it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import psycopg
from sqlalchemy import Connection

from lifeloom.core import key_holders
from lifeloom.core.app import SYSTEM
from lifeloom.core.database import (
    APP_ROLE,
    IS_PRIVILEGED,
    Lock,
    begin,
    connect,
    connect_as_given,
    open_engine,
    unreachable,
)
from lifeloom.core.errors import SetupError
from lifeloom.core.keyring import Keyring, create_key_file, read_keyring
from lifeloom.core.settings import Settings
from lifeloom.core.storage_check import refuse_foreign_files, settle_storage

_MIGRATIONS = Path(__file__).with_name("migrations")
# Each file's name starts with its revision.
REVISIONS = sorted(path.name[:4] for path in _MIGRATIONS.glob("versions/*.py"))


def prepare_database(settings: Settings, url: str) -> Keyring:
    """Check the key, then migrate. A key is made only for a database that has never had one."""
    with preparing(url) as connection:
        proof = _only_value(connection, "instance")
        if proof is None:
            refuse_foreign_files(settings)
            create_key_file(settings.key_file)
        keyring = _matching_keyring(settings, proof)
        key_holders.register(settings)
        _migrate(url, settings, keyring)
        if proof is None:
            connection.execute("INSERT INTO instance VALUES (%s)", [keyring.seal(b"lifeloom")])
        settle_storage(settings, connection)
        return keyring


@contextmanager
def preparing(url: str) -> Iterator[psycopg.Connection[Any]]:
    """Keeps other processes from starting on this database meanwhile."""
    try:
        with connect_as_given(url) as connection:
            connection.execute(f"SELECT pg_advisory_lock({Lock.MIGRATION:d})")
            _install_role_and_extension(connection)
            yield connection
    except (psycopg.OperationalError, psycopg.ProgrammingError) as error:
        raise unreachable(error) from None


def checked_keyring(settings: Settings, url: str) -> Keyring:
    with connect(url) as connection:
        return _matching_keyring(settings, _only_value(connection, "instance"))


def is_current(url: str) -> bool:
    with connect(url) as connection:
        return revision_of(connection) == REVISIONS[-1]


def _install_role_and_extension(connection: psycopg.Connection[Any]) -> None:
    try:
        connection.execute("CREATE EXTENSION IF NOT EXISTS vector")
    except psycopg.Error as error:
        raise SetupError(
            "pgvector cannot be enabled: $reason. Install pgvector 0.8 or newer and run "
            "`CREATE EXTENSION vector` as a superuser.",
            reason=error.diag.message_primary,
        ) from None
    if connection.execute(IS_PRIVILEGED).fetchone() == (True,):
        if not connection.execute("SELECT 1 FROM pg_roles WHERE rolname = %s", [APP_ROLE]).rowcount:
            connection.execute(f"CREATE ROLE {APP_ROLE} ROLE CURRENT_USER")
        connection.execute(f"GRANT USAGE, CREATE ON SCHEMA public TO {APP_ROLE}")


def _only_value(connection: psycopg.Connection[Any], table: str) -> Any:
    """The value in a one-cell table, or None before the first migration."""
    if connection.execute("SELECT to_regclass(%s)", [table]).fetchone() == (None,):
        return None
    row = connection.execute(f"SELECT * FROM {table}").fetchone()
    return row[0] if row else None


def revision_of(connection: psycopg.Connection[Any]) -> str | None:
    revision: str | None = _only_value(connection, "alembic_version")
    return revision


def _matching_keyring(settings: Settings, proof: bytes | None) -> Keyring:
    keyring = read_keyring(settings.key_file)
    try:
        if proof is not None:
            keyring.open(proof)
    except SetupError:
        raise SetupError(
            "The key in $path is not the one that encrypted this data. Put the original key file "
            "back, or set LIFELOOM_KEY_FILE to where it is.",
            path=settings.key_file,
        ) from None
    return keyring


def refuse_newer(revision: str) -> None:
    if revision < REVISIONS[0]:
        raise SetupError("This data is from before release 0.1.0. Open it once with that release.")
    if revision not in REVISIONS:
        raise SetupError("This data was written by a newer Lifeloom. Upgrade Lifeloom to open it.")


def upgrade(
    connection: Connection, settings: Settings, keyring: Keyring, revision: str = "head"
) -> None:
    """Migrate within the connection's transaction."""
    # Imported here, so that the long-running processes do not carry it.
    from alembic import command
    from alembic.config import Config

    config = Config()
    config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
    config.attributes.update(connection=connection, settings=settings, keyring=keyring)
    command.upgrade(config, revision)


@contextmanager
def changing_schema(url: str) -> Iterator[Connection]:
    """One transaction, as the role that owns the tables."""
    engine = open_engine(url)
    try:
        with engine.begin() as connection:
            begin(connection, SYSTEM)
            yield connection
    finally:
        engine.dispose()


def _migrate(url: str, settings: Settings, keyring: Keyring) -> None:
    with connect(url) as raw:
        revision = revision_of(raw)
    if revision:
        refuse_newer(revision)
    if revision != REVISIONS[-1]:
        with changing_schema(url) as connection:
            upgrade(connection, settings, keyring)
