"""Tools for the ledger. Every sum is made here, so the model never adds."""

from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from itertools import islice
from typing import Annotated, Any
from uuid import UUID

from pydantic import BeforeValidator, Field

from lifeloom.core.accounts.users import language_for, localise
from lifeloom.core.app import Tx
from lifeloom.core.clock import Day, Moment
from lifeloom.core.errors import InvalidError
from lifeloom.core.language import counted, plural
from lifeloom.core.paging import Paging, offset_of, slice_of
from lifeloom.features.ledger import (
    budgets,
    corrections,
    editing,
    entries,
    recurring,
    reports,
    topics,
    undoing,
)
from lifeloom.features.ledger.accounts.directory import Directory
from lifeloom.features.ledger.category_list import CategoryName
from lifeloom.features.ledger.editing import Name
from lifeloom.features.ledger.entries import EntryView
from lifeloom.features.ledger.figures import MOVES
from lifeloom.features.ledger.filters import Filter
from lifeloom.features.ledger.gaps import gaps_in
from lifeloom.features.ledger.models import Budget
from lifeloom.features.ledger.money import Amount, Currency, exact, written
from lifeloom.features.ledger.sighting import Kind
from lifeloom.features.ledger.subtotals import Subtotal
from lifeloom.features.ledger.tags import Tag, Tags, listed
from lifeloom.services.gateway.tool import Arguments, Result, Source, ToolList, go_on
from lifeloom.services.llm.prompts import fence

MAX_LINES = 40
HINTS = 15

TOOLS = ToolList()
Ids = Annotated[list[UUID], Field(min_length=1, max_length=200), BeforeValidator(listed)]


class Which(Arguments):
    start: Day | None = None
    end: Day | None = Field(default=None, description="included")
    merchant: Annotated[list[Name], Field(max_length=30), BeforeValidator(listed)] = Field(
        default=[], description="any of"
    )
    query: Name = ""
    category: CategoryName | None = None
    tag: Tag | None = None
    account: Name = ""
    kind: Kind | None = None

    def as_filter(self, tx: Tx) -> Filter:
        same = self.model_dump(include={"start", "end", "category", "tag", "kind"})
        account = _account_id(tx, self.account) if self.account else None
        return Filter(q=self.query, any_of=self.merchant, account=account, **same).resolved(tx)


class Spending(Which):
    by: reports.Grouping = "category"
    cursor: str | None = None


class Listing(Which):
    largest_first: bool = False
    cursor: str | None = None


class Payment(Arguments):
    amount: Amount
    merchant: Name = ""
    kind: Kind = "expense"
    currency: Currency | None = None
    occurred_at: Moment | None = None
    category: CategoryName | None = None
    tags: Tags = Field(default=[])


class Change(Arguments):
    ids: Ids
    category: CategoryName | None = None
    whole_merchant: bool = Field(default=False, description="also its others, and future ones")
    add_tags: Tags = Field(default=[])
    remove_tags: Tags = Field(default=[])
    split: list[editing.Part] | None = None
    merchant: Name | None = None
    amount: Amount | None = None
    kind: Kind | None = None
    occurred_at: Moment | None = None
    note: str | None = Field(default=None, max_length=1000)


def _account_id(tx: Tx, name: str) -> str:
    directory = Directory(tx)
    accounts, known = directory.by_id.values(), directory.named(name)
    found = [known] if known else [a for a in accounts if name.casefold() in a.name.casefold()]
    if len(found) != 1:
        names = ", ".join(each.name for each in found or accounts)
        raise InvalidError("Name one account of these: $names", names=fence(names))
    return str(found[0].id)


def _figures(each: reports.Sum) -> str:
    refunds = f" (after {each.refunded} refunded)" if each.refunded else ""
    entries = counted(each.count, "entry", "entries")
    return f"spent {each.spent}{refunds}, income {each.income} {each.currency}, {entries}"


def _totals(wanted: Filter, parts: list[Subtotal]) -> str:
    """The exact count and totals, in one line."""
    moved = defaultdict[tuple[str, str], Decimal](Decimal)
    for part in parts:
        if part.kind in MOVES:
            moved[part.currency, part.direction] += part.amount
    moves = ", ".join(f"{exact(n)} {currency} {way}" for (currency, way), n in moved.items())
    count = counted(sum(part.entries for part in parts), "entry", "entries")
    line = [f"{count} from {wanted.start or 'the first'} to {wanted.end or 'the last'}."]
    line += [f"Total: {_figures(each)}." for each in reports.grouped(parts, None)]
    if moves:
        line.append(f"Transfers and repayments, which are neither: {moves}.")
    return " ".join(line)


