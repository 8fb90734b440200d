"""Lists and shows entries."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Annotated, Any, Literal
from uuid import UUID

from pydantic import BaseModel, Field
from sqlalchemy import (
    ARRAY,
    ColumnElement,
    LargeBinary,
    Text,
    Uuid,
    any_,
    cast,
    literal,
    text,
    type_coerce,
)
from sqlmodel import col, func, or_, select

from lifeloom.core.accounts.users import language_for, within_days, zone_of
from lifeloom.core.app import Tx
from lifeloom.core.clock import Day
from lifeloom.core.language import translate
from lifeloom.core.paging import Page, Paging, page_of
from lifeloom.core.rows import by_id
from lifeloom.features.ledger.booking import evidence_of
from lifeloom.features.ledger.categories import Category
from lifeloom.features.ledger.models import Entry, Evidence, State
from lifeloom.features.ledger.money import Currency, exact, written
from lifeloom.features.ledger.sighting import KIND_NAMES, Channel, Direction, Kind
from lifeloom.features.ledger.similarity import Seen

AccountId = Annotated[str, Field(pattern=r"^-?[0-9]{1,19}$")]
Only = Literal["missed", "duplicates", "removed"]
FIRST_LOOK = 2000  # the latest entries, which mostly fill the first page of a search
_PHONE = "channel IN ('text', 'notification')"
# On a statement, since the phone began to report, and not reported by it.
_MISSED = f"""
    occurred_at >= (SELECT min(occurred_at) FROM ledger_evidence WHERE {_PHONE})
    AND (SELECT bool_or(channel = 'statement') AND NOT bool_or({_PHONE})
         FROM ledger_evidence WHERE entry_id = ledger_entries.id)
