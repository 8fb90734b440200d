"""Memories and entities as the user sees them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, fields
from datetime import date, datetime
from uuid import UUID

from sqlalchemy import ColumnElement
from sqlmodel import col, or_, select

from lifeloom.core import clock
from lifeloom.core.app import Tx
from lifeloom.core.paging import Page, Paging, page_of, slice_of
from lifeloom.core.rows import by_id
from lifeloom.services.memory import entities
from lifeloom.services.memory.models import (
    Category,
    Emotion,
    Entity,
    EntityKind,
    Evidence,
    Kind,
    Memory,
    Mention,
    Profile,
    Standing,
    State,
    fresh,
)
from lifeloom.services.memory.relevance import matches
from lifeloom.services.memory.vector_cache import cache_of

MAX_MATCHES = 200
_TITLE = re.compile(r"^\s*(?:mrs?|ms|miss|dr|prof)\b\.?|(?:先生|女士|小姐|老师)\s*$", re.I)


@dataclass(frozen=True)
class Quote:
    event_id: UUID
    quote: str
    stated_at: datetime


@dataclass(frozen=True)
class EntityView:
    id: UUID
    kind: EntityKind
    name: str
    aliases: list[str]
    addresses: list[str]  # of mail, among those names


@dataclass(frozen=True)
class MemoryView:
    id: UUID
    content: str
    category: Category
    state: State
    standing: Standing | None
    importance: float
    confidence: float
    confirmed: bool
    weight: float
    concerns: date | None
    stated_at: datetime
    expires_at: datetime | None
    superseded_by: UUID | None
    merged_into: UUID | None
    profile_id: UUID | None
    kind: Kind | None
    emotion: Emotion | None
    keywords: list[str]
    event_ids: list[UUID]
    evidence: list[Quote]
    entities: list[EntityView]


@dataclass(frozen=True)
class Filter:
    q: str = ""  # finds only current memories
    category: Category | None = None
    event_id: UUID | None = None
    entity_id: UUID | None = None
    history: bool = False  # also the superseded, contested and expired
    merged_into: UUID | None = None  # the originals of this impression
    profile_id: UUID | None = None  # by default, only facts about the user's own life
    kind: Kind | None = None


def is_current() -> ColumnElement[bool]:
    unexpired = col(Memory.expires_at).is_(None) | (col(Memory.expires_at) > clock.now())
    return col(Memory.superseded_by).is_(None) & ~col(Memory.contested) & unexpired


def list_memories(tx: Tx, wanted: Filter, paging: Paging) -> Page[MemoryView]:
    query = select(Memory) if wanted.history else select(Memory).where(is_current())
    if wanted.merged_into or not (wanted.history or wanted.q or wanted.entity_id):
        query = query.where(Memory.merged_into == wanted.merged_into)
    holders = _holders(tx, wanted.profile_id)
    if wanted.profile_id or not (wanted.event_id or wanted.merged_into):
        query = query.where(or_(*(Memory.profile_id == each for each in holders)))
    if wanted.kind:
        query = query.where(Memory.kind == wanted.kind)
    if wanted.category:
        query = query.where(Memory.category == wanted.category)
    if wanted.event_id:
        resting = select(Evidence.memory_id).where(Evidence.event_id == wanted.event_id)
        query = query.where(col(Memory.id).in_(resting))
    if wanted.entity_id:
        naming = select(Mention.memory_id).where(Mention.entity_id == wanted.entity_id)
        query = query.where(col(Memory.id).in_(naming))
    if wanted.q.strip():
        ranked = [
            match.memory_id
            for each in holders
            for match in matches(tx, cache_of(tx, each), wanted.q, MAX_MATCHES)
        ]
        found = tx.exec(query.where(col(Memory.id).in_(ranked)))
        page = slice_of(sorted(found, key=lambda memory: ranked.index(memory.id)), paging)
    else:
        page = page_of(tx, query, paging)
    return Page(_views(tx, page.items), page.next_cursor)


def view_memory(tx: Tx, memory_id: UUID) -> MemoryView:
    return _views(tx, [fresh(tx, tx.need(Memory, memory_id).id)])[0]


def history_of(tx: Tx, memory_id: UUID) -> list[MemoryView]:
    """Every value of the memory's subject and attribute, newest first."""
    memory = tx.need(Memory, memory_id)
    rivals = select(Memory).where(Memory.slot == memory.slot)
    newest_first = rivals.order_by(col(Memory.stated_at).desc(), col(Memory.id).desc())
    return _views(tx, [memory] if memory.slot is None else tx.exec(newest_first).all())


