"""The ledger: entries, reports, budgets, imports and export."""

from typing import Annotated, Literal
from uuid import UUID

from fastapi import Body, Depends, Query, Response
from pydantic import BeforeValidator

from api.routing import FullTx, ReaderTx, Router
from api.v1.common import Paged
from lifeloom.core.clock import Day
from lifeloom.core.paging import Page, Paging, slice_of
from lifeloom.features.ledger import (
    budgets,
    corrections,
    editing,
    entries,
    export,
    recurring,
    reports,
)
from lifeloom.features.ledger.budgets import BudgetView
from lifeloom.features.ledger.category_list import CategoryName
from lifeloom.features.ledger.entries import EntryView
from lifeloom.features.ledger.filters import AccountId, Filter, Only
from lifeloom.features.ledger.money import Currency
from lifeloom.features.ledger.reports import Month
from lifeloom.features.ledger.sighting import Kind
from lifeloom.features.ledger.tags import Tag

router = Router(prefix="/ledger", tags=["ledger"])
_BLANK = BeforeValidator(lambda value: value or None)  # a form sends its empty fields too


async def _filter(
    q: Annotated[str, Query(max_length=200, description="part of the merchant or note")] = "",
    start: Annotated[Day | None, _BLANK] = None,
    end: Annotated[Day | None, _BLANK, Query(description="included")] = None,
    kind: Annotated[Kind | None, _BLANK] = None,
    category: Annotated[CategoryName | None, _BLANK] = None,
    tag: Annotated[Tag | None, _BLANK] = None,
    merchant: Annotated[str, Query(max_length=1000, description="in any of its spellings")] = "",
    as_paid: Annotated[bool, Query(description="refunds on their own days")] = False,
    currency: Annotated[Currency | None, _BLANK] = None,
    account: Annotated[AccountId | None, _BLANK] = None,
    only: Annotated[Only | None, _BLANK] = None,
) -> Filter:
    return Filter(
        q=q,
        start=start,
        end=end,
        kind=kind,
        category=category,
        tag=tag,
        merchant=merchant or None,
        as_paid=as_paid,
        currency=currency,
        account=account,
        only=only,
    )


Filtered = Annotated[Filter, Depends(_filter)]


@router.get("/entries")
def list_entries(tx: ReaderTx, wanted: Filtered, paging: Paged) -> Page[EntryView]:
    """Newest first. `only=missed` gives what statements had and the phone did not report."""
    return entries.list_entries(tx, wanted, paging)


@router.post("/entries", status_code=201)
def add_entry(tx: FullTx, body: editing.NewEntry) -> EntryView:
    return entries.view_entry(tx, editing.add_entry(tx, body))


@router.patch("/entries")
def change_entries(tx: FullTx, wanted: Filtered, body: editing.BulkChanges) -> dict[str, int]:
    """Those with these `ids`, or with `all_matching` all that the filter finds."""
    return {"changed": editing.change_many(tx, wanted, body)}


@router.post("/remove", status_code=204)
def remove_entries(
    tx: FullTx, ids: Annotated[list[UUID], Body(embed=True, min_length=1, max_length=200)]
) -> None:
    for entry_id in dict.fromkeys(ids):
        corrections.remove_entry(tx, entry_id)


@router.post("/merge")
def merge_entries(
    tx: FullTx, ids: Annotated[list[UUID], Body(embed=True, min_length=2, max_length=20)]
) -> EntryView:
    return entries.view_entry(tx, corrections.merge(tx, ids))


@router.get("/entries/{entry_id}")
def get_entry(tx: ReaderTx, entry_id: UUID) -> EntryView:
    return entries.view_entry(tx, entry_id)


@router.patch("/entries/{entry_id}")
def change_entry(tx: FullTx, entry_id: UUID, body: editing.Correction) -> EntryView:
    changed = editing.change_entry(tx, entry_id, body, only_this=body.only_this)
    return entries.view_entry(tx, changed)


@router.delete("/entries/{entry_id}", status_code=204)
def remove_entry(tx: FullTx, entry_id: UUID) -> None:
    """It stays out of the books when its statement is imported again."""
    corrections.remove_entry(tx, entry_id)


@router.post("/entries/{entry_id}/restore")
def restore_entry(tx: FullTx, entry_id: UUID) -> EntryView:
    return entries.view_entry(tx, corrections.confirm(tx, entry_id))


@router.post("/entries/{entry_id}/split")
def split_entry(
    tx: FullTx, entry_id: UUID, source_id: Annotated[UUID, Body(embed=True)]
) -> EntryView:
    """Gives the entry that the source has become."""
    return entries.view_entry(tx, corrections.split(tx, entry_id, source_id))


@router.post("/entries/{entry_id}/duplicate")
def settle_duplicate(
    tx: FullTx, entry_id: UUID, same: Annotated[bool, Body(embed=True)]
) -> EntryView:
    """Say whether the entry and its `may_duplicate` are one payment. It settles their like."""
    return entries.view_entry(tx, corrections.settle(tx, entry_id, is_yes=same))


@router.get("/report")
def monthly_report(tx: ReaderTx, month: Month | None = None) -> reports.Report:
    return reports.monthly_report(tx, month)


@router.get("/sums")
def list_sums(
    tx: ReaderTx, wanted: Filtered, by: reports.Grouping | None = None, cursor: str | None = None
) -> Page[reports.Sum]:
    """Spending and income for each currency; 1,000 groups a page."""
    return slice_of(reports.sums(tx, wanted, by), Paging(cursor, 1000))


@router.get("/recurring")
def list_recurring(tx: ReaderTx) -> Page[recurring.Recurring]:
    return Page(recurring.list_recurring(tx))


@router.get("/budgets")
def list_budgets(tx: ReaderTx, month: Month | None = None) -> Page[BudgetView]:
    return Page(budgets.list_budgets(tx, month))


@router.post("/budgets")
def set_budget(tx: FullTx, body: budgets.NewBudget) -> BudgetView:
    """The amount holds from `month` until the next change. Earlier months keep theirs."""
    return budgets.set_budget(tx, body)


@router.delete("/budgets/{budget_id}", status_code=204)
def delete_budget(tx: FullTx, budget_id: UUID, month: Month | None = None) -> None:
    """From this month on. Earlier months keep it."""
    budgets.delete_budget(tx, budget_id, month)


@router.get("/export", response_class=Response)
def export_entries(
    tx: ReaderTx, wanted: Filtered, format: Literal["csv", "beancount"] = "csv"
) -> Response:
    text = export.as_csv(tx, wanted) if format == "csv" else export.as_beancount(tx, wanted)
    return Response(
        text,
        media_type="text/csv" if format == "csv" else "text/plain",
        headers={"Content-Disposition": f'attachment; filename="ledger.{format}"'},
    )
