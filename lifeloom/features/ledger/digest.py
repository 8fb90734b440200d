"""The ledger's lines in the daily digest."""

from datetime import timedelta

from lifeloom.core.accounts import users
from lifeloom.core.accounts.users import language_for, localise
from lifeloom.core.app import Tx
from lifeloom.core.language import plural
from lifeloom.features.ledger import budgets, recurring, reports
from lifeloom.features.ledger.filters import Filter
from lifeloom.features.ledger.money import written
from lifeloom.features.ledger.statements.imports import count_waiting
from lifeloom.services.feed.digest import LOOKS_AHEAD, Line, short


def lines(tx: Tx) -> list[Line]:
    """None on a day with no news."""
    language, today, found = language_for(tx), users.today(tx), []
    yesterday = today - timedelta(days=1)
    month = reports.sums(tx, Filter(start=yesterday.replace(day=1), end=yesterday))
    for day in reports.sums(tx, Filter(start=yesterday, end=yesterday)):
        so_far = next(each.spent for each in month if each.currency == day.currency)
        spent, total, income = (
            written(n, day.currency, language) for n in (day.spent, so_far, day.income)
        )
        if day.spent > 0:
            text = localise(
                tx, "Spent $spent yesterday, and $total in its month", spent=spent, total=total
            )
            found.append(Line(text, "/ledger"))
        if day.income:
            found.append(Line(localise(tx, "Received $income yesterday", income=income), "/ledger"))
    for budget in budgets.list_budgets(tx) if found else ():
        if budget.is_near:
            text = f"{budgets.name_of(tx, budget)}: {budgets.progress(tx, budget)}"
            found.append(Line(text, "/ledger/budgets"))
    for charge in recurring.list_recurring(tx):
        if today <= charge.next_on <= today + LOOKS_AHEAD:
            text = localise(
                tx,
                "$merchant should charge $amount on $day",
                merchant=short(charge.merchant),
                amount=written(charge.amount, charge.currency, language),
                day=charge.next_on,
            )
            found.append(Line(text, "/ledger/recurring", charge.entry_id))
    if waiting := count_waiting(tx):
        text = localise(
            tx,
            plural(
                "$n statement needs an answer from you", "$n statements need an answer from you"
            ),
            n=waiting,
        )
        found.append(Line(text, "/ledger/imports"))
    return found
