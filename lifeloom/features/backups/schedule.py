"""Backups that the worker makes: on a schedule, or when the owner asks."""

import contextlib
import os
from datetime import datetime, time, timedelta
from pathlib import Path
from typing import ClassVar, Literal
from uuid import UUID

from pydantic import Field
from sqlmodel import col, delete, select

from lifeloom.core import clock, outbox
from lifeloom.core.accounts import preferences
from lifeloom.core.accounts.users import all_user_ids, language_for, local_now, require_owner
from lifeloom.core.app import App, Tx
from lifeloom.core.clock import LocalTime
from lifeloom.core.database import Lock, alone
from lifeloom.core.durable_files import PARTIAL
from lifeloom.core.errors import InvalidError, LifeloomError
from lifeloom.core.failures import is_outage, unexpected
from lifeloom.core.jobs import Job
from lifeloom.core.language import explain, translate
from lifeloom.core.outbox import Task
from lifeloom.core.paging import Page, Paging, page_of
from lifeloom.features.backups.backup import check_passphrase, dated_name, write_backup
from lifeloom.features.backups.models import TOPIC, Backup
from lifeloom.services.events.orphaned_files import delete_orphaned_files
from lifeloom.services.feed import notes

KIND = "backup"
RETRY_AFTER = timedelta(hours=1)
ABANDONED_AFTER = timedelta(days=1)
_SCHEDULED, _ASKED = UUID(int=1 << 64), UUID(int=2 << 64)  # the subjects of the two tasks


class BackupOptions(preferences.Preferences):
    group: ClassVar[str] = "backups"
    environment: ClassVar[dict[str, str]] = {"passphrase": "backup_passphrase"}

    every: Literal["never", "day", "week"] = "never"  # a week's backup is on Sunday
    at: LocalTime = time(3)
    folder: str = Field(default="", max_length=1000, pattern=r"^[^\x00-\x1f]*$")
    keep: int = Field(default=7, ge=1, le=1000)
    passphrase: str = Field(default="", max_length=1000, repr=False)


def change_options(tx: Tx, changes: dict[str, object]) -> None:
    require_owner(tx)
    preferences.change(tx, BackupOptions, changes)
    options = preferences.load(tx, BackupOptions)
    if options.every != "never" or changes.get("passphrase"):
        _check(tx, options)
    _plan_next(tx)


def back_up_now(tx: Tx) -> None:
    require_owner(tx)
    _check(tx, preferences.load(tx, BackupOptions))
    if not is_running(tx):
        outbox.enqueue(tx, KIND, [_ASKED])
    tx.announce(TOPIC)


def list_backups(tx: Tx, paging: Paging) -> Page[Backup]:
    require_owner(tx)
    return page_of(tx, select(Backup), paging)


def is_running(tx: Tx) -> bool:
    due = select(Task.id).where(Task.kind == KIND, Task.due_at <= clock.now())
    return tx.exec(due).first() is not None


def next_at(tx: Tx) -> datetime | None:
    return tx.exec(select(Task.due_at).where(Task.kind == KIND, Task.subject == _SCHEDULED)).first()


def following(options: BackupOptions, after: datetime) -> datetime:
    """The first scheduled moment after a local time."""
    days = (after.date() + timedelta(ahead) for ahead in range(9))
    moments = (
        datetime.combine(day, options.at, after.tzinfo)
        for day in days
        if options.every == "day" or day.isoweekday() == 7
    )
    # Timestamps, since local times compare by the wall clock, which repeats an hour in autumn.
    return next(moment for moment in moments if moment.timestamp() > after.timestamp())


def record(tx: Tx, backup: Backup) -> None:
    """Only the latest failure is kept, and only until a success."""
    tx.exec(delete(Backup).where(col(Backup.error).is_not(None)))
    tx.add(backup)
    tx.announce(TOPIC)


def clear_up(app: App) -> None:
    """Remove the files of what was deleted while a backup ran."""
    for user_id in all_user_ids(app):
        delete_orphaned_files(app, user_id)


