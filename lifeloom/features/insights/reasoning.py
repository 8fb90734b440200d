"""The hourly run: reads what is new, and says at most three things about it."""

import re
from collections.abc import Callable
from datetime import timedelta
from itertools import batched
from string import Template
from uuid import UUID

from lifeloom.core import clock, outbox
from lifeloom.core.accounts.users import current_user, language_for
from lifeloom.core.app import App, Tx
from lifeloom.core.citations import NUMBERS, cited_numbers
from lifeloom.core.columns import new_id
from lifeloom.core.language import LANGUAGE_NAMES, translate
from lifeloom.core.outbox import Job, Task
from lifeloom.features.insights import briefing, found_dates, topics
from lifeloom.features.insights.briefing import Briefing
from lifeloom.features.insights.thoughts import (
    INSTRUCTIONS,
    MAX_NOTES,
    Finished,
    Inference,
    NewNote,
    Thoughts,
)
from lifeloom.services.events.models import Event
from lifeloom.services.feed import notes
from lifeloom.services.feed.models import Note
from lifeloom.services.intake.reader import READ_KIND
from lifeloom.services.llm.availability import model_hold
from lifeloom.services.llm.client import Purpose
from lifeloom.services.llm.structured import ask_for
from lifeloom.services.memory import learning
from lifeloom.services.memory.candidates import Candidate
from lifeloom.services.memory.wording import find_quote
from lifeloom.services.pictures.findings import ANALYSE_KIND, ANALYSED
from lifeloom.services.todos import todos
from lifeloom.services.todos.models import Todo

KIND = "reasoning"
BATCH = 50
MAX_BATCHES = 20  # the rest wait for the next run
MAX_BACKFILL = 500  # of events that were a month old when they came, the latest are read
ENOUGH_ANALYSES = 3
INFERRED_CONFIDENCE = 0.4
_UNSETTLED = "SELECT FROM tasks WHERE kind = ANY(%s) AND NOT failed"


def reason(app: App, user_id: int) -> None:
    """Nothing is stored, and no event counts as read, unless the whole run succeeds."""
    with app.transaction(user_id) as tx:
        tx.serialise(KIND)
        hold = model_hold(tx)
        if (hold and not hold.until) or not (new := _new_events(tx)):
            return
        brief, thoughts = briefing.begin(tx, new), Thoughts(notes=[])
        chosen = current_user(tx).language
        instructions = Template(INSTRUCTIONS).substitute(
            language=LANGUAGE_NAMES[chosen] if chosen else "the main language of the items"
        )
        for batch in batched(new, BATCH):
            with app.transaction(user_id) as reading:
                prompt, shown = briefing.lay_out(
                    reading, brief, batch, [note.model_dump_json() for note in thoughts.notes]
                )
            more = ask_for(Purpose(app, user_id, KIND, shown), Thoughts, instructions, prompt)
            thoughts = Thoughts(
                notes=more.notes[:MAX_NOTES] or thoughts.notes,
                dates=thoughts.dates + more.dates,
                finished=thoughts.finished + more.finished,
                inferences=thoughts.inferences + more.inferences,
            )
        tx.serialise("events")  # none is deleted from here on
        tx.expire_all()
        _apply(tx, brief, thoughts)
        tx.sql("DELETE FROM unreasoned WHERE event_id = ANY(%s)", new)


def _new_events(tx: Tx) -> list[UUID]:
    """Oldest first. An upload waits for its analysis."""
    with tx.app.transaction(tx.user_id) as trimming:  # on its own, so that no lock outlasts it
        trimming.sql(
            "DELETE FROM unreasoned WHERE event_id IN (SELECT event_id FROM unreasoned "
            "WHERE is_backfill ORDER BY occurred_at DESC OFFSET %s)",
            MAX_BACKFILL,
        )
    newest = tx.sql(
        "SELECT e.id FROM unreasoned u JOIN events e ON e.id = u.event_id "
        f"WHERE NOT EXISTS ({_UNSETTLED} AND subject = e.upload_id) "
        "ORDER BY u.occurred_at DESC LIMIT %s",
        [READ_KIND, ANALYSE_KIND],
        BATCH * MAX_BATCHES,
    )
    return list(newest.scalars())[::-1]


