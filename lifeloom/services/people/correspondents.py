"""Keeps who appears in which event."""

from collections.abc import Collection, Sequence
from datetime import timedelta
from typing import NamedTuple
from uuid import UUID

from sqlmodel import col, select

from lifeloom.core import clock, outbox
from lifeloom.core.app import Tx
from lifeloom.services.events.models import Event
from lifeloom.services.people import kinds
from lifeloom.services.people.models import Appearance, Correspondent, Kind, Party, Role

SETTLE_KIND = "settle_people"
# Settling reads every appearance, so it does not follow each batch of an import.
IMPORT_SIZE, IMPORT_PAUSE = 300, timedelta(seconds=5)
MAX_NAME = 100
MAX_ADDRESS = 254


class Seen(NamedTuple):
    event_id: UUID
    party: Party
    role: Role
    kind: Kind | None = None  # None: this event does not make them an entity


def label_of(tx: Tx, party: Party) -> int:
    return tx.label("correspondent", party.key)


def note(tx: Tx, every: Sequence[Seen]) -> None:
    """The caller holds the lock on events. Entities and the user's own addresses follow later."""
    seen = [e for e in every if "@" in e.party.address and len(e.party.address) <= MAX_ADDRESS]
    if not seen:
        return
    labels = {party: label_of(tx, party) for party in {each.party for each in seen}}
    query = select(Correspondent).where(col(Correspondent.label).in_(set(labels.values())))
    rows = {row.label: row for row in tx.exec(query)}
    for each in seen:
        if (label := labels[each.party]) not in rows:
            rows[label] = Correspondent(
                user_id=tx.user_id,
                label=label,
                domain_label=_domain_label(tx, each.party),
                address=each.party.address.lower(),
            )
            tx.add(rows[label])
        _update(rows[label], each)
    tx.flush()
    tx.sql(
        "INSERT INTO appearances (user_id, event_id, correspondent_id, role) SELECT %s, * "
        "FROM unnest(%b::uuid[], %b::uuid[], %b::text[]) ON CONFLICT DO NOTHING",
        tx.user_id,
        [each.event_id for each in seen],
        [rows[labels[each.party]].id for each in seen],
        [each.role for each in seen],
    )
    if not outbox.waiting(tx, SETTLE_KIND):
        settle_later(tx, IMPORT_PAUSE if len(seen) >= IMPORT_SIZE else timedelta(0))


def settle_later(tx: Tx, pause: timedelta = timedelta(0)) -> None:
    outbox.enqueue(tx, SETTLE_KIND, [outbox.own_subject(tx)], clock.now() + pause)


def acquainted(tx: Tx, senders: Collection[Party]) -> set[Party]:
    """Those whom the user has dealings with, or at whose organisation they know a person."""
    labels = {each: (label_of(tx, each), _domain_label(tx, each)) for each in senders}
    query = select(Correspondent.label, Correspondent.domain_label, Correspondent.kind).where(
        col(Correspondent.domain_label).in_({domain for _, domain in labels.values()}),
        col(Correspondent.kind).is_not(None),
        ~col(Correspondent.is_own),
    )
    rows = tx.exec(query).all() if labels else []
    addresses = {label for label, _, _ in rows}
    domains = {domain for _, domain, kind in rows if kind == "person"}
    return {
        party
        for party, (label, domain) in labels.items()
        if label in addresses or (domain in domains and not kinds.is_public(party.domain))
    }


def latest(tx: Tx, address: str, role: Role) -> Event | None:
    """The last event that is from this address, or to it."""
    ids = select(Appearance.event_id).where(
        Appearance.correspondent_id == Correspondent.id,
        Correspondent.label == label_of(tx, Party("", address)),
        Appearance.role == role,
    )
    query = select(Event).where(col(Event.id).in_(ids)).order_by(col(Event.occurred_at).desc())
    return tx.exec(query.limit(1)).first()


def _domain_label(tx: Tx, party: Party) -> int:
    return tx.label("correspondent's domain", kinds.home_of(party.domain))


def _update(row: Correspondent, seen: Seen) -> None:
    """The first name that they give themselves stands, so a later forgery renames no one."""
    name, is_theirs = seen.party.name[:MAX_NAME], seen.role == "from"
    is_better = name and "@" not in name and (is_theirs or not row.name) and not row.is_self_named
    if is_better and not row.is_own:
        row.name, row.is_self_named, row.is_listed = name, is_theirs, False
    if seen.kind and (not row.kind or is_better):
        row.kind, row.is_listed = seen.kind, False
