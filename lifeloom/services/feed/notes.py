"""The feed."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from sqlmodel import col, delete, func, select, update

from lifeloom.core import clock
from lifeloom.core.app import Tx
from lifeloom.core.citations import NUMBERS
from lifeloom.core.paging import Page, Paging, page_of
from lifeloom.services.feed.models import Category, Note, NoteSource
from lifeloom.services.notify import sending
from lifeloom.services.notify.models import Push, PushStatus

TOPIC = sending.TOPIC
_LATEST = select(Note).where(~col(Note.dismissed)).order_by(col(Note.updated_at).desc())


@dataclass(frozen=True)
class Draft:
    category: Category
    title: str
    summary: str
    content: str
    event_ids: Sequence[UUID] = ()  # the content cites the first as [1]
    confidence: float = 1
    lines_about: list[UUID | None] | None = None  # see `Note`


@dataclass(frozen=True)
class Cited:
    number: int
    event_id: UUID


@dataclass(frozen=True)
class Delivery:
    id: UUID
    status: PushStatus
    error: str | None


@dataclass(frozen=True)
class NoteView:
    id: UUID
    category: Category
    title: str
    summary: str
    content: str
    confidence: float
    created_at: datetime
    updated_at: datetime
    read: bool
    pinned: bool
    dismissed: bool
    todo_id: UUID | None
    event_ids: list[UUID]
    sources: list[Cited]
    delivery: Delivery | None


def add_note(
    tx: Tx, draft: Draft, *, topic: int | None = None, todo_id: UUID | None = None
) -> Note:
    note = Note(
        **vars(draft), user_id=tx.user_id, topic=topic, todo_id=todo_id, updated_at=clock.now()
    )
    rewrite(tx, note, draft)
    return note


def rewrite(tx: Tx, note: Note, draft: Draft) -> None:
    note.sqlmodel_update(vars(draft), update={"updated_at": clock.now()})
    tx.flush()  # a to-do that it names
    tx.add(note)
    tx.exec(delete(NoteSource).where(col(NoteSource.note_id) == note.id))
    tx.add_all(
        NoteSource(user_id=tx.user_id, note_id=note.id, event_id=event_id, number=number)
        for number, event_id in enumerate(draft.event_ids, 1)
    )
    tx.announce(TOPIC)


def announce(
    tx: Tx, note: Note, rule: str | None, *, subject: object = None, body: str = ""
) -> None:
    data = {"type": note.category, "note_id": str(note.id), "url": f"/feed/{note.id}"}
    text = NUMBERS.sub("", body or note.summary)
    sending.push(tx, rule, subject or note.id, note.title, text, data, note.id)


def forget_pushes(tx: Tx, note_ids: Sequence[UUID]) -> None:
    """They lose their copy of the text, and those that wait are not sent."""
    tx.exec(update(Push).where(col(Push.note_id).in_(note_ids)).values(message=None))


def list_notes(
    tx: Tx,
    paging: Paging,
    category: Category | None = None,
    *,
    pinned: bool | None = None,
    dismissed: bool = False,
) -> Page[NoteView]:
    query = select(Note).where(Note.dismissed == dismissed)
    if category:
        query = query.where(Note.category == category)
    if pinned is not None:
        query = query.where(Note.pinned == pinned)
    page = page_of(tx, query, paging, by="updated_at")
    return Page(views(tx, page.items), page.next_cursor)


def view_note(tx: Tx, note_id: UUID) -> NoteView:
    return views(tx, [tx.need(Note, note_id)])[0]


def digest_since(tx: Tx, start: datetime) -> NoteView | None:
    query = _LATEST.where(Note.category == "digest", Note.created_at >= start).limit(1)
    return next(iter(views(tx, tx.exec(query).all())), None)


def latest_unread(tx: Tx, limit: int) -> Sequence[Note]:
    """Without digests."""
    return tx.exec(_LATEST.where(Note.category != "digest", ~col(Note.read)).limit(limit)).all()


def notes_citing(tx: Tx, event_id: UUID) -> list[Note]:
    query = select(Note).where(Note.id == NoteSource.note_id, NoteSource.event_id == event_id)
    return list(tx.exec(query.where(~col(Note.dismissed)).limit(20)))


def count_unread(tx: Tx) -> int:
    return tx.exec(select(func.count()).where(~col(Note.read), ~col(Note.dismissed))).one()


def change_note(tx: Tx, note_id: UUID, changes: dict[str, bool]) -> Note:
    note = tx.need(Note, note_id, lock=True).sqlmodel_update(changes)
    if note.dismissed:
        for push in tx.exec(select(Push).where(Push.note_id == note_id).with_for_update()):
            sending.withdraw(push)
    tx.announce(TOPIC)
    return note


def mark_all_read(tx: Tx) -> None:
    tx.exec(update(Note).where(~col(Note.read)).values(read=True))
    tx.announce(TOPIC)


def sources_of(tx: Tx, note_ids: Sequence[UUID]) -> defaultdict[UUID, list[Cited]]:
    found = defaultdict[UUID, list[Cited]](list)
    query = select(NoteSource).where(col(NoteSource.note_id).in_(note_ids))
    for source in tx.exec(query.order_by(col(NoteSource.number))):
        found[source.note_id].append(Cited(source.number, source.event_id))
    return found


def views(tx: Tx, notes: Sequence[Note]) -> list[NoteView]:
    ids = [note.id for note in notes]
    sources = sources_of(tx, ids)
    pushes = tx.exec(select(Push).where(col(Push.note_id).in_(ids)).order_by(col(Push.id)))
    latest = {push.note_id: Delivery(push.id, push.status, push.error) for push in pushes}
    return [
        NoteView(
            **note.model_dump(exclude={"user_id", "topic", "wordings", "lines_about"}),
            event_ids=[source.event_id for source in sources[note.id]],
            sources=sources[note.id],
            delivery=latest.get(note.id),
        )
        for note in notes
    ]
