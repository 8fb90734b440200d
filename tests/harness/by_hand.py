"""Runs a user's tasks in this process, for tests of a feature that move the clock.

It stands in for one attempt of each workflow. tests/workflows has the real ones.
"""

from datetime import timedelta

from sqlmodel import col, select

from activities.chats import converse
from lifeloom.core import clock, failures, outbox
from lifeloom.core.errors import LifeloomError, PostponedError, TryAgainError
from lifeloom.core.jobs import jobs
from lifeloom.core.outbox import Task
from lifeloom.features.chat_apps.answering import answer_thread
from lifeloom.features.insights import reasoning
from lifeloom.services.intake import reading
from lifeloom.services.maintenance import chores
from lifeloom.services.notify import sending
from lifeloom.services.notify.models import Push
from lifeloom.services.sources import syncing
from workflows.delivery import SENDING

PAUSE = timedelta(seconds=2)


def due(app, user_id, kind):
    """The next workflow's tasks."""
    query = select(Task).where(Task.kind == kind, Task.due_at <= clock.now())
    with app.transaction(user_id) as tx:
        tasks = tx.exec(query.order_by(col(Task.due_at), col(Task.id)).limit(jobs()[kind].batch))
        tasks = tasks.all()
        return [] if not tasks or jobs()[kind].hold(tx) else tasks


def work(app, user_id, *kinds):
    """Until no task of these kinds, or of any but approvals and chat, is due."""
    kinds = [*kinds, *["import"] * ("read" in kinds)] or jobs().keys() - {"approval", "answer"}
    ordered = [kind for kind in jobs() if kind in kinds]
    while any([attempt(app, due(app, user_id, kind)) for kind in ordered]):  # noqa: C419
        pass


def attempt(app, tasks):
    if not tasks:
        return False
    try:
        run(app, tasks)
    except (PostponedError, TryAgainError):
        with app.transaction(tasks[0].user_id) as tx:
            outbox.rest(tx, tasks, PAUSE)
    except LifeloomError as error:
        with app.transaction(tasks[0].user_id) as tx:
            for task in tasks:
                task.error = error.stored()
            failures.record(tx, tasks)
    return True


def run(app, tasks):
    """What a step raises comes through."""
    kind, user_id = tasks[0].kind, tasks[0].user_id
    if kind == "import":
        while not reading.read_some(app, tasks):
            pass
    elif kind == "answer":
        answer_thread(converse, app, tasks)
    elif kind == "push":
        _deliver(app, tasks)
    else:
        if kind == "sync_source":
            syncing.reread(app, tasks[0])
        elif kind == "reasoning":
            _think(app, user_id)
        elif kind == "maintenance":
            for chore in (chores.expire, chores.prune, chores.apply_retention):
                chore(app, user_id)
        jobs()[kind].run(app, tasks)


def _think(app, user_id):
    with app.transaction(user_id) as tx:
        batches = reasoning.select_batches(tx)
    for batch in batches:
        reasoning.think(app, user_id, batch)


def _deliver(app, tasks):
    try:
        sending.DELIVER.run(app, tasks)
    except TryAgainError:
        with app.transaction(tasks[0].user_id) as tx:
            if tx.need(Push, tasks[0].subject).rounds < SENDING.maximum_attempts:
                raise
        sending.give_up(app, tasks)
