"""Keeps one note to a topic, however the model words it."""

import contextlib
from dataclasses import replace

from sqlmodel import col, select

from lifeloom.core.app import Tx
from lifeloom.services.feed import notes
from lifeloom.services.feed.models import Note
from lifeloom.services.memory.wording import gist
from lifeloom.services.search import vectors
from lifeloom.services.search.terms import figures, overlap

COMPARED = 100  # the latest notes; older ones are recognised by their topic's name
WORDINGS_KEPT = 5
SAME_WORDS = 0.6
SAME_WORDS_AND_FIGURE = 0.25
SAME_MEANING = 0.6  # of the way from unrelated to identical
PUSHED_FROM = 0.7  # confidence


def covered(tx: Tx) -> list[Note]:
    """The latest notes that the model wrote, dismissed ones included."""
    query = select(Note).where(col(Note.topic).is_not(None), Note.category != "digest")
    return list(tx.exec(query.order_by(col(Note.updated_at).desc()).limit(COMPARED)))


def publish(
    tx: Tx, draft: notes.Draft, topic: str, earlier: list[Note], named: Note | None
) -> None:
    """Add the note or update its topic's. `earlier` is from before this run."""
    label = tx.label("note topic", " ".join(sorted(gist(topic or draft.title))))
    by_name = tx.exec(select(Note).where(Note.topic == label)).first()
    known = by_name or named or _alike(tx, draft, earlier)
    if known is None:
        note = notes.add_note(tx, draft, topic=label)
    elif known.dismissed:
        return
    else:
        note, before = known, [each.event_id for each in notes.sources_of(tx, [known.id])[known.id]]
        note.wordings = _wordings(note)[:WORDINGS_KEPT]
        notes.rewrite(
            tx, note, replace(draft, event_ids=list(dict.fromkeys([*draft.event_ids, *before])))
        )
        if set(draft.event_ids) <= set(before):
            return
        note.read = False
    if draft.confidence >= PUSHED_FROM:
        notes.announce(tx, note, "notes")


def _alike(tx: Tx, draft: notes.Draft, earlier: list[Note]) -> Note | None:
    text, sources = _gist(draft), notes.sources_of(tx, [note.id for note in earlier])
    own, mine, open_to_match = set(draft.event_ids), figures(text), []
    for note in earlier:
        theirs = {each.event_id for each in sources[note.id]}
        shared_words = max(overlap(text, wording) for wording in _wordings(note))
        others = figures(" ".join(_wordings(note)))
        if own == theirs or (own & theirs and shared_words >= SAME_WORDS_AND_FIGURE):
            return note
        if mine <= others or others <= mine:  # another amount or date is another matter
            if shared_words >= (SAME_WORDS_AND_FIGURE if mine & others else SAME_WORDS):
                return note
            open_to_match.append(note)
    return _closest(tx, text, open_to_match)


def _closest(tx: Tx, text: str, candidates: list[Note]) -> Note | None:
    if candidates and vectors.embed_query(tx.app, tx.user_id, text) is not None:
        with contextlib.suppress(vectors.ModelUnavailableError):
            found = vectors.embed_documents(tx.app, tx.user_id, [text, *map(_gist, candidates)])
            unrelated, _ = vectors.unrelated_similarity(tx.app, tx.user_id, found[0])
            similarities = found[1:] @ found[0]
            if similarities.max() >= unrelated + SAME_MEANING * (1 - unrelated):
                return candidates[int(similarities.argmax())]
    return None


def _gist(note: Note | notes.Draft) -> str:
    return f"{note.title}. {note.summary}"


def _wordings(note: Note) -> list[str]:
    return [_gist(note), *(note.wordings or [])]
