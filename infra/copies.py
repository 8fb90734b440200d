"""`lifeloom backup` and `lifeloom export`. Both work on the server's machine, running or not."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import psycopg
from sqlalchemy.exc import OperationalError

from infra.stopped import Report, existing_database
from lifeloom.core import schema
from lifeloom.core.accounts import users
from lifeloom.core.app import SYSTEM, App
from lifeloom.core.database import connect, unreachable
from lifeloom.core.errors import NotFoundError, SetupError
from lifeloom.core.garbage_collection import quick_imports
from lifeloom.core.offers import all_offers
from lifeloom.core.settings import Settings
from lifeloom.features.backups.backup import Contents, write_backup
from lifeloom.features.backups.models import TOPIC, Backup


@contextmanager
def _opened(settings: Settings, report: Report) -> Iterator[App]:
    """Migrates nothing, so that a backup can come before an upgrade does."""
    try:
        with existing_database(settings, report) as url:
            with connect(url) as connection:
                if schema.revision_of(connection) is None:
                    raise SetupError("The database is empty. Check LIFELOOM_DATABASE_URL.")
            app = App.open(settings, url, schema.checked_keyring(settings, url))
            yield app
            app.engine.dispose()
    except (psycopg.OperationalError, OperationalError) as error:
        raise unreachable(error) from None


def back_up(settings: Settings, path: Path, passphrase: str, report: Report) -> Contents:
    with _opened(settings, report) as app:
        contents = write_backup(app, path, passphrase)
        if schema.is_current(app.database_url):
            with app.transaction(users.owner_id(app)) as tx:
                size, unreadable = path.stat().st_size, contents.unreadable
                tx.add(Backup(user_id=tx.user_id, path=str(path), size=size, unreadable=unreadable))
                tx.announce(TOPIC)
        return contents


def export(settings: Settings, folder: Path, name: str | None, report: Report) -> int:
    with quick_imports():
        from api import routing, v1

        routing.routers_in(v1)  # with the features, these define every table and group of settings
        all_offers()
    from lifeloom.features.backups.export import write_folder

    with _opened(settings, report) as app:
        if not schema.is_current(app.database_url):
            raise SetupError("The schema is not this release's. `lifeloom up` migrates it.")
        return write_folder(app, _user_id(app, name), folder)


def _user_id(app: App, name: str | None) -> int:
    if name is None:
        return users.owner_id(app)
    with app.transaction(SYSTEM) as system:
        if user := users.find_user(system, name):
            return user.id
    raise NotFoundError("There is no user called $name. Check the spelling.", name=name)
