"""Which notes link to which. Names are kept as keyed labels."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from uuid import UUID

from sqlalchemy import ARRAY, BigInteger, Column
from sqlmodel import Field, col, select

from lifeloom.core import clock
from lifeloom.core.app import Tx
from lifeloom.core.columns import Row
from lifeloom.features.vault.markdown import Note, name_of
from lifeloom.services.events.models import Event
from lifeloom.services.search.passages import array
from lifeloom.services.search.postings import labeller

MAX_LISTED = 200


class VaultNote(Row, table=True):
    __tablename__ = "vault_notes"

    event_id: UUID
    names: list[int] = Field(sa_column=Column(ARRAY(BigInteger)))
    links: list[int] = Field(sa_column=Column(ARRAY(BigInteger)))


@dataclass(frozen=True)
class Linked:
    event_id: UUID
    title: str


@dataclass(frozen=True)
class Links:
    links: list[Linked]
    backlinks: list[Linked]


def keep(tx: Tx, notes: Mapping[UUID, Note]) -> None:
    label = labeller(tx)

    def labels(names: Iterable[str]) -> str:
        return array(sorted(label(f"note:{name}") for name in names))

    tx.sql(
        "INSERT INTO vault_notes SELECT event, %s, %s, event, names::bigint[], links::bigint[] "
        "FROM unnest(%s::uuid[], %s::text[], %s::text[]) AS new (event, names, links) "
        "ON CONFLICT (event_id) DO UPDATE SET names = excluded.names, links = excluded.links",
        tx.user_id,
        clock.now(),
        list(notes),
        [labels(note.names) for note in notes.values()],
        [labels(note.links) for note in notes.values()],
    )


def links_of(tx: Tx, event_id: UUID) -> Links:
    """Both are empty for an event that is no note."""
    note = tx.exec(select(VaultNote).where(VaultNote.event_id == event_id)).first()
    if note is None:
        return Links([], [])
    found = _having(tx, "names", note.links), _having(tx, "links", note.names)
    return Links(*([each for each in side if each.event_id != event_id] for side in found))


def named(tx: Tx, name: str) -> list[Linked]:
    """The notes that a link with this name, path or alias would lead to."""
    target = name.strip("[] ").partition("|")[0].partition("#")[0]
    return _having(tx, "names", [labeller(tx)(f"note:{name_of(target)}")])


def _having(tx: Tx, column: str, labels: list[int]) -> list[Linked]:
    query = (
        f"SELECT event_id FROM vault_notes WHERE {column} && %s::bigint[] ORDER BY id DESC LIMIT %s"
    )
    ids = tx.sql(query, array(labels), MAX_LISTED).scalars().all()
    found = tx.exec(select(Event.id, Event.title).where(col(Event.id).in_(ids)))
    return sorted((Linked(*row) for row in found), key=lambda each: each.title)
