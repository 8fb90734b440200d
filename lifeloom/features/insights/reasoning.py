"""The hourly run: reads what is new, and says at most three things about it."""

import re
from collections.abc import Callable, Sequence
from datetime import timedelta
from functools import partial
from string import Template
from uuid import UUID

from sqlmodel import delete, select

from lifeloom.core import outbox, runs
from lifeloom.core.accounts.users import current_user
from lifeloom.core.app import App, Tx
from lifeloom.core.citations import NUMBERS, cited_numbers
from lifeloom.core.errors import PostponedError
from lifeloom.core.jobs import Hold, Job, Timing
from lifeloom.core.language import LANGUAGE_NAMES
from lifeloom.features.insights import briefing, changes, found_dates, topics, unread
from lifeloom.features.insights.briefing import Briefing
from lifeloom.features.insights.models import ReasoningRun
from lifeloom.features.insights.thoughts import (
    INSTRUCTIONS,
    MAX_NOTES,
    Inference,
    NewNote,
    Thoughts,
)
from lifeloom.services.events.models import Event
from lifeloom.services.feed import notes
from lifeloom.services.feed.models import Note
from lifeloom.services.llm.availability import can_call, model_hold
from lifeloom.services.llm.client import Purpose
from lifeloom.services.llm.structured import ask_for
from lifeloom.services.memory import learning
from lifeloom.services.memory.candidates import Candidate
from lifeloom.services.pictures.findings import ANALYSED
from lifeloom.services.todos.models import Todo

KIND = "reasoning"
ENOUGH_ANALYSES = 3
INFERRED_CONFIDENCE = 0.4


def select_batches(tx: Tx) -> list[list[UUID]]:
    return batches if (batches := unread.batches(tx)) and can_call(tx) else []


def think(app: App, user_id: int, event_ids: Sequence[UUID]) -> None:
    """One model call. Its findings are stored, its notes kept as drafts, and the batch is read."""
    with app.transaction(user_id) as tx:
        tx.serialise(KIND)
        run, brief = _run_so_far(tx)
        with app.transaction(user_id) as reading:
            batch = unread.parts(reading, event_ids)
            if not (batch and can_call(reading)):
                return
            briefing.drop_stale_drafts(reading, brief)
            prompt, shown = briefing.lay_out(reading, brief, batch)
        chosen = current_user(tx).language
        instructions = Template(INSTRUCTIONS).substitute(
            language=LANGUAGE_NAMES[chosen] if chosen else "the main language of the items"
        )
        thoughts = ask_for(Purpose(app, user_id, KIND, shown), Thoughts, instructions, prompt)
        tx.lock_events()  # none is deleted from here on
        _store_findings(tx, brief, thoughts, [part.event.id for part in batch])
        brief.drafts = thoughts.notes[:MAX_NOTES] or brief.drafts
        unread.mark_read(tx, batch)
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


def _source(tx: Tx, brief: Briefing, number: int) -> Event | None:
    event_id = brief.event(number)
    return tx.get(Event, event_id) if event_id else None


def _store_findings(tx: Tx, brief: Briefing, thoughts: Thoughts, batch: Sequence[UUID]) -> None:
    source = partial(_source, tx, brief)
    for claim in [*thoughts.changed, *thoughts.finished]:
        event, todo_id = source(claim.source), brief.todos.get(claim.todo.upper())
        if event and todo_id and (todo := tx.get(Todo, todo_id, with_for_update=True)):
            changes.follow(tx, todo, event, claim)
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


def _remember(tx: Tx, event: Event, inference: Inference) -> None:
    """Even from the user's own words, an inference is not something that they said."""
    fact = Candidate(**inference.model_dump(exclude={"source"}), confidence=INFERRED_CONFIDENCE)
    learning.learn(tx, Event.model_validate(event.model_dump() | {"own_words": False}), [fact])


def _until_uploads_end(tx: Tx) -> Hold | None:
    unfinished = "SELECT FROM outbox WHERE user_id = %s AND kind = ANY(%s) LIMIT 1"
    if hold := model_hold(tx):
        return hold
    is_busy = tx.sql(unfinished, tx.user_id, unread.UPLOAD_STEPS).rowcount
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