"""


class Filter(BaseModel):
    q: str = ""  # part of the merchant or the note
    start: Day | None = None
    end: Day | None = None  # included
    kind: Kind | None = None
    category: Category | None = None
    currency: Currency | None = None
    account: AccountId | None = None
    only: Only | None = None


@dataclass(frozen=True)
class SourceView:
    id: UUID
    event_id: UUID | None
    channel: Channel
    occurred_at: datetime
    amount: Decimal
    currency: str
    merchant: str


@dataclass(frozen=True)
class EntryView:
    id: UUID
    state: State
    amount: Decimal
    currency: str
    kind: Kind
    direction: Direction
    occurred_at: datetime
    has_time: bool  # False: only the day is known
    merchant: str
    category: str | None  # None for transfers and repayments
    account: str
    note: str
    refund_of: UUID | None
    may_duplicate: UUID | None
    event_ids: list[UUID]
    sources: list[SourceView]


def conditions(tx: Tx, wanted: Filter, *also: Any, newest: int | None = None) -> list[Any]:
    """With `newest`, a search may leave out all but that many of the latest entries."""
    found: list[Any] = [Entry.state == ("removed" if wanted.only == "removed" else "booked")]
    found += [*also, *within_days(tx, Entry.occurred_at, wanted.start, wanted.end)]
    if wanted.kind:
        found.append(Entry.kind == wanted.kind)
    if wanted.currency:
        found.append(Entry.currency == wanted.currency)
    if wanted.category:
        found.append(func.coalesce(Entry.category, "other") == wanted.category)
        found.append(col(Entry.kind).not_in(["transfer", "repayment"]))
    if wanted.account:
        label = int(wanted.account)
        found.append(Entry.account_label == (label if abs(label) < 2**63 else 0))
    if wanted.only == "missed":
        found.append(text(_MISSED))
    if wanted.only == "duplicates":
        twins = select(Entry.twin_id).where(col(Entry.twin_id).is_not(None)).correlate(None)
        found.append(or_(col(Entry.twin_id).is_not(None), col(Entry.id).in_(twins)))
    return [*found, _naming(tx, wanted.q, found, newest)] if wanted.q.strip() else found


def _naming(tx: Tx, words: str, others: list[Any], newest: int | None) -> ColumnElement[bool]:
    """Text is sealed, so it is searched here, with as little work for each row as can be."""
    terms, unseal = words.casefold().split(), tx.app.keyring.open
    sealed = (type_coerce(column, LargeBinary) for column in (Entry.merchant, Entry.note))
    query = select(cast(Entry.id, Text), *sealed).where(*others)

    def matching(query: Any) -> list[str]:
        ids = []
        for entry_id, merchant, note in tx.connection().execute(query).all():
            both = (unseal(merchant) + b" " + unseal(note)).decode().casefold()
            for term in terms:
                if term not in both:
                    break
            else:
                ids.append(entry_id)
        return ids

    latest = query.order_by(col(Entry.occurred_at).desc(), col(Entry.id).desc()).limit(FIRST_LOOK)
    if newest is None or len(ids := matching(latest)) < newest:
        ids = matching(query)
    return col(Entry.id) == any_(literal(list(map(UUID, ids)), ARRAY(Uuid)))


def list_entries(tx: Tx, wanted: Filter, paging: Paging) -> Page[EntryView]:
    found = conditions(tx, wanted, newest=None if paging.cursor else paging.limit + 1)
    page = page_of(tx, select(Entry).where(*found), paging, by="occurred_at")
    return Page(views(tx, page.items), page.next_cursor)


def count_entries(tx: Tx, wanted: Filter) -> int:
    return tx.exec(select(func.count()).select_from(Entry).where(*conditions(tx, wanted))).one()


def view_entry(tx: Tx, entry_id: UUID) -> EntryView:
    return views(tx, [tx.need(Entry, entry_id)])[0]


def view_entries(tx: Tx, entry_ids: Sequence[UUID]) -> list[EntryView]:
    """In the order given."""
    loaded = by_id(tx, Entry, entry_ids)
    return views(tx, [loaded.get(each) or tx.need(Entry, each) for each in entry_ids])


def entries_from(tx: Tx, event_id: UUID, limit: int = 20) -> list[EntryView]:
    """What was booked from this event."""
    shown = col(Entry.id).in_(select(Evidence.entry_id).where(Evidence.event_id == event_id))
    query = select(Entry).where(shown, Entry.state == "booked").order_by(col(Entry.occurred_at))
    return views(tx, tx.exec(query.limit(limit)).all())


def views(tx: Tx, entries: Sequence[Entry]) -> list[EntryView]:
    zone, evidence = zone_of(tx), defaultdict[UUID | None, list[Seen]](list)
    for seen in evidence_of(tx, [entry.id for entry in entries]):
        evidence[seen.entry_id].append(seen)

    def source(seen: Seen) -> SourceView:
        s = seen.sighting
        when = s.occurred_at.astimezone(zone)
        return SourceView(
            seen.id, seen.event_id, s.channel, when, exact(s.amount), s.currency, s.merchant
        )

    return [
        EntryView(
            *(e.id, e.state, exact(e.amount), e.currency, e.kind, e.direction),
            *(e.occurred_at.astimezone(zone), e.has_time, e.merchant, category_of(e)),
            *(e.account, e.note, e.refund_of, e.twin_id),
            list(dict.fromkeys(each.event_id for each in evidence[e.id] if each.event_id)),
            list(map(source, evidence[e.id])),
        )
        for e in entries
    ]


def category_of(entry: Entry) -> str | None:
    return None if entry.kind in ("transfer", "repayment") else entry.category or "other"


def described(tx: Tx, entry: EntryView) -> str:
    """One line, in the user's language."""
    language = language_for(tx)
    when = f"{entry.occurred_at:%Y-%m-%d %H:%M}" if entry.has_time else entry.occurred_at.date()
    kind = translate(language, KIND_NAMES[entry.kind])
    amount = written(entry.amount, entry.currency, language)
    return f"{when} {kind} {amount} {entry.merchant}".strip()
