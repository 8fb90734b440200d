"""People, organisations and places, and the rules that tell when two are one."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import Any
from uuid import UUID

from sqlmodel import col, delete, select, update
from sqlmodel.sql.expression import SelectOfScalar

from lifeloom.core.app import Tx
from lifeloom.services.memory import wording
from lifeloom.services.memory.candidates import Candidate, Named
from lifeloom.services.memory.fact_hashes import subject_key
from lifeloom.services.memory.models import Entity, Mention, Role

_EMAIL = re.compile(r"[^@]+@[^@]+\.\w+")
_PHONE = re.compile(r"\+?[\d().-]{7,}")
_PHONE_DIGITS = 10  # the last ones, so that a country or trunk prefix makes no difference


def attested(fact: Candidate, source: str) -> list[Named]:
    """The fact's entities, with only those names that the source or the fact really has."""
    text = wording.fold(source) if fact.entities else ""
    return [
        each.model_copy(update={"aliases": [a for a in each.aliases if wording.fold(a) in text]})
        for each in fact.entities
        if subject_key(each.name) and wording.fold(each.name) in text + wording.fold(fact.content)
    ]


def link(tx: Tx, memory_id: UUID, named: Named) -> None:
    """A shared name, phone number or mail address makes one entity. A shared nickname does not.

    Nor does a name, where the mail addresses or the phone numbers differ.
    """
    names = {label_of(tx, alias): alias for alias in named.aliases}
    names[own := label_of(tx, named.name)] = named.name
    roles: dict[int, Role] = {
        label: "identifier" if _identifier(name) else "name" if label == own else "alias"
        for label, name in names.items()
    }
    query = select(Mention.entity_id, Mention.label, Mention.role).join(
        Entity, col(Entity.id) == Mention.entity_id
    )
    rows = tx.exec(query.where(col(Mention.label).in_(names), Entity.kind == named.type)).all()
    same = {entity for entity, label, role in rows if {role, roles[label]} & {"identifier", "name"}}
    by_nickname = {entity for entity, label, role in rows if label == own and role == "alias"}
    if len(by_nickname) > 1:  # it could mean any of them
        same -= by_nickname
    identified = {entity for entity, _, role in rows if role == "identifier"}
    if named.type == "person":
        same = identified | _without_namesakes(tx, same - identified, identified, names.values())
    entity_id = _merge(tx, sorted(same)) if same else _create(tx, named)
    present = select(Mention.label).where(
        Mention.memory_id == memory_id, Mention.entity_id == entity_id
    )
    for label in names.keys() - set(tx.exec(present)):
        tx.add(
            Mention(
                user_id=tx.user_id,
                entity_id=entity_id,
                memory_id=memory_id,
                role=roles[label],
                name=names[label],
                label=label,
            )
        )
    tx.flush()


def _without_namesakes(
    tx: Tx, by_name: set[UUID], identified: set[UUID], given: Iterable[str]
) -> set[UUID]:
    """Those that can only be this person."""
    known = names_of(tx, list(by_name | identified))
    own = [*given, *(name for each in identified for name in known[each])]
    possible = {each for each in by_name if not _differ(own, known[each])}
    if not any(_differ(one, other) for one, other in combinations([own, *known.values()], 2)):
        return possible
    # Several have this name. What does not say which is meant is kept apart from them all.
    return set() if _contacts(own) else {each for each in possible if not _contacts(known[each])}


def _contacts(names: Iterable[str]) -> set[str]:
    return set(filter(None, map(_identifier, names)))


def _differ(first: Iterable[str], second: Iterable[str]) -> bool:
    """Whether both have a mail address, or both a phone number, and they share neither."""
    one, other = _contacts(first), _contacts(second)
    shared_kinds = {"@" in each for each in one} & {"@" in each for each in other}
    return bool(shared_kinds) and one.isdisjoint(other)


def namesake_in(tx: Tx, memory_id: UUID, name: str) -> UUID | None:
    """The entity that the memory means by this name, unless it was the first to have the name."""
    query = select(Mention.entity_id, Mention.memory_id).where(
        Mention.label == label_of(tx, name), Mention.role == "name"
    )
    rows = tx.exec(query.order_by(col(Mention.entity_id))).all()
    return next((e for e, memory in rows if memory == memory_id and e != rows[0][0]), None)


def known_as(tx: Tx, name: str) -> tuple[Entity, list[str]] | None:
    """The one entity with this name, and all its names."""
    query = select(Mention.entity_id).where(Mention.label == label_of(tx, name)).distinct()
    if not subject_key(name) or len(found := tx.exec(query).all()) != 1:
        return None
    return tx.get_one(Entity, found[0]), names_of(tx, found)[found[0]]


def naming(tx: Tx, name: str) -> SelectOfScalar[Any]:
    """The memories that mention someone by this name."""
    return select(Mention.memory_id).where(Mention.label == label_of(tx, name))


def names_of(tx: Tx, entity_ids: Sequence[UUID]) -> dict[UUID, list[str]]:
    query = select(Mention).where(col(Mention.entity_id).in_(entity_ids))
    names = defaultdict[UUID, dict[int, str]](dict)
    for mention in tx.exec(query.order_by(col(Mention.role) != "name", col(Mention.id))):
        names[mention.entity_id].setdefault(mention.label, mention.name)
    return {entity_id: list(own.values()) for entity_id, own in names.items()}


def addresses_among(names: Iterable[str]) -> list[str]:
    return [name for name in names if _EMAIL.fullmatch(name) and " " not in name]


def named_in(tx: Tx, memory_id: UUID) -> list[Named]:
    """A memory's entities, in the form that `link` takes."""
    query = select(Entity, Mention).where(
        Mention.memory_id == memory_id, Mention.entity_id == Entity.id
    )
    found: dict[UUID, Named] = {}
    for entity, mention in sorted(tx.exec(query), key=lambda row: row[1].role != "name"):
        named = found.setdefault(entity.id, Named(name=mention.name, type=entity.kind))
        named.aliases.append(mention.name)
    return list(found.values())


def unlink_dropped(tx: Tx, memory_id: UUID, before: str, after: str) -> None:
    """Forget the names that a correction took out."""
    for mention in tx.exec(select(Mention).where(Mention.memory_id == memory_id)).all():
        if wording.find_quote(before, mention.name) and not wording.find_quote(after, mention.name):
            tx.delete(mention)


def _identifier(name: str) -> str | None:
    plain = wording.fold(name)
    if _PHONE.fullmatch(plain):
        return re.sub(r"\D", "", plain)[-_PHONE_DIGITS:]
    return plain if _EMAIL.fullmatch(plain) else None


def label_of(tx: Tx, name: str) -> int:
    return tx.label("entity name", _identifier(name) or subject_key(name))


def _create(tx: Tx, named: Named) -> UUID:
    entity = Entity(user_id=tx.user_id, kind=named.type)
    tx.add(entity)
    tx.flush()
    return entity.id


def _merge(tx: Tx, entity_ids: list[UUID]) -> UUID:
    oldest, *others = entity_ids
    if others:
        tx.exec(update(Mention).where(col(Mention.entity_id).in_(others)).values(entity_id=oldest))
        tx.exec(delete(Entity).where(col(Entity.id).in_(others)))
    return oldest
