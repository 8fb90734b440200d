"""A to-do follows a later event that shows it done, moved or called off. So do notes about it."""

from pydantic import ValidationError

from lifeloom.core.accounts.users import localise
from lifeloom.core.app import Tx
from lifeloom.features.insights.thoughts import Changed, Finished
from lifeloom.services.events.models import Event
from lifeloom.services.feed import notes
from lifeloom.services.memory.wording import find_quote
from lifeloom.services.todos import todos
from lifeloom.services.todos.models import Todo

QUOTED = 300


def follow(tx: Tx, todo: Todo, event: Event, claim: Finished) -> None:
    if not (quote := _proof(tx, todo, event, claim)):
        return
    if isinstance(claim, Changed):
        _change(tx, todo, event, claim, quote)
    else:
        todos.set_done(tx, todo.id, True).closed_by = event.id
        title = localise(tx, "Marked as done: $title", title=todo.title)
        notes.add_note(tx, notes.Draft("note", title, quote, "", [event.id]), todo_id=todo.id)


def _change(tx: Tx, todo: Todo, event: Event, claim: Changed, quote: str) -> None:
    before, was_due = todos.described(tx, todo), todo.due
    if claim.when:
        # The user's own words stay. Those of a date that was found may name its old time.
        fields = {"due_at": claim.when, "title": (todo.event_id and claim.what) or None}
        try:
            todos.edit_todo(tx, todo.id, todos.TodoEdit.model_validate(fields))
        except ValidationError:  # not a date
            return
        if (now := todo.due) is None or now == was_due:
            return
        title = localise(tx, "Moved to $when: $title", when=todos.when(tx, now), title=before)
    else:
        todos.set_done(tx, todo.id, True).closed_by = event.id
        title = localise(tx, "Called off: $title", title=before)
    _correct_notes(tx, todo, event, quote)
    if todo.event_id and claim.when:
        todo.event_id = event.id
    draft = notes.Draft("reminder", title, quote, "", [event.id])
    notes.announce(tx, notes.add_note(tx, draft, todo_id=todo.id), "notes")


def _proof(tx: Tx, todo: Todo, event: Event, claim: Finished) -> str | None:
    """The quote, if it is in an event that came after the to-do."""
    if todo.done_at or todo.repeat or todo.reopened or todo.event_id == event.id:
        return None
    raised_at = tx.need(Event, todo.event_id).occurred_at if todo.event_id else todo.created_at
    quote = find_quote(f"{event.title}\n{event.text}", claim.quote)
    return f"“{quote[:QUOTED]}”" if quote and event.occurred_at >= raised_at else None


def _correct_notes(tx: Tx, todo: Todo, event: Event, quote: str) -> None:
    """Until the model writes them anew, those with the to-do's source open with the news."""
    for note in notes.notes_citing(tx, todo.event_id) if todo.event_id else []:
        cited = [each.event_id for each in notes.sources_of(tx, [note.id])[note.id]]
        if note.topic and note.category != "digest" and event.id not in cited:
            news = localise(tx, "Since changed: $quote", quote=quote)
            content = f"{news} [{len(cited) + 1}]\n\n{note.content}"
            sources = [*cited, event.id]
            draft = notes.Draft(note.category, note.title, news, content, sources, note.confidence)
            notes.rewrite(tx, note, draft)
