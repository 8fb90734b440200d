"""What a sum may lack, in words for the model."""

from collections.abc import Iterator
from datetime import date

from sqlalchemy.dialects.postgresql import distinct_on
from sqlmodel import col, func, select

from lifeloom.core.accounts.users import today
from lifeloom.core.app import Tx
from lifeloom.core.outbox import Task
from lifeloom.features.ledger import reports
from lifeloom.features.ledger.accounts.directory import Directory
from lifeloom.features.ledger.filters import Filter
from lifeloom.features.ledger.models import Entry, Evidence
from lifeloom.features.ledger.sighting import Sighting
from lifeloom.features.ledger.statements.imports import count_waiting
from lifeloom.features.ledger.texts.holds import pending_holds
from lifeloom.features.ledger.texts.models import MoneyText
from lifeloom.services.llm.prompts import fence


def gaps_in(tx: Tx, wanted: Filter) -> Iterator[str]:
    in_period = col(Entry.day).between(wanted.start or date.min, wanted.end or date.max)
    unsure = select(func.count()).where(Entry.state == "unsure", in_period)
    waiting = select(func.count()).where(MoneyText.state == "waiting")
    unread = select(func.count()).where(col(Task.kind).in_(["read", "find_payments"]))
    sides = select(func.count()).where(
        col(Entry.likeness_label).is_not(None), col(Entry.twin_id).is_(None), in_period
    )
    for count, what in (
        (count_waiting(tx), "Not counted, statements that wait for the user's answer"),
        (tx.exec(unsure).one(), "Not counted, possible payments that wait for review"),
        (tx.exec(waiting).one(), "Not counted, texts with an amount that wait for review"),
        (len(pending_holds(tx)), "Not counted, holds on a card that are still pending"),
        (tx.exec(unread).one(), "Not counted, files and messages that are still being read"),
        (tx.exec(sides).one(), "Counted, but in review as possible transfers between own accounts"),
    ):
        if count:
            yield f"{what}: {count}."
    for each in reports.in_doubt(tx, wanted):
        yield (
            f"Counted once, but in review as possibly two payments each: {each.count}, "
            f"of {each.amount} {each.currency} together."
        )
    yield from _late_refunds(tx, wanted)
    yield from _coverage(tx, wanted)


def _late_refunds(tx: Tx, wanted: Filter) -> Iterator[str]:
    for each in reports.refunds_of_earlier_purchases(tx, wanted):
        yield (
            f"Refunds of {each.refunded} {each.currency} came in this period, but count with "
            "their earlier purchases: kind=refund shows them."
        )


def _coverage(tx: Tx, wanted: Filter) -> Iterator[str]:
    is_row = Evidence.channel == "statement"
    first = tx.exec(select(func.min(Evidence.day)).where(is_row)).one()
    if first and first > (wanted.start or date.min):
        yield f"Statements begin on {first}."
    last_rows = select(col(Evidence.sighting)).where(is_row)
    event = col(Evidence.event_id)
    in_order = last_rows.ext(distinct_on(event)).order_by(event, col(Evidence.day).desc())
    accounts, ends = Directory(tx).by_id, dict[str, date]()
    for row in map(Sighting.unpacked, tx.exec(in_order)):
        if row.provider or wanted.account in (None, row.account_id):
            account = accounts.get(row.account_id)
            name = row.provider or (account.name if account else "unnamed account")
            ends[name] = max(row.day, ends.get(name, date.min))
    end = min(wanted.end or date.max, today(tx))
    if short := "; ".join(f"{name}: {day}" for name, day in sorted(ends.items()) if day < end):
        yield f"Later payments may be missing. The statements' last days:\n{fence(short)}"
