"""Makes entities of correspondents, by rule."""

from collections import defaultdict
from collections.abc import Sequence
from functools import partial
from itertools import batched
from uuid import UUID

from sqlmodel import col, delete, select, update

from lifeloom.core import outbox
from lifeloom.core.app import Tx
from lifeloom.core.jobs import Job
from lifeloom.services.memory import entities
from lifeloom.services.memory.models import Entity, Mention
from lifeloom.services.people import identity
from lifeloom.services.people.correspondents import SETTLE_KIND
from lifeloom.services.people.models import Correspondent


def _settle(tx: Tx, _: set[UUID]) -> None:
    identity.learn(tx)
    unlisted = select(Correspondent).where(~col(Correspondent.is_listed))
    for rows in batched(tx.exec(unlisted.order_by(col(Correspondent.id))).all(), 1000):
        ids = [row.id for row in rows]
        named = select(Mention.id).where(col(Mention.correspondent_id).in_(ids))
        outdated = tx.exec(named).all()
        _list(tx, [row for row in rows if row.kind and not row.is_own])
        tx.exec(delete(Mention).where(col(Mention.id).in_(outdated)))  # last, so entities stay
        tx.exec(update(Correspondent).where(col(Correspondent.id).in_(ids)).values(is_listed=True))
        tx.announce("memories")


def _list(tx: Tx, rows: Sequence[Correspondent]) -> None:
    """An address decides who it is. A name only finds an entity that has no address yet."""
    labels = {text: entities.label_of(tx, text) for row in rows for text in (row.name, row.address)}
    query = select(Mention.label, Entity).where(
        col(Mention.label).in_(set(labels.values())),
        Mention.role != "alias",
        Mention.entity_id == Entity.id,
    )
    holders = defaultdict[int, list[Entity]](list)
    for label, entity in tx.exec(query.distinct()):
        holders[label].append(entity)
    names = entities.names_of(tx, [entity.id for found in holders.values() for entity in found])
    addressed = {entity_id for entity_id, own in names.items() if entities.addresses_among(own)}
    mentions = []
    for row in rows:
        namesakes = [
            each
            for each in holders[labels[row.name]]
            if row.name and each.kind == row.kind and each.id not in addressed
        ]
        found = holders[labels[row.address]] or namesakes * (len(namesakes) == 1)
        entity = found[0] if found else Entity(user_id=tx.user_id, kind="person")
        entity.kind = row.kind or entity.kind
        tx.add(entity)
        addressed.add(entity.id)
        mention = partial(Mention, user_id=tx.user_id, entity_id=entity.id, correspondent_id=row.id)
        if row.name:
            mentions.append(mention(role="name", name=row.name, label=labels[row.name]))
        mentions.append(mention(role="identifier", name=row.address, label=labels[row.address]))
    tx.flush()
    tx.add_all(mentions)
    tx.flush()


SETTLE = Job(SETTLE_KIND, outbox.claiming(_settle, locks_events=True))
