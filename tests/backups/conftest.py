"""Instances without processes: each has a database of its own on the shared server."""

import io
import subprocess
import uuid

import pytest

from infra.parts import resume_after_restore
from infra.programs import POSTGRES
from lifeloom.core import clock, schema
from lifeloom.core.accounts.users import add_user, owner_id
from lifeloom.core.app import SYSTEM, App
from lifeloom.core.database import connect_as_given
from lifeloom.core.keyring import Keyring
from lifeloom.core.settings import Settings
from lifeloom.services.events.models import Upload
from lifeloom.services.intake.originals import write_original
from lifeloom.services.intake.uploads import accept
from tests.conftest import Account
from tests.harness.instance import FAKES

PASSPHRASE = "a long 口令 here"


class Machines:
    def __init__(self, instance, folder):
        self._instance, self._folder, self._apps = instance, folder, []

    def create_database(self, template):
        name = f"own_{uuid.uuid4().hex}"
        with connect_as_given(self._instance.superuser_url()) as connection:
            connection.execute(f"CREATE DATABASE {name} OWNER lifeloom TEMPLATE {template}")
        return name

    def url(self, name):
        """As the application's role, which row-level security binds."""
        return self._instance.superuser_url(name).replace("postgres@", "lifeloom@")

    def bare(self, template="bare", **settings):
        """The settings of a machine with an empty database, and no home or key."""
        name = self.create_database(template)
        folder = self._folder / name
        places = {"home": folder / "home", "key_file": folder / "key.json"}
        lean = {"ocr": False, "embedding_model": "off", "timezone": "UTC", "guest_networks": FAKES}
        return Settings(**places | lean | settings, database_url=self.url(name))

    def new(self, **settings):
        return self.open(self.bare("migrated", **settings))

    def open(self, settings):
        """The owner's account."""
        url = settings.database_url.get_secret_value()
        self._apps.append(app := App.open(settings, url, schema.prepare_database(settings, url)))
        resume_after_restore(app)
        return Account(app, owner_id(app))

    def close(self):
        for app in self._apps:
            app.engine.dispose()


@pytest.fixture(scope="session")
def templates(instance):
    with connect_as_given(instance.superuser_url()) as connection:
        connection.execute("CREATE DATABASE bare OWNER lifeloom")
        with connect_as_given(instance.superuser_url("bare")) as bare:
            bare.execute("CREATE EXTENSION vector")
        connection.execute("CREATE DATABASE migrated OWNER lifeloom TEMPLATE bare")
    with schema.changing_schema(Machines(instance, None).url("migrated")) as connection:
        schema.upgrade(connection, Settings(), Keyring({1: bytes(32)}, bytes(32)))


@pytest.fixture
def machines(instance, templates, tmp_path):
    yield (made := Machines(instance, tmp_path))
    made.close()


@pytest.fixture
def owner(machines):
    return machines.new()


def invite(owner):
    with owner.app.transaction(SYSTEM) as system:
        return Account(owner.app, add_user(system, uuid.uuid4().hex).id)


def upload(account, text, name="note.txt"):
    with account.transaction() as tx:
        return accept(tx, name, text.encode()).id


def large_upload(tx, content):
    """Stored as any upload is, and not read."""
    fields = {"digest": uuid.uuid4().bytes, "media_type": "application/zip", "size": len(content)}
    tx.add(row := Upload(user_id=tx.user_id, filename="large", occurred_at=clock.now(), **fields))
    write_original(tx.app, row, io.BytesIO(content))
    return row.id


def load_dump(settings, path):
    url = settings.database_url.get_secret_value().replace("lifeloom@", "postgres@")
    psql = POSTGRES.prefix(settings.cache) / "bin" / "psql"
    load = [psql, "-qX1", "-v", "ON_ERROR_STOP=1", "-f", path, url]
    subprocess.run(load, check=True, stdout=subprocess.DEVNULL)


def as_superuser(app):
    return connect_as_given(app.database_url.replace("lifeloom@", "postgres@"))


def everything(app, but=()):
    """Every row of every table, seen past row-level security."""
    with as_superuser(app) as connection:
        tables = connection.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        return {
            name: sorted(connection.execute(f"SELECT t::text FROM {name} t").fetchall())
            for (name,) in tables.fetchall()
            if name not in but
        }
