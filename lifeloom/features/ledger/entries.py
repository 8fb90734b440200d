"""Lists and shows entries."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from itertools import islice
from uuid import UUID

from sqlalchemy import ARRAY, Date, Text, all_, cast, literal, tuple_
from sqlmodel import col, select

from lifeloom.core.accounts.users import language_for
from lifeloom.core.app import Tx
from lifeloom.core.language import translate
from lifeloom.core.paging import Page, Paging, cursor_after, read_cursor
from lifeloom.core.rows import by_id
from lifeloom.features.ledger.figures import Figures
from lifeloom.features.ledger.filters import SEALED, Filter, conditions, day_column
from lifeloom.features.ledger.models import Entry, Evidence, State
from lifeloom.features.ledger.money import exact, written
from lifeloom.features.ledger.nearby import evidence_by_entry
from lifeloom.features.ledger.sighting import KIND_NAMES, Channel, Direction, Kind, Sighting
from lifeloom.features.ledger.similarity import Seen
from lifeloom.features.ledger.subtotals import days_without

FIRST_LOOK = 200  # entries opened at first; then five times as many each time, up to
LONGEST_LOOK = 25_000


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
class PartView:
    category: str | None
    amount: Decimal


@dataclass(frozen=True)
class EntryView:
    id: UUID
    state: State
    amount: Decimal
    currency: str
    kind: Kind
    direction: Direction
    day: date  # where it was paid
    occurred_at: datetime  # on that place's clock
    has_time: bool  # False: only the day is known
    merchant: str
    category: str | None  # None for transfers and repayments
    account: str
    note: str
    refund_of: UUID | None
    may_duplicate: UUID | None
    event_ids: list[UUID]
    sources: list[SourceView]
    counts_on: date  # in sums: its day, or a refund's purchase's
    other_side: UUID | None  # the same money in another of the user's accounts, or so it seems
    foreign_amount: Decimal | None  # its price, where that was in another currency
    foreign_currency: str | None
    tags: Sequence[str]
    split: list[PartView]  # the whole amount by category; empty if it has just one


def matching(
    tx: Tx, wanted: Filter, before: tuple[datetime, UUID] | None = None
) -> Iterator[tuple[UUID, Figures]]:
    """Newest first. Entries are opened only as far as they are asked for."""
    wanted = wanted.resolved(tx)
    order = col(Entry.day), col(Entry.occurred_at), col(Entry.id)
    query = select(cast(Entry.id, Text), SEALED).where(
        Entry.day >= (wanted.start or date.min),  # for the index: nothing counts after its day
        day_column(wanted).between(wanted.start or date.min, wanted.end or date.max),
        *conditions(tx, wanted),
    )
    if barren := days_without(tx, wanted):
        query = query.where(col(Entry.counts_on) != all_(literal(barren, ARRAY(Date))))
    query, limit = query.order_by(*(each.desc() for each in order)), FIRST_LOOK
    while True:
        rest = query
        if before:
            rest = query.where(tuple_(*order) < tuple_(*map(literal, (before[0].date(), *before))))
        rows = tx.connection().execute(rest.limit(limit)).all()
        yield from ((UUID(row[0]), figures) for row, figures in wanted.sift(tx, rows))
        if len(rows) < limit:
            return
        last = Figures.unpacked(tx.app.keyring.open(rows[-1][1]))
        before, limit = (last.occurred_at, UUID(rows[-1][0])), min(5 * limit, LONGEST_LOOK)


def list_entries(tx: Tx, wanted: Filter, paging: Paging) -> Page[EntryView]:
    before = read_cursor(paging.cursor) if paging.cursor else None
    found = list(islice(matching(tx, wanted, before), paging.limit + 1))
    ids = [entry_id for entry_id, _ in found[: paging.limit]]
    loaded = by_id(tx, Entry, ids)
    items = views(tx, [loaded[each] for each in ids if each in loaded])
    if len(found) <= paging.limit:
        return Page(items)
    return Page(items, cursor_after(found[-2][1].occurred_at, ids[-1]))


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
    ids = [entry.id for entry in entries]
    evidence = evidence_by_entry(tx, ids)
    doubling = "SELECT twin_id, id FROM ledger_entries WHERE twin_id = ANY(%b) ORDER BY id DESC"
    doubles = dict(tx.sql(doubling, ids).all())

    def source(seen: Seen) -> SourceView:
        s = seen.sighting
        return SourceView(
            seen.id,
            seen.event_id,
            s.channel,
            s.occurred_at,
            exact(s.amount),
            s.currency,
            s.merchant,
        )

    def view(entry: Entry) -> EntryView:
        f, own = entry.figures, evidence[entry.id]
        price = next((e.sighting for e in own if e.sighting.currency != f.currency), None)
        parts = [PartView(category, exact(share)) for category, share in f.shares.items()]
        return EntryView(
            *(entry.id, entry.state, exact(f.amount), f.currency, f.kind, f.direction),
            *(f.day, f.occurred_at, f.has_time, f.merchant, f.shown_category),
            *(f.account, f.note, entry.refund_of, entry.twin_id or doubles.get(entry.id)),
            list(dict.fromkeys(each.event_id for each in own if each.event_id)),
            list(map(source, own)),
            counts_on=entry.counts_on,
            other_side=entry.partner_id,
            foreign_amount=exact(price.amount) if price else None,
            foreign_currency=price.currency if price else None,
            tags=f.tags,
            split=[] if list(f.shares) == [f.shown_category] else parts,
        )

    return list(map(view, entries))


def described(tx: Tx, entry: EntryView | Sighting) -> str:
    """One line, in the user's language."""
    language = language_for(tx)
    when = f"{entry.occurred_at:%Y-%m-%d %H:%M}" if entry.has_time else entry.day
    kind = translate(language, KIND_NAMES[entry.kind])
    amount = written(entry.amount, entry.currency, language)
    return f"{when} {kind} {amount} {entry.merchant}".strip()