def _hint(tx: Tx, wanted: Filter) -> list[str]:
    """When a name finds nothing, the books may spell it otherwise."""
    by: reports.Grouping = "tag" if wanted.tag else "merchant"
    wider = Filter(start=wanted.start, end=wanted.end)
    found = reports.sums(tx, wider, by) if wanted.tag or wanted.searches else []
    names = list(dict.fromkeys(each.key for each in found if each.key))
    heading = f"by={by} has {len(names)} names in this period, first:"
    return [heading, fence("; ".join(names[:HINTS]))] if names else []


def _answer(tx: Tx, wanted: Filter, parts: list[Subtotal], lines: Sequence[str]) -> str:
    body = [fence("\n".join(lines))] if lines else [] if parts else _hint(tx, wanted)
    return "\n".join([_totals(wanted, parts), *body, *gaps_in(tx, wanted)])


def _line(tx: Tx, entry: EntryView) -> str:
    split = " + ".join(f"{part.category} {part.amount}" for part in entry.split)
    details = (
        *(entries.described(tx, entry), entry.kind in MOVES and entry.direction),
        *(split or entry.category, entry.account, *(f"#{tag}" for tag in entry.tags)),
        entry.note[:80] + "…" * (len(entry.note) > 80),
    )
    return ", ".join(each for each in details if each)


def _has_books(tx: Tx) -> bool:
    query = "SELECT EXISTS (SELECT FROM ledger_entries) OR EXISTS (SELECT FROM ledger_imports)"
    return bool(tx.sql(query).scalar())


@TOOLS.read("standard", is_available=_has_books, topic=topics.SUM)
def sum_spending(tx: Tx, arguments: Spending) -> Result:
    """Exact totals from the ledger. Never add amounts yourself."""
    wanted, by = arguments.as_filter(tx), arguments.by
    parts = reports.parts_for(tx, wanted, by)
    page = slice_of(reports.grouped(parts, by), Paging(arguments.cursor, MAX_LINES))
    lines = [f"{each.key or 'unnamed'}: {_figures(each)}" for each in page.items]
    return Result(_answer(tx, wanted, parts, lines) + go_on(page))


@TOOLS.read("standard", is_available=_has_books, topic=topics.LIST)
def list_payments(tx: Tx, arguments: Listing) -> Result:
    """Payments with ids, newest first, and their total."""
    wanted, paging = arguments.as_filter(tx), Paging(arguments.cursor, MAX_LINES)
    found = entries.matching(tx, wanted)
    if arguments.largest_first:
        found = iter(sorted(found, key=lambda each: -wanted.share_of(each[1])))
    page = slice_of([i for i, _ in islice(found, offset_of(paging) + MAX_LINES + 1)], paging)
    lines, sources = [], []
    for entry in entries.view_entries(tx, page.items):
        cited = [Source(event_id, entries.described(tx, entry)) for event_id in entry.event_ids[:1]]
        twin = [f"may duplicate {entry.may_duplicate}"] if entry.may_duplicate else []
        marks = [each.mark for each in cited]
        lines.append(" ".join([_line(tx, entry), f"id={entry.id}", *twin, *marks]))
        sources += cited
    parts = reports.parts_for(tx, wanted, None)
    return Result(_answer(tx, wanted, parts, lines) + go_on(page), sources)


@TOOLS.read(is_available=_has_books, topic=topics.BUDGETS)
def list_budgets(tx: Tx, month: reports.Month | None = None, cursor: str | None = None) -> Result:
    """Budgets of a month (YYYY-MM), and subscriptions and other recurring charges."""
    lines = [
        f"Budget for {b.category or 'everything'}: {b.spent} of {b.amount} {b.currency} spent "
        f"in {month or 'this month'}, {b.amount - b.spent} left"
        for b in budgets.list_budgets(tx, month)
    ] + [
        f"{r.merchant}: {r.amount} {r.currency} {r.period}, next on {r.next_on}"
        + (f"; since {r.changed_on}, before that {r.earlier_amount}" if r.changed_on else "")
        for r in recurring.list_recurring(tx)
    ]
    page = slice_of(lines, Paging(cursor, MAX_LINES))
    found = fence("\n".join(page.items)) if lines else "No budgets and no recurring charges."
    gaps = gaps_in(tx, reports.month_from(reports.first_day(tx, month)))
    return Result("\n".join([found, *gaps]) + go_on(page))


