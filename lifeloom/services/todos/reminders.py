"""Delivers a reminder when its time comes."""

from datetime import timedelta

from lifeloom.core import clock, outbox
from lifeloom.core.accounts.users import language_for
from lifeloom.core.app import App, Tx
from lifeloom.core.jobs import Job
from lifeloom.core.language import translate
from lifeloom.core.outbox import Task
from lifeloom.services.feed import notes
from lifeloom.services.todos import todos
from lifeloom.services.todos.models import Todo

LATE_AFTER = timedelta(seconds=30)


def _remind(app: App, due: list[Task]) -> None:
    [task] = due
    with app.transaction(task.user_id) as tx:
        todo = tx.get(Todo, task.subject, with_for_update=True)
        if outbox.finish(tx, due) and todo and todo.remind_at:
            _deliver(tx, todo, is_late=clock.now() - todo.remind_at > LATE_AFTER)


def _deliver(tx: Tx, todo: Todo, *, is_late: bool) -> None:
    now, language = clock.now(), language_for(tx)
    # A repeat is due at its latest occurrence, so the ones missed collapse into this one.
    while (
        todo.due_at
        and (following := todos.occurrence_after(tx, todo, todo.due_at))
        and following <= now
    ):
        todo.due_at = following
    title = summary = todo.title
    if is_late:
        title = translate(language, "Late reminder: $title", title=todo.title)
    if todo.due_at:
        summary = translate(language, "Due $when", when=todos.when(tx, todo.due_at))
    sources = [todo.event_id] if todo.event_id else []
    note = notes.add_note(tx, notes.Draft("reminder", title, summary, "", sources), todo_id=todo.id)
    notes.announce(tx, note, "found_dates" if todo.event_id else None, subject=todo.id)
    following = todos.occurrence_after(
        tx, todo, max(now, (todo.due_at or now) - timedelta(seconds=1))
    )
    todo.remind_at = None
    todos.remind_at(tx, todo, following and todos.reminding_time(tx, todo, following))


REMIND = Job(todos.REMIND_KIND, _remind, workflow="reminder", is_timer=True, is_notice=True)
