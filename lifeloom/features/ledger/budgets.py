"""Monthly budgets, and their two alerts. An amount holds from its month until the next change."""

from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from uuid import UUID

from dateutil.relativedelta import relativedelta
from pydantic import BaseModel, Field
from sqlmodel import col, select

from lifeloom.core import once
from lifeloom.core.accounts.users import language_for, localise
from lifeloom.core.app import Tx
from lifeloom.core.language import marked
from lifeloom.features.ledger import booking, reports
from lifeloom.features.ledger.category_list import Categories, CategoryName
from lifeloom.features.ledger.models import Budget, Entry
from lifeloom.features.ledger.money import Amount, Currency, exact, home_currency, written
from lifeloom.features.ledger.reports import Month
from lifeloom.services.feed import notes

PUSH_RULE = "money"
NEARLY = Decimal("0.9")
EVERYTHING = marked("All spending")


class NewBudget(BaseModel):
    amount: Amount
    category: CategoryName | None = Field(default=None, description="none: all spending")
    currency: Currency | None = None
    month: Month | None = Field(default=None, description="from YYYY-MM on; none: this one")
    only_that_month: bool = False


@dataclass(frozen=True)
class BudgetView:
    id: UUID
    category: str | None
    currency: str
    amount: Decimal
    spent: Decimal

    @property
    def is_near(self) -> bool:
        return self.spent >= NEARLY * self.amount


def usual_currency(tx: Tx) -> str:
    """That of most recent entries."""
    latest = tx.exec(select(col(Entry.figures)).order_by(col(Entry.day).desc()).limit(200))
    counts = Counter(each.currency for each in latest)
    return max(sorted(counts), key=counts.__getitem__) if counts else home_currency(tx)


def _month(tx: Tx, month: str | None, later: int = 0) -> str:
    return f"{reports.first_day(tx, month) + relativedelta(months=later):%Y-%m}"


def _find(tx: Tx, category: str | None, currency: str) -> Budget | None:
    same = (b for b in tx.exec(select(Budget)) if (b.category, b.currency) == (category, currency))
    return next(same, None)


def budget_for(tx: Tx, new: NewBudget) -> Budget:
    """That of this category and currency, or else one with no amounts yet."""
    tx.serialise("budgets")
    category = new.category and Categories(tx).key(new.category)
    currency = new.currency or usual_currency(tx)
    return _find(tx, category, currency) or Budget(
        user_id=tx.user_id, category=category, currency=currency, amounts={}
    )


def set_budget(tx: Tx, new: NewBudget) -> BudgetView:
    budget, month, after = budget_for(tx, new), _month(tx, new.month), _month(tx, new.month, 1)
    afterwards = {after: str(budget.amount_in(after))} if new.only_that_month else {}
    set_amounts(tx, budget, budget.amounts | {month: str(new.amount)} | afterwards)
    return next(each for each in list_budgets(tx, month) if each.id == budget.id)


def delete_budget(tx: Tx, budget_id: UUID, month: str | None = None) -> None:
    """From this month on. Earlier months keep theirs."""
    tx.serialise("budgets")
    budget, month = tx.need(Budget, budget_id), _month(tx, month)
    earlier = {since: amount for since, amount in budget.amounts.items() if since < month}
    set_amounts(tx, budget, earlier | {month: "0"})


def set_amounts(tx: Tx, budget: Budget, amounts: dict[str, str]) -> None:
    if any(map(Decimal, amounts.values())):
        budget.amounts = amounts
        tx.add(budget)
    else:
        tx.delete(budget)
    booking.changed(tx)


def move_budgets(tx: Tx, category: str, successor: str | None) -> None:
    """Add a category's budgets to its successor's, month by month. With none, they go."""
    tx.serialise("budgets")
    for budget in [each for each in tx.exec(select(Budget)) if each.category == category]:
        if successor is None:
            tx.delete(budget)
        elif other := _find(tx, successor, budget.currency):
            months = budget.amounts | other.amounts
            other.amounts = {m: str(budget.amount_in(m) + other.amount_in(m)) for m in months}
            tx.delete(budget)
        else:
            budget.category = successor


def list_budgets(tx: Tx, month: str | None = None) -> list[BudgetView]:
    month = _month(tx, month)
    budgets = [b for b in tx.exec(select(Budget).order_by(col(Budget.id))) if b.amount_in(month)]
    wanted = reports.month_from(reports.first_day(tx, month))
    sums = reports.sums(tx, wanted, "category") if budgets else []

    def view(budget: Budget) -> BudgetView:
        own = (
            s for s in sums if s.currency == budget.currency and budget.category in (None, s.key)
        )
        amount, spent = budget.amount_in(month), sum((each.spent for each in own), Decimal())
        return BudgetView(budget.id, budget.category, budget.currency, exact(amount), exact(spent))

    return list(map(view, budgets))


def name_of(tx: Tx, budget: BudgetView) -> str:
    return Categories(tx).names().get(budget.category or "") or localise(tx, EVERYTHING)


def progress(tx: Tx, budget: BudgetView) -> str:
    language = language_for(tx)
    spent, amount = (written(n, budget.currency, language) for n in (budget.spent, budget.amount))
    return localise(tx, "$spent of $amount spent this month", spent=spent, amount=amount)


def alert(tx: Tx) -> None:
    """Once at 90% and once when exceeded, for each month and each amount that is set in it.

    A leap past both gives only the second.
    """
    month = reports.first_day(tx)
    for budget in filter(lambda each: each.is_near, list_budgets(tx)):
        name, key = name_of(tx, budget), f"budget {budget.id} {month}"
        if _month(tx, None) in tx.need(Budget, budget.id).amounts:
            key += f" {budget.amount}"
        is_first = once.first_time(tx, f"{key} near")
        if budget.spent > budget.amount and once.first_time(tx, f"{key} over"):
            title = localise(tx, "Over budget: $name", name=name)
        elif is_first:
            title = localise(tx, "Budget nearly used: $name", name=name)
        else:
            continue
        note = notes.add_note(tx, notes.Draft("insight", title, progress(tx, budget), ""))
        notes.announce(tx, note, PUSH_RULE)
