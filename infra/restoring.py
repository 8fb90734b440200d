"""`lifeloom restore`. What is in the way is refused or moved aside, never deleted."""

import shutil
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import Any

import psycopg

from infra.layout import Layout
from infra.stopped import Report, started_database, unless_running
from lifeloom.core import clock, schema
from lifeloom.core.app import App
from lifeloom.core.durable_files import write_durably
from lifeloom.core.errors import ConflictError, SetupError
from lifeloom.core.files import owner_of
from lifeloom.core.keyring import Keys, read_keyring, read_keys
from lifeloom.core.settings import Settings
from lifeloom.core.storage import Storage, local_storage, open_storage, overlapped
from lifeloom.core.storage_check import CLAIM, holds_files, place_of
from lifeloom.features.backups.access import Known, read_access, settle_access
from lifeloom.features.backups.backup import Contents, verify
from lifeloom.features.backups.restore import load_backup


def restore(
    settings: Settings,
    path: Path,
    passphrase: str,
    *,
    force: bool,
    report: Report,
    keep_access: bool = False,
) -> Contents:
    """`keep_access`: the user vouches that nothing was revoked after the backup."""
    contents = verify(path, passphrase)  # before anything is touched
    with unless_running(Layout(settings.home)) as is_stopped:
        if not is_stopped:
            raise ConflictError(
                "Lifeloom is running on $home. Stop it, or set LIFELOOM_HOME and "
                "LIFELOOM_KEY_FILE to new places.",
                home=settings.home,
            )
        try:
            _install(settings, path, passphrase, contents.keys, force, keep_access, report)
        except (OSError, psycopg.Error) as error:
            raise SetupError(
                "The restore failed ($reason), and nothing was changed. Check that the disk has "
                "room and can be written, then run it again.",
                reason=getattr(error, "strerror", None) or str(error).partition("\n")[0],
            ) from None
    return contents


def _install(
    settings: Settings,
    path: Path,
    passphrase: str,
    keys: Keys,
    force: bool,
    keep_access: bool,
    report: Report,
) -> None:
    home, storage = Layout(settings.home), open_storage(settings)
    if settings.database_url:  # first: it may be serving from the files and the key that are here
        with schema.preparing(settings.database_url.get_secret_value()) as connection:
            _refuse_used(connection)
    aside = f"replaced-{clock.now():%Y-%m-%d-%H%M%S}"
    moves = _in_the_way(settings, keys, aside)
    is_bucket_used = bool(settings.s3_bucket and (storage.get(CLAIM) or holds_files(storage)))
    if not force and (places := [*map(str, moves), *[place_of(settings)] * is_bucket_used]):
        raise ConflictError(
            "There is data or another key here already: $places. Nothing was changed. Set "
            "LIFELOOM_HOME and LIFELOOM_KEY_FILE to new places, or add --force to replace it.",
            places=", ".join(places),
        )
    known = _access_before(settings, keys, report) if home.postgres in moves else None
    with ExitStack() as undo:
        if is_bucket_used:
            _set_bucket_aside(settings, aside, undo)
        for old, new in moves.items():
            old.rename(new)
            undo.callback(new.rename, old)
        if not settings.database_url:
            undo.callback(shutil.rmtree, home.postgres, ignore_errors=True)
        with started_database(settings, report, is_new=True) as url:
            with schema.preparing(url) as connection:
                _refuse_used(connection)
                if not settings.key_file.exists():
                    write_durably(settings.key_file, keys.text().encode(), replace=False)
                    undo.callback(settings.key_file.unlink)
                if not settings.s3_bucket:
                    undo.callback(shutil.rmtree, settings.home / "files", ignore_errors=True)
                else:
                    undo.callback(_empty, storage)
                load_backup(path, passphrase, url, storage, settings)
                undo.pop_all()
            shutil.rmtree(home.temporal, ignore_errors=True)  # the dispatcher rebuilds it
            app = App.open(settings, url, schema.prepare_database(settings, url))
            with app.engine.connect() as restored:
                taken_at = restored.exec_driver_sql(
                    "SELECT restored_from FROM instance"
                ).scalar_one()
            is_as_backed_up = keep_access and not known
            access = read_access(app) if is_as_backed_up else known
            is_known, locked_out = settle_access(app, taken_at, access)
            app.engine.dispose()
    for old, new in moves.items():
        report(f"Moved {old} to {new}")
    if is_bucket_used:
        report(f"Moved the files in {place_of(settings)} to its folder {aside}")
    if is_known:
        place = "the backup" if is_as_backed_up else "the replaced home"
        report(f"Passwords, tokens and sign-ins are as they were in {place}.")
    else:
        report(
            "Passwords, tokens, sign-ins and links to chat apps are void, since any may have been "
            "revoked after the backup. `lifeloom up` prints your sign-in link, and each user's "
            "feed says what to set up again. If none was revoked, restore into an empty home with "
            "--keep-access instead."
        )
    if locked_out:
        report(f"These need a link from `lifeloom user invite NAME`: {', '.join(locked_out)}")


def _access_before(settings: Settings, keys: Keys, report: Report) -> Known | None:
    """Who may get in now, if the home is the backup's own and can still be read."""
    with suppress(Exception):  # whatever broke it, a restore is the remedy
        keyring = read_keyring(settings.key_file)
        if read_keys(settings.key_file).hash_key == keys.hash_key:
            with started_database(settings, report) as url:
                app = App.open(settings, url, keyring)
                try:
                    return read_access(app)
                finally:
                    app.engine.dispose()
    return None


def _set_bucket_aside(settings: Settings, folder: str, undo: ExitStack) -> None:
    from lifeloom.core.bucket import Bucket

    bucket = Bucket(settings)
    names = [file.name for file in bucket.list() if owner_of(file.name) or file.name == CLAIM]

    def move(old: str, new: str) -> None:
        list(overlapped(lambda name: bucket.rename(old + name, new + name), names, lambda _: 0))

    undo.callback(move, f"{folder}/", "")
    move("", f"{folder}/")


def _refuse_used(connection: psycopg.Connection[Any]) -> None:
    if schema.revision_of(connection):
        raise ConflictError(
            "The database at LIFELOOM_DATABASE_URL holds a Lifeloom already, and is never "
            "overwritten. Create an empty database, and name that one."
        )


def _in_the_way(settings: Settings, keys: Keys, ending: str) -> dict[Path, Path]:
    """Each path, and where it would be moved to."""
    postgres = Layout(settings.home).postgres
    taken = {
        postgres: postgres.exists() and not settings.database_url,
        settings.home / "files": any(local_storage(settings).list()),
        settings.key_file: settings.key_file.exists() and not _holds(settings.key_file, keys),
    }
    return {path: path.with_name(f"{path.name}.{ending}") for path, used in taken.items() if used}


def _holds(key_file: Path, keys: Keys) -> bool:
    try:
        return read_keys(key_file) == keys
    except SetupError:
        return False


def _empty(storage: Storage) -> None:
    for file in storage.list():
        if owner_of(file.name):
            storage.delete(file.name)
