"""Tools for the ledger. Every sum is made here, so the model never adds."""

from decimal import Decimal
from typing import Any
from uuid import UUID

from pydantic import Field

from lifeloom.core.accounts.users import language_for, localise
from lifeloom.core.app import Tx
from lifeloom.core.clock import Day, Moment
from lifeloom.core.language import counted
from lifeloom.core.paging import Paging
from lifeloom.features.ledger import budgets, corrections, entries, recurring, reports
from lifeloom.features.ledger.categories import Category
from lifeloom.features.ledger.filters import Filter
from lifeloom.features.ledger.models import TOPIC, Budget
from lifeloom.features.ledger.money import Amount, Currency, written
from lifeloom.features.ledger.sighting import Kind
from lifeloom.services.gateway.tool import Arguments, Result, Source, ToolList
from lifeloom.services.llm.prompts import fence

MAX_LINES = 40

TOOLS = ToolList(
    r"\b(?:spen[dt]|cost|pa(?:y|id)|charge|bought|income|earn|salary|refund|subscription|budget"
    r"|counted|categor)|[花付]了|多少钱|消费|支出|收入|工资|退款|订阅|预算|记一?笔|记账|分类|开销"
)


class Which(Arguments):
    start: Day | None = None
    end: Day | None = Field(default=None, description="included")
    merchant: str = Field(default="", max_length=200)
    category: Category | None = None

    def as_filter(self) -> Filter:
        return Filter(q=self.merchant, start=self.start, end=self.end, category=self.category)


class Spending(Which):
    by: reports.Grouping = "category"


class Payment(Arguments):
    amount: Amount
    merchant: corrections.Name = ""
    kind: Kind = "expense"
    currency: Currency | None = None
    occurred_at: Moment | None = None


def _figures(each: reports.Sum) -> str:
    refunds = f" (after {each.refunded} refunded)" if each.refunded else ""
    entries = counted(each.count, "entry", "entries")
    return f"spent {each.spent}{refunds}, income {each.income} {each.currency}, {entries}"


def _has_books(tx: Tx) -> bool:
    return bool(tx.sql("SELECT EXISTS (SELECT FROM ledger_entries)").scalar())


@TOOLS.read("standard", is_available=_has_books)
def sum_spending(tx: Tx, arguments: Spending) -> Result:
    """Exact totals of spending and income from the ledger. Never add amounts yourself."""
    wanted = arguments.as_filter()
    period = f"From {wanted.start or 'the first entry'} to {wanted.end or 'the last'}"
    if not (totals := reports.sums(tx, wanted)):
        return Result(f"{period}: the ledger has no such spending or income.")
    parts = reports.sums(tx, wanted, arguments.by, MAX_LINES + 1)
    lines = "\n".join(f"{each.key or 'unnamed'}: {_figures(each)}" for each in parts[:MAX_LINES])
    more = "\nThere are more; the totals include them." if len(parts) > MAX_LINES else ""
    doubtful = entries.count_entries(tx, wanted.model_copy(update={"only": "duplicates"}))
    caution = f"\nWaiting for review as possible duplicates: {doubtful}." if doubtful else ""
    total = "\n".join(f"Total: {_figures(each)}" for each in totals)
    return Result(
        f"{period}, without transfers and repayments. Never add currencies.\n{total}\n"
        f"By {arguments.by}:\n{fence(lines)}{more}{caution}"
    )


@TOOLS.read("standard", is_available=_has_books)
def list_payments(tx: Tx, arguments: Which) -> Result:
    """List the ledger's entries, newest first."""
    page = entries.list_entries(tx, arguments.as_filter(), Paging(limit=MAX_LINES))
    lines, sources = [], []
    for entry in page.items:
        line = f"{entries.described(tx, entry)} {entry.note[:80]}".strip()
        cited = [Source(event_id, line) for event_id in entry.event_ids[:1]]
        lines.append(" ".join([line, *(each.mark for each in cited)]))
        sources += cited
    more = "\nThere are older ones too. For totals use sum_spending." if page.next_cursor else ""
    return Result(fence("\n".join(lines)) + more if lines else "No such entries.", sources)


@TOOLS.read(is_available=_has_books)
def list_budgets(tx: Tx) -> Result:
    """Budgets with what is left, and subscriptions and other recurring charges."""
    lines = [
        f"Budget for {b.category or 'everything'}: {b.spent} of {b.amount} {b.currency} spent "
        f"this month, {b.amount - b.spent} left"
        for b in budgets.list_budgets(tx)
    ] + [
        f"{r.merchant}: {r.amount} {r.currency} {r.period}, next on {r.next_on}"
        + (f", up from {r.raised_from}" if r.raised_from else "")
        for r in recurring.list_recurring(tx)[:MAX_LINES]
    ]
    return Result(fence("\n".join(lines)) if lines else "No budgets and no recurring charges.")


def _undo_add(tx: Tx, undo: dict[str, Any]) -> None:
    corrections.withdraw_evidence(tx, UUID(undo["id"]))


@TOOLS.write(undo=_undo_add)
def add_payment(tx: Tx, arguments: Payment) -> Result:
    """Book a payment that the user tells you of, such as one in cash."""
    new = corrections.NewEntry.model_validate(arguments.model_dump())
    entry = entries.view_entry(tx, corrections.add_entry(tx, new))
    summary = localise(tx, "Booked: $entry", entry=entries.described(tx, entry))
    return Result("Booked.", summary=summary, undo={"id": str(entry.sources[-1].id)})


def _undo_budget(tx: Tx, undo: dict[str, Any]) -> None:
    if (budget := tx.get(Budget, UUID(undo["id"]))) and undo["amount"]:
        budget.amount = Decimal(undo["amount"])
        tx.announce(TOPIC)
    elif budget:
        budgets.delete_budget(tx, budget.id)


@TOOLS.write(undo=_undo_budget)
def set_budget(tx: Tx, new: budgets.NewBudget) -> Result:
    """Set a monthly budget."""
    old = budgets.find_budget(tx, new.category, new.currency or budgets.usual_currency(tx))
    before = str(old.amount) if old else None
    budget = budgets.set_budget(tx, new)
    name = budgets.name_of(tx, budget)
    amount = written(budget.amount, budget.currency, language_for(tx))
    summary = localise(tx, "Set the monthly budget for $name to $amount", name=name, amount=amount)
    text = f"Set. {budget.spent} {budget.currency} is spent so far."
    return Result(text, summary=summary, undo={"id": str(budget.id), "amount": before})
