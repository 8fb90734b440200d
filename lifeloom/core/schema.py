"""Brings a database up to date, and proves that the key belongs to it."""

from pathlib import Path
from typing import Any

import psycopg

from lifeloom.core.app import SYSTEM
from lifeloom.core.database import (
    APP_ROLE,
    IS_PRIVILEGED,
    begin,
    connect,
    connect_as_given,
    open_engine,
    unreachable,
)
from lifeloom.core.errors import SetupError
from lifeloom.core.keyring import Keyring, create_key_file, read_keyring
from lifeloom.core.settings import Settings

_MIGRATION_LOCK = 8421
_MIGRATIONS = Path(__file__).with_name("migrations")
# Each file's name starts with its revision.
REVISIONS = sorted(path.name[:4] for path in _MIGRATIONS.glob("versions/*.py"))


def prepare_database(settings: Settings, url: str) -> Keyring:
    """Check the key, then migrate. A key is made only for a database that has never had one."""
    try:
        with connect_as_given(url) as connection:
            connection.execute("SELECT pg_advisory_lock(%s)", [_MIGRATION_LOCK])
            _install_role_and_extension(connection)
            proof = _key_proof(connection)
            if proof is None:
                _refuse_foreign_files(settings)
                create_key_file(settings.key_file)
            keyring = _matching_keyring(settings, proof)
            _migrate(url)
            if proof is None:
                connection.execute("INSERT INTO instance VALUES (%s)", [keyring.seal(b"lifeloom")])
            return keyring
    except (psycopg.OperationalError, psycopg.ProgrammingError) as error:
        raise unreachable(error) from None


def checked_keyring(settings: Settings, url: str) -> Keyring:
    with connect(url) as connection:
        return _matching_keyring(settings, _key_proof(connection))


def is_current(url: str) -> bool:
    with connect(url) as connection:
        return _revision(connection) == REVISIONS[-1]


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


def _refuse_foreign_files(settings: Settings) -> None:
    if any((settings.home / "files").glob("*")):
        raise SetupError(
            "$home holds uploaded files, but the database is empty. Point LIFELOOM_DATABASE_URL "
            "at the database they belong to, or choose another LIFELOOM_HOME.",
            home=settings.home,
        )


def _only_value(connection: psycopg.Connection[Any], table: str) -> Any:
    """The value in a one-cell table, or None before the first migration."""
    if connection.execute("SELECT to_regclass(%s)", [table]).fetchone() == (None,):
        return None
    row = connection.execute(f"SELECT * FROM {table}").fetchone()
    return row[0] if row else None


def _key_proof(connection: psycopg.Connection[Any]) -> bytes | None:
    proof: bytes | None = _only_value(connection, "instance")
    return proof


def _revision(connection: psycopg.Connection[Any]) -> str | None:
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


def _migrate(url: str) -> None:
    with connect(url) as raw:
        revision = _revision(raw)
    if revision == REVISIONS[-1]:
        return
    if revision and revision not in REVISIONS:
        raise SetupError("This data was written by a newer Lifeloom. Upgrade Lifeloom to open it.")
    # Imported here, so that the long-running processes do not carry it.
    from alembic import command
    from alembic.config import Config

    engine = open_engine(url)
    config = Config()
    config.set_main_option("script_location", str(_MIGRATIONS).replace("%", "%%"))
    with engine.begin() as connection:
        begin(connection, SYSTEM)
        config.attributes["connection"] = connection
        command.upgrade(config, "head")
    engine.dispose()