def _check(tx: Tx, options: BackupOptions) -> None:
    folder = _folder(options)
    if not (folder.is_absolute() and os.path.isdir(folder) and os.access(folder, os.W_OK)):  # noqa: PTH112
        raise InvalidError(
            "Backups need a folder. Give the full path of one that exists on the server and that "
            "Lifeloom can write to."
        )
    if folder.resolve().is_relative_to(tx.app.settings.home):
        raise InvalidError(
            "A backup inside the data folder would be lost with it. Choose a folder outside $home.",
            home=tx.app.settings.home,
        )
    check_passphrase(options.passphrase)


def _folder(options: BackupOptions) -> Path:
    # Unlike the methods of `Path`, these functions raise nothing for a strange name.
    return Path(os.path.expanduser(options.folder))  # noqa: PTH111


def _plan_next(tx: Tx, at_the_latest: datetime | None = None) -> None:
    options = preferences.load(tx, BackupOptions)
    if options.every == "never":
        outbox.cancel(tx, [_SCHEDULED])
    else:
        due_at = following(options, local_now(tx))
        outbox.enqueue(tx, KIND, [_SCHEDULED], min(due_at, at_the_latest or due_at))
    tx.announce(TOPIC)


def _run(app: App, due: list[Task]) -> None:
    [task] = due
    with alone(app.database_url, Lock.SCHEDULED_BACKUP):
        with app.transaction(task.user_id) as tx:
            if tx.get(Task, task.id) is None:  # an earlier attempt, thought dead, has finished it
                return
            options = preferences.load(tx, BackupOptions)
        backup = _attempt(app, task.user_id, options)
        with app.transaction(task.user_id) as tx:
            outbox.finish(tx, due)
            if backup.error:
                _tell_once(tx, LifeloomError(**backup.error))
            record(tx, backup)
            _plan_next(tx, clock.now() + RETRY_AFTER if backup.error else None)
        if backup.error:
            raise LifeloomError(**backup.error)  # it is on record; this fails the workflow
        _prune(app, backup, options)
        clear_up(app)


def _attempt(app: App, user_id: int, options: BackupOptions) -> Backup:
    path = _folder(options) / dated_name()
    backup = Backup(user_id=user_id, path=str(path))
    try:
        backup.unreadable = write_backup(app, path, options.passphrase).unreadable
        backup.size, backup.is_prunable = path.stat().st_size, True
    except LifeloomError as error:
        backup.error = error.stored()
    except Exception as error:
        if is_outage(error):
            raise
        backup.error = unexpected(KIND, error).stored()
    return backup


def _tell_once(tx: Tx, error: LifeloomError) -> None:
    if tx.exec(select(Backup.id).where(col(Backup.error).is_not(None))).first() is None:
        language = language_for(tx)
        link = f"[{translate(language, 'Backups')}](/settings/backups)"
        title = translate(language, "The backup failed")
        draft = notes.Draft("note", title, explain(language, error), link)
        notes.announce(tx, notes.add_note(tx, draft), None)


def _prune(app: App, latest: Backup, options: BackupOptions) -> None:
    """Only files that this job wrote are deleted, and none that may hold what the latest lacks."""
    with app.transaction(latest.user_id) as tx:
        ours = select(Backup).where(col(Backup.is_prunable)).order_by(col(Backup.id).desc())
        for old in tx.exec(ours.offset(options.keep)).all():
            if old.unreadable >= latest.unreadable:
                with contextlib.suppress(OSError):
                    if old.path != latest.path:
                        Path(old.path).unlink(missing_ok=True)
                    tx.delete(old)
        tx.announce(TOPIC)
    for partial in _folder(options).glob(f"{PARTIAL}lifeloom-*"):
        with contextlib.suppress(OSError):
            if partial.stat().st_mtime < (clock.now() - ABANDONED_AFTER).timestamp():
                partial.unlink()


BACK_UP = Job(KIND, _run)