def _apply(tx: Tx, brief: Briefing, thoughts: Thoughts) -> None:
    def source(number: int) -> Event | None:
        event_id = brief.event(number)
        return tx.get(Event, event_id) if event_id else None

    earlier = topics.covered(tx)
    for note in thoughts.notes:
        if draft := _as_draft(note, source):
            named = brief.notes.get(note.updates.upper())
            topics.publish(tx, draft, note.topic, earlier, tx.get(Note, named) if named else None)
    for claim in thoughts.finished:
        if (event := source(claim.source)) and (todo_id := brief.todos.get(claim.todo.upper())):
            _close(tx, tx.get(Todo, todo_id, with_for_update=True), event, claim)
    for found in thoughts.dates:
        if (event := source(found.source)) and event.id in brief.new:
            found_dates.propose(tx, event, found)
    for inference in thoughts.inferences:
        if event := source(inference.source):
            _remember(tx, event, inference)


def _as_draft(note: NewNote, source: Callable[[int], Event | None]) -> notes.Draft | None:
    """Numbers its sources from 1. A note with no source is not kept."""
    cited = cited_numbers(note.content)
    found = {n: event.id for n in dict.fromkeys([*cited, *note.sources]) if (event := source(n))}
    numbers = {old: new for new, old in enumerate(found, 1)}

    def renumbered(group: re.Match[str]) -> str:
        kept = [f" [{numbers[n]}]" for n in cited_numbers(group[0]) if n in numbers]
        return "".join(kept)

    content, summary = NUMBERS.sub(renumbered, note.content), NUMBERS.sub("", note.summary)
    draft = notes.Draft(
        note.category, note.title, summary, content, list(found.values()), note.confidence
    )
    return draft if found else None


def _close(tx: Tx, todo: Todo | None, event: Event, claim: Finished) -> None:
    if todo is None or todo.done_at or todo.repeat or todo.reopened or todo.event_id == event.id:
        return
    raised_at = tx.need(Event, todo.event_id).occurred_at if todo.event_id else todo.created_at
    if event.occurred_at >= raised_at and (quote := find_quote(event.text, claim.quote)):
        todos.set_done(tx, todo.id, True).closed_by = event.id
        title = translate(language_for(tx), "Marked as done: $title", title=todo.title)
        notes.add_note(
            tx, notes.Draft("note", title, f"“{quote[:300]}”", "", [event.id]), todo_id=todo.id
        )


def _remember(tx: Tx, event: Event, inference: Inference) -> None:
    """Even from the user's own words, an inference is not something that they said."""
    fact = Candidate(**inference.model_dump(exclude={"source"}), confidence=INFERRED_CONFIDENCE)
    learning.learn(tx, Event.model_validate(event.model_dump() | {"own_words": False}), [fact])


def _after_analyses(app: App, due: list[Task]) -> None:
    """Starts one run for a whole import, once it has been analysed."""
    with app.transaction(due[0].user_id) as tx:
        if not outbox.finish(tx, due):
            return
        if tx.sql(f"SELECT EXISTS ({_UNSETTLED})", [READ_KIND, ANALYSE_KIND]).scalar():
            outbox.postpone(tx, SETTLED.kind, clock.now() + timedelta(seconds=3))
            return
        analysed = tx.sql(
            "SELECT count(*) FROM unreasoned u JOIN events e ON e.id = u.event_id "
            "JOIN screenshots s ON s.id = e.upload_id WHERE s.analysis IS NOT NULL"
        ).scalar()
        if analysed >= ENOUGH_ANALYSES:
            outbox.enqueue_own(tx, KIND, new_id())


SETTLED = Job("analysed", _after_analyses, hold=model_hold, follows=(ANALYSED,))