def _undo_add(tx: Tx, undo: dict[str, Any]) -> None:
    corrections.withdraw_evidence(tx, UUID(undo["id"]))


@TOOLS.write(undo=_undo_add, topic=topics.ADD)
def add_payment(tx: Tx, arguments: Payment) -> Result:
    """Book a payment that the user tells you of, such as one in cash."""
    new = editing.NewEntry.model_validate(arguments.model_dump())
    entry = entries.view_entry(tx, editing.add_entry(tx, new))
    summary = localise(tx, "Booked: $entry", entry=entries.described(tx, entry))
    return Result(f"Booked, id={entry.id}", summary=summary, undo={"id": str(entry.sources[-1].id)})


def _named(tx: Tx, found: Sequence[EntryView]) -> dict[str, object]:
    """The values of a summary."""
    some = [entries.described(tx, each) for each in found[:3]] + ["…"] * (len(found) > 3)
    return {"n": len(found), "entries": "; ".join(some)}


@TOOLS.write(undo=undoing.undo_change, is_available=_has_books, topic=topics.CHANGE)
def change_payments(tx: Tx, arguments: Change) -> Result:
    """Recategorise, tag or correct payments."""
    changes = editing.Changes.model_validate(arguments.model_dump())
    undo = undoing.change(tx, arguments.ids, changes, whole_merchant=arguments.whole_merchant)
    if not (undo["rules"] or any(each["edits"] for each in undo["entries"])):
        return Result("Nothing changed. They are so already, or are transfers, with no category.")
    found = entries.view_entries(tx, list(dict.fromkeys(arguments.ids)))
    said = plural("Changed $n entry: $entries", "Changed $n entries: $entries")
    text = f"Changed {len(found)}. The first is now:\n{fence(_line(tx, found[0]))}"
    return Result(text, summary=localise(tx, said, **_named(tx, found)), undo=undo)


@TOOLS.write(undo=undoing.undo_merge, is_available=_has_books, topic=topics.MERGE)
def merge_payments(tx: Tx, ids: Ids) -> Result:
    """Make one payment of entries that show the same one; or a transfer, of one out and one in."""
    merged, undo = undoing.merge(tx, ids)
    entry = entries.view_entry(tx, merged)
    summary = localise(tx, "Merged into one: $entry", entry=entries.described(tx, entry))
    return Result(f"Merged:\n{fence(_line(tx, entry))}", summary=summary, undo=undo)


@TOOLS.write(undo=undoing.undo_removal, is_available=_has_books, topic=topics.REMOVE)
def remove_payments(tx: Tx, ids: Ids) -> Result:
    """Take payments out of the books."""
    named = _named(tx, entries.view_entries(tx, list(dict.fromkeys(ids))))
    said = plural("Took out $n entry: $entries", "Took out $n entries: $entries")
    return Result("Removed.", summary=localise(tx, said, **named), undo=undoing.remove(tx, ids))


def _undo_budget(tx: Tx, undo: dict[str, Any]) -> None:
    if budget := tx.get(Budget, UUID(undo["id"])):
        # Earlier releases kept one amount for all months.
        budgets.set_amounts(tx, budget, undo.get("amounts", {"1970-01": undo.get("amount") or "0"}))


@TOOLS.write(undo=_undo_budget, topic=topics.SET_BUDGET)
def set_budget(tx: Tx, new: budgets.NewBudget) -> Result:
    """Set a monthly budget."""
    before = budgets.budget_for(tx, new).amounts
    budget = budgets.set_budget(tx, new)
    name = budgets.name_of(tx, budget)
    amount = written(budget.amount, budget.currency, language_for(tx))
    summary = localise(tx, "Set the monthly budget for $name to $amount", name=name, amount=amount)
    text = f"Set. {budget.spent} {budget.currency} is spent so far."
    return Result(text, summary=summary, undo={"id": str(budget.id), "amounts": before})
