"""Deletes an account: closes it at once, then removes what it held in a task of the owner's."""

from datetime import timedelta
from itertools import batched
from uuid import UUID

from sqlmodel import col, delete

from lifeloom.core import clock, outbox
from lifeloom.core.accounts import credentials, users
from lifeloom.core.accounts.models import Preference, Token, User
from lifeloom.core.app import SYSTEM, App
from lifeloom.core.columns import new_id
from lifeloom.core.database import unless_backing_up
from lifeloom.core.errors import PostponedError
from lifeloom.core.failures import Failure
from lifeloom.core.jobs import Job
from lifeloom.core.offers import offered
from lifeloom.core.outbox import Task
from lifeloom.core.storage import local_storage, overlapped
from lifeloom.core.tables import act_as, user_tables
from lifeloom.services.hooks import BeforeClosing

KIND = "erase"
# Work that was under way may still store a file, so the task looks once more after this.
SECOND_LOOK = timedelta(hours=1)


def close_account(app: App, user_id: int) -> None:
    """Ends its credentials, connections and schedules, and frees its name."""
    owner_id = users.owner_id(app)
    with app.transaction(user_id) as tx:
        user = users.invited_user(tx, user_id, lock=True)
        user.is_closed, user.password_hash, user.allowance = True, None, None
        user.name, user.name_digest = "", new_id().bytes
        for table in (Token, Preference, Task, Failure):
            tx.exec(delete(table).where(col(table.user_id) == user_id))
        tx.announce(credentials.REVOKED_TOPIC)
        for hook in offered(BeforeClosing):
            hook.run(tx)
        outbox.settings_changed(tx)  # the dispatcher finds the account closed
        tx.flush()
        # One commit, so that no crash leaves a closed account without its task.
        act_as(tx.driver(), owner_id)
        task = Task(user_id=owner_id, kind=KIND, subject=UUID(int=user_id), due_at=clock.now())
        tx.insert(task)
    with app.transaction(owner_id) as tx:
        outbox.wake(tx)


def _erase(app: App, due: list[Task]) -> None:
    [task] = due
    if not users.is_open(app, task.subject.int):
        _delete_rows(app, task.subject.int)
        _delete_files(app, task.subject.int)
    with app.transaction(task.user_id) as tx:
        if clock.now() < (later := task.created_at + SECOND_LOOK):
            outbox.enqueue(tx, KIND, [task.subject], later)
        else:
            outbox.finish(tx, due)


def _delete_rows(app: App, user_id: int) -> None:
    with app.transaction(user_id) as tx:
        # As the system, the triggers that keep a living account consistent see nothing to do.
        act_as(tx.driver(), SYSTEM)
        tx.sql("SET LOCAL lifeloom.erasing = 'on'")
        tx.exec(delete(User).where(col(User.id) == user_id))
        act_as(tx.driver(), user_id)
        for table in user_tables(tx.driver()):  # what no foreign key has taken along
            tx.sql(f"DELETE FROM {table.name}")
        outbox.settings_changed(tx)  # ends workflows that started since it was closed


def _delete_files(app: App, user_id: int) -> None:
    storage = app.files.storage
    for files in batched(storage.list(str(user_id)), 1000):
        with unless_backing_up(app.engine) as is_free:
            if not is_free:
                raise PostponedError("A backup is running. The files are deleted when it ends.")
            list(overlapped(storage.delete, [file.name for file in files], lambda name: 0))
    local_storage(app.settings).delete_folder(str(user_id))


ERASE = Job(KIND, _erase)
