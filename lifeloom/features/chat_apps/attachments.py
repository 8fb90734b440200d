"""Fetches a message's files. It is a job of its own, as their addresses last only minutes."""

from uuid import UUID

from lifeloom.core import outbox
from lifeloom.core.app import SYSTEM, App
from lifeloom.core.errors import LifeloomError, TooLargeError
from lifeloom.core.jobs import Job
from lifeloom.core.outbox import Task
from lifeloom.features.chat_apps.models import Bot, Incoming
from lifeloom.services.intake import uploads

MAX_FILES = 10


def fetch_files(app: App, user_id: int, incoming_id: UUID) -> Incoming | None:
    """The message, with each of its files now an upload or a fault."""
    with app.transaction(user_id) as tx:
        row = tx.get(Incoming, incoming_id, with_for_update=True)
        if not (row and row.content and (files := row.content["files"])):
            return row
        with app.transaction(SYSTEM) as system:
            service = system.need(Bot, row.bot_id).service
        upload_ids, faults = [], []
        for number, file in enumerate(files):
            try:
                if number >= MAX_FILES:
                    raise TooLargeError("Send at most $n files in one message.", n=MAX_FILES)
                name, data = service.download(app.settings, file)
                with app.transaction(user_id) as own:
                    upload_ids.append(uploads.accept(own, name, data).id)
            except LifeloomError as error:
                faults.append([file["name"], error.stored()])
        row.upload_ids, row.content = upload_ids, row.content | {"files": [], "faults": faults}
    return row


def _fetch(app: App, due: list[Task]) -> None:
    [task] = due
    fetch_files(app, task.user_id, task.subject)
    with app.transaction(task.user_id) as tx:
        outbox.finish(tx, due)


FETCH = Job("fetch_files", _fetch, at_once=2)