def list_entities(
    tx: Tx, paging: Paging, kind: EntityKind | None = None, q: str = ""
) -> Page[EntityView]:
    if q.strip():
        return slice_of([e for e in entities_named(tx, q) if kind in (None, e.kind)], paging)
    query = select(Entity).where(Entity.kind == kind) if kind else select(Entity)
    page = page_of(tx, query, paging)
    return Page(list(_entity_views(tx, page.items).values()), page.next_cursor)


def entities_named(tx: Tx, query: str) -> list[EntityView]:
    """Those whose names hold every word; first those in which each is a whole word."""
    words = re.findall(r"[^\s<>,]+", _TITLE.sub("", query).strip().casefold() or query.casefold())
    names = defaultdict[UUID, str](str)
    for entity_id, name in tx.exec(select(Mention.entity_id, Mention.name)):
        names[entity_id] += f" {name.casefold()} "
    found = [key for key, text in names.items() if words and all(word in text for word in words)]
    found.sort(key=lambda key: (sum(f" {word} " not in names[key] for word in words), key))
    rows = by_id(tx, Entity, found)
    return list(_entity_views(tx, [rows[key] for key in found]).values())


def view_entity(tx: Tx, entity_id: UUID) -> EntityView:
    return _entity_views(tx, [tx.need(Entity, entity_id)])[entity_id]


def _holders(tx: Tx, profile_id: UUID | None) -> list[UUID | None]:
    """The user's own profile shows their facts as well as what is only for stories."""
    is_self = profile_id is not None and tx.need(Profile, profile_id).is_self
    return [None, profile_id] if is_self else [profile_id]


def _entity_views(tx: Tx, rows: Sequence[Entity]) -> dict[UUID, EntityView]:
    names = entities.names_of(tx, [entity.id for entity in rows]) if rows else {}
    return {
        e.id: EntityView(e.id, e.kind, own[0], own[1:], entities.addresses_among(own))
        for e in rows
        if (own := names[e.id])
    }


def _views(tx: Tx, memories: Sequence[Memory]) -> list[MemoryView]:
    ids = [memory.id for memory in memories]
    quotes = defaultdict[UUID, list[Quote]](list)
    evidence = select(Evidence).where(col(Evidence.memory_id).in_(ids))
    for each in tx.exec(evidence.order_by(col(Evidence.stated_at).desc())):
        quotes[each.memory_id].append(Quote(each.event_id, each.quote, each.stated_at))
    naming = select(Mention.memory_id, Entity).where(
        col(Mention.memory_id).in_(ids), Mention.entity_id == Entity.id
    )
    links = tx.exec(naming.distinct()).all()
    known = _entity_views(tx, [entity for _, entity in links])
    gathered = {"event_ids", "evidence", "entities", "keywords"}
    plain = [each.name for each in fields(MemoryView) if each.name not in gathered]
    return [
        MemoryView(
            **{name: getattr(memory, name) for name in plain},
            keywords=memory.keywords or [],
            event_ids=[quote.event_id for quote in quotes[memory.id]],
            evidence=quotes[memory.id],
            entities=[known[entity.id] for memory_id, entity in links if memory_id == memory.id],
        )
        for memory in memories
    ]
