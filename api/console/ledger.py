"""The Money pages: entries, reports, budgets, recurring charges and imports."""

from datetime import date, timedelta
from functools import partial
from typing import Any
from uuid import UUID

from babel.dates import format_date, format_skeleton
from dateutil.relativedelta import relativedelta
from fastapi import Response

from api.console.rendering import render
from api.routing import FullTx, Router
from api.v1.common import Paged
from api.v1.ledger import Filtered
from lifeloom.core.accounts.users import language_for
from lifeloom.core.app import Tx
from lifeloom.features.ledger import budgets, entries, recurring, reports
from lifeloom.features.ledger.accounts import listing
from lifeloom.features.ledger.category_list import Categories
from lifeloom.features.ledger.filters import Filter
from lifeloom.features.ledger.money import written
from lifeloom.features.ledger.reports import Month, Sum
from lifeloom.features.ledger.sighting import KIND_NAMES
from lifeloom.features.ledger.statements import imports
from lifeloom.features.ledger.texts.holds import pending_holds

router = Router(prefix="/ledger")


def render_money(tx: Tx, name: str, /, **values: Any) -> Response:
    language = language_for(tx)
    return render(
        tx,
        f"ledger/{name}.html",
        money=partial(written, language=language),
        on_day=partial(format_date, locale=language),
        categories=Categories(tx).names(),
        kinds=KIND_NAMES,
        waiting=imports.count_waiting(tx),
        **values,
    )


@router.get("")
def entries_page(tx: FullTx, wanted: Filtered, paging: Paged) -> Response:
    wanted, this_month = wanted.resolved(tx), reports.month_from(reports.first_day(tx))
    given = wanted.model_dump(mode="json", exclude_defaults=True)
    return render_money(
        tx,
        "entries",
        holds=len(pending_holds(tx)),
        page=entries.list_entries(tx, wanted, paging),
        given=given,
        totals=reports.sums(tx, wanted if given else this_month),
        period={"start": this_month.start, "end": this_month.end},
        late_refunds=reports.refunds_of_earlier_purchases(tx, wanted),
        tags=sorted({each.key for each in reports.sums(tx, Filter(), "tag")}),
        accounts=listing.names(tx),
        currency=budgets.usual_currency(tx),
        in_doubt=reports.in_doubt(tx, wanted),
    )


@router.get("/entries/{entry_id}")
def entry_page(tx: FullTx, entry_id: UUID, inline: bool = False) -> Response:
    entry = entries.view_entry(tx, entry_id)
    twin, purchase, side = (
        other and entries.view_entry(tx, other)
        for other in (entry.may_duplicate, entry.refund_of, entry.other_side)
    )
    then = "refresh" if inline else "/ledger"
    return render_money(
        tx, "entry", entry=entry, then=then, twin=twin, purchase=purchase, side=side
    )


def _points(sums: list[Sum], keys: list[str]) -> list[tuple[str, float]]:
    spent = {each.key: float(each.spent) for each in sums}
    return [(key, spent.get(key, 0)) for key in keys]


def _month_values(tx: Tx, first: date) -> dict[str, Any]:
    """For a page about one month: its heading, its neighbours, and the filter for its entries."""
    before, after = (first + relativedelta(months=step) for step in (-1, 1))
    return {
        "month": f"{first:%Y-%m}",
        "heading": format_skeleton("yMMMM", first, locale=language_for(tx)),
        "before": f"{before:%Y-%m}",
        "after": f"{after:%Y-%m}",
        "period": {"start": first, "end": after - timedelta(days=1)},
    }


@router.get("/report")
def report_page(tx: FullTx, month: Month | None = None) -> Response:
    report = reports.monthly_report(tx, month or reports.latest_month(tx))
    first = reports.first_day(tx, report.month)
    length = (first + relativedelta(months=1) - first).days
    days = [str(first + timedelta(days=n)) for n in range(length)]
    steps = reversed(range(reports.TREND_MONTHS))
    months = [f"{first - relativedelta(months=step):%Y-%m}" for step in steps]
    return render_money(
        tx,
        "report",
        report=report,
        by_day=partial(_points, keys=days),
        by_month=partial(_points, keys=months),
        **_month_values(tx, first),
    )


@router.get("/budgets")
def budgets_page(tx: FullTx, month: Month | None = None) -> Response:
    return render_money(
        tx,
        "budgets",
        budgets=budgets.list_budgets(tx, month),
        currency=budgets.usual_currency(tx),
        **_month_values(tx, reports.first_day(tx, month)),
    )


@router.get("/categories")
def categories_page(tx: FullTx) -> Response:
    return render_money(tx, "categories", tags=reports.sums(tx, Filter(), "tag"))


@router.get("/recurring")
def recurring_page(tx: FullTx) -> Response:
    return render_money(tx, "recurring", charges=recurring.list_recurring(tx))
