"""Monthly budgets, and their two alerts."""

from collections import Counter
from dataclasses import dataclass
from decimal import Decimal
from uuid import UUID

from pydantic import BaseModel, Field
from sqlmodel import col, select

from lifeloom.core import once
from lifeloom.core.accounts.users import language_for, localise
from lifeloom.core.app import Tx
from lifeloom.core.language import marked
from lifeloom.features.ledger import booking, reports
from lifeloom.features.ledger.categories import NAMES, Category
from lifeloom.features.ledger.models import TOPIC, Budget, Entry
from lifeloom.features.ledger.money import Amount, Currency, exact, home_currency, written
from lifeloom.services.feed import notes

PUSH_RULE = "money"
NEARLY = Decimal("0.9")
EVERYTHING = marked("All spending")


class NewBudget(BaseModel):
    amount: Amount = Field(description="for a calendar month")
    category: Category | None = Field(default=None, description="none: all spending")
    currency: Currency | None = None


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


def find_budget(tx: Tx, category: str | None, currency: str) -> Budget | None:
    same = (b for b in tx.exec(select(Budget)) if (b.category, b.currency) == (category, currency))
    return next(same, None)


def set_budget(tx: Tx, new: NewBudget) -> BudgetView:
    """It replaces the budget of the same category and currency."""
    tx.serialise("budgets")
    currency = new.currency or usual_currency(tx)
    budget = find_budget(tx, new.category, currency) or Budget(
        user_id=tx.user_id, category=new.category, currency=currency, amount=new.amount
    )
    budget.amount = new.amount
    tx.add(budget)
    booking.changed(tx)
    return next(each for each in list_budgets(tx) if each.id == budget.id)


def delete_budget(tx: Tx, budget_id: UUID) -> None:
    tx.delete(tx.need(Budget, budget_id))
    tx.announce(TOPIC)


def list_budgets(tx: Tx, month: str | None = None) -> list[BudgetView]:
    budgets = tx.exec(select(Budget).order_by(col(Budget.id))).all()
    wanted = reports.month_from(reports.first_day(tx, month))
    sums = reports.sums(tx, wanted, "category") if budgets else []

    def spent(budget: Budget) -> Decimal:
        own = (
            s for s in sums if s.currency == budget.currency and budget.category in (None, s.key)
        )
        return exact(sum((each.spent for each in own), Decimal()))

    return [BudgetView(b.id, b.category, b.currency, exact(b.amount), spent(b)) for b in budgets]


def name_of(tx: Tx, budget: BudgetView) -> str:
    return localise(tx, NAMES.get(budget.category or "", EVERYTHING))


def progress(tx: Tx, budget: BudgetView) -> str:
    language = language_for(tx)
    spent, amount = (written(n, budget.currency, language) for n in (budget.spent, budget.amount))
    return localise(tx, "$spent of $amount spent this month", spent=spent, amount=amount)


def alert(tx: Tx) -> None:
    """Once a month at 90%, and once when exceeded. A leap past both gives only the second."""
    month = reports.first_day(tx)
    for budget in filter(lambda each: each.is_near, list_budgets(tx)):
        name, key = name_of(tx, budget), f"budget {budget.id} {month}"
        is_first = once.first_time(tx, f"{key} near")
        if budget.spent > budget.amount and once.first_time(tx, f"{key} over"):
            title = localise(tx, "Over budget: $name", name=name)
        elif is_first:
            title = localise(tx, "Budget nearly used: $name", name=name)
        else:
            continue
        note = notes.add_note(tx, notes.Draft("insight", title, progress(tx, budget), ""))
        notes.announce(tx, note, PUSH_RULE)
