"""Corrects a note that was written from data which has changed since."""

import re
from collections.abc import Callable
from datetime import date, timedelta

from sqlmodel import select

from lifeloom.core.app import Tx
from lifeloom.core.citations import NUMBERS
from lifeloom.core.language import LANGUAGE_NAMES, translate
from lifeloom.services.feed import digest, notes
from lifeloom.services.feed.digest import Line, Section
from lifeloom.services.feed.models import Note, NoteSource
from lifeloom.services.notify.models import Push

_CITED = re.compile(r"\[(\d+)\]$", re.M)


def revise(tx: Tx, note: Note, draft: notes.Draft) -> None:
    """It keeps its place in the feed."""
    written = note.updated_at
    notes.rewrite(tx, note, draft)
    note.updated_at = written
    _reword_pushes(tx, note)


def revise_section(
    tx: Tx, note: Note, section: Section, lines_of: Callable[[date], list[Line]]
) -> None:
    """Gives a digest that has this section the lines of its own day, and leaves the rest."""
    rows = note.content.split("\n")
    headings = {f"### {translate(language, section.heading)}" for language in LANGUAGE_NAMES}
    start = next((place for place, row in enumerate(rows) if row in headings), None)
    days = (note.created_at.date() + timedelta(n) for n in (-1, 0, 1))
    day = next((each for each in days if digest.topic_of(tx, each) == note.topic), None)
    if start is None or day is None:
        return
    end = [*rows, ""].index("", start)
    numbers = {each.event_id: each.number for each in notes.sources_of(tx, [note.id])[note.id]}
    # Not the number of a deleted source, whose line may still wait to be taken out.
    highest = max([0, *numbers.values(), *map(int, _CITED.findall(note.content))])
    lines = lines_of(day)
    for line in lines:
        if not isinstance(line.source, str) and line.source not in numbers:
            highest = numbers[line.source] = highest + 1
            tx.add(
                NoteSource(
                    user_id=tx.user_id, note_id=note.id, event_id=line.source, number=highest
                )
            )
    new = [digest.as_markdown(line, numbers.__getitem__) for line in lines]
    if new == rows[start + 1 : end]:
        return
    replaced = slice(start + 1, end) if new else slice(start, end + 1)
    about = note.lines_about and list(note.lines_about)
    rows[replaced] = new
    if about:
        about[replaced] = [line.about for line in lines]
    note.lines_about = about
    note.content = "\n".join(rows).rstrip()
    tx.announce(notes.TOPIC)
    _reword_pushes(tx, note)


def _reword_pushes(tx: Tx, note: Note) -> None:
    """They lose their copy of the old text. One that waits still goes out, with the summary."""
    for push in tx.exec(select(Push).where(Push.note_id == note.id).with_for_update()):
        if push.message:
            body = NUMBERS.sub("", note.summary)
            push.message = {"title": note.title, "body": body, "data": push.message["data"]}
