"""Delivers a reminder when its time comes."""

from datetime import timedelta

from lifeloom.core import clock, outbox
from lifeloom.core.accounts.users import language_for
from lifeloom.core.app import App, Tx
from lifeloom.core.jobs import Job
from lifeloom.core.language import translate
from lifeloom.core.outbox import Task
from lifeloom.services.feed import notes
from lifeloom.services.todos import timing, todos
from lifeloom.services.todos.models import Todo

LATE_AFTER = timedelta(seconds=30)


def _remind(app: App, due: list[Task]) -> None:
    [task] = due
    with app.transaction(task.user_id) as tx:
        todo = tx.get(Todo, task.subject, with_for_update=True)
        if outbox.finish(tx, due) and todo and todo.remind_at:
            _deliver(tx, todo, is_late=clock.now() - todo.remind_at > LATE_AFTER)


def _deliver(tx: Tx, todo: Todo, *, is_late: bool) -> None:
    language = language_for(tx)
    timing.set_due(tx, todo, todo.reminds_for)
    timing.catch_up(tx, todo)
    title = summary = todo.title
    if is_late:
        title = translate(language, "Late reminder: $title", title=todo.title)
    if todo.due:
        summary = translate(language, "Due $when", when=todos.when(tx, todo.due))
    sources = [todo.event_id] if todo.event_id else []
    note = notes.add_note(tx, notes.Draft("reminder", title, summary, "", sources), todo_id=todo.id)
    notes.announce(tx, note, "found_dates" if todo.event_id else None, subject=todo.id)
    if todo.reminds_for:
        todo.ticked_at = todo.ticked_local = None
    timing.remind_next(tx, todo)


REMIND = Job(timing.REMIND_KIND, _remind, workflow="reminder", is_timer=True, is_notice=True)
