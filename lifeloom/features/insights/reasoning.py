"""The hourly run: reads what is new, and says at most three things about it."""

import re
from collections.abc import Callable, Sequence
from datetime import timedelta
from functools import partial
from itertools import batched
from string import Template
from uuid import UUID

from sqlmodel import delete, select

from lifeloom.core import outbox, runs
from lifeloom.core.accounts.users import current_user, localise
from lifeloom.core.app import App, Tx
from lifeloom.core.citations import NUMBERS, cited_numbers
from lifeloom.core.errors import PostponedError
from lifeloom.core.jobs import Hold, Job, Timing
from lifeloom.core.language import LANGUAGE_NAMES
from lifeloom.features.insights import briefing, found_dates, topics
from lifeloom.features.insights.briefing import Briefing
from lifeloom.features.insights.models import ReasoningRun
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
from lifeloom.services.llm.availability import can_call, model_hold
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
_UPLOAD_STEPS = [READ_KIND, ANALYSE_KIND]


def select_batches(tx: Tx) -> list[list[UUID]]:
    tx.sql(
        "DELETE FROM unreasoned WHERE event_id IN (SELECT event_id FROM unreasoned "
        "WHERE is_backfill ORDER BY occurred_at DESC OFFSET %s)",
        MAX_BACKFILL,
    )
    new = _new_events(tx)
    return [list(batch) for batch in batched(new, BATCH)] if new and can_call(tx) else []


def think(app: App, user_id: int, event_ids: Sequence[UUID]) -> None:
    """One model call. Its findings are stored, its notes kept as drafts, and the batch is read."""
    with app.transaction(user_id) as tx:
        tx.serialise(KIND)
        run, brief = _run_so_far(tx)
        with app.transaction(user_id) as reading:
            unread = "SELECT event_id FROM unreasoned WHERE event_id = ANY(%s)"
            batch = reading.sql(unread, list(event_ids)).scalars().all()
            if not (batch and can_call(reading)):
                return
            briefing.drop_stale_drafts(reading, brief)
            prompt, shown = briefing.lay_out(reading, brief, batch, {*batch, *_new_events(reading)})
        chosen = current_user(tx).language
        instructions = Template(INSTRUCTIONS).substitute(
            language=LANGUAGE_NAMES[chosen] if chosen else "the main language of the items"
        )
        thoughts = ask_for(Purpose(app, user_id, KIND, shown), Thoughts, instructions, prompt)
        tx.lock_events()  # none is deleted from here on
        _store_findings(tx, brief, thoughts, batch)
        brief.drafts = thoughts.notes[:MAX_NOTES] or brief.drafts
        tx.sql("DELETE FROM unreasoned WHERE event_id = ANY(%s)", batch)
        briefing.drop_stale_drafts(tx, brief)
        run.briefing = brief.model_dump(mode="json")
        tx.add(run)


def publish(app: App, user_id: int) -> None:
    """The drafts that stand after the last batch become notes."""
    with app.transaction(user_id) as tx:
        tx.serialise(KIND)
        _, brief = _run_so_far(tx)
        if brief.drafts:
            tx.lock_events()
            briefing.drop_stale_drafts(tx, brief)
            earlier = topics.covered(tx)
            for note in brief.drafts:
                if draft := _as_draft(note, partial(_source, tx, brief)):
                    named = brief.notes.get(note.updates.upper())
                    updated = tx.get(Note, named) if named else None
                    topics.publish(tx, draft, note.topic, earlier, updated)
        tx.exec(delete(ReasoningRun))


def _run_so_far(tx: Tx) -> tuple[ReasoningRun, Briefing]:
    run = tx.exec(select(ReasoningRun)).first() or ReasoningRun(user_id=tx.user_id, briefing={})
    return run, Briefing.model_validate(run.briefing)


def _new_events(tx: Tx) -> list[UUID]:
    """Oldest first. An upload waits for its analysis."""
    newest = tx.sql(
        "SELECT e.id FROM unreasoned u JOIN events e ON e.id = u.event_id "
        "WHERE NOT EXISTS (SELECT FROM outbox WHERE kind = ANY(%s) AND subject = e.upload_id) "
        "ORDER BY u.occurred_at DESC LIMIT %s",
        _UPLOAD_STEPS,
        BATCH * MAX_BATCHES,
    )
    return list(newest.scalars())[::-1]


def _source(tx: Tx, brief: Briefing, number: int) -> Event | None:
    event_id = brief.event(number)
    return tx.get(Event, event_id) if event_id else None


def _store_findings(tx: Tx, brief: Briefing, thoughts: Thoughts, batch: Sequence[UUID]) -> None:
    source = partial(_source, tx, brief)
    for claim in thoughts.finished:
        if (event := source(claim.source)) and (todo_id := brief.todos.get(claim.todo.upper())):
            _close(tx, tx.get(Todo, todo_id, with_for_update=True), event, claim)
    for found in thoughts.dates:
        if (event := source(found.source)) and event.id in batch:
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
        title = localise(tx, "Marked as done: $title", title=todo.title)
        notes.add_note(
            tx, notes.Draft("note", title, f"“{quote[:300]}”", "", [event.id]), todo_id=todo.id
        )


def _remember(tx: Tx, event: Event, inference: Inference) -> None:
    """Even from the user's own words, an inference is not something that they said."""
    fact = Candidate(**inference.model_dump(exclude={"source"}), confidence=INFERRED_CONFIDENCE)
    learning.learn(tx, Event.model_validate(event.model_dump() | {"own_words": False}), [fact])


def _until_uploads_end(tx: Tx) -> Hold | None:
    unfinished = "SELECT FROM outbox WHERE user_id = %s AND kind = ANY(%s) LIMIT 1"
    if hold := model_hold(tx):
        return hold
    is_busy = tx.sql(unfinished, tx.user_id, _UPLOAD_STEPS).rowcount
    return Hold(PostponedError("Uploads are still being read.")) if is_busy else None


def _after_import(tx: Tx, _: set[UUID]) -> None:
    """Starts one run for a whole import of images."""
    analysed = tx.sql(
        "SELECT count(*) FROM unreasoned u JOIN events e ON e.id = u.event_id "
        "JOIN screenshots s ON s.id = e.upload_id WHERE s.analysis IS NOT NULL"
    ).scalar()
    if analysed >= ENOUGH_ANALYSES:
        runs.start(tx, KIND)


REASONING = Job(
    KIND,
    runs.finishing(publish),
    workflow="reasoning",
    timing=lambda tx: Timing(timedelta(hours=1)),
)
AFTER_IMPORT = Job(
    "reason_after_import",
    outbox.claiming(_after_import),
    hold=_until_uploads_end,
    follows=(ANALYSED,),
)
