"""The ledger's categories. Each is given by its key or its name."""

from typing import Annotated

from fastapi import Body

from api.routing import FullTx, ReaderTx, Router
from lifeloom.core.paging import Page
from lifeloom.features.ledger import category_changes
from lifeloom.features.ledger.category_changes import CategoryView
from lifeloom.features.ledger.category_list import CategoryName

router = Router(prefix="/ledger/categories", tags=["ledger"])
Given = Annotated[CategoryName, Body(embed=True)]


@router.get("")
def list_categories(tx: ReaderTx) -> Page[CategoryView]:
    return Page(category_changes.list_categories(tx))


@router.post("", status_code=201)
def add_category(tx: FullTx, name: Given) -> CategoryView:
    return category_changes.add_category(tx, name)


@router.post("/merge")
def merge_category(tx: FullTx, category: Given, into: Given) -> CategoryView:
    """Its entries and rules move, and its budgets are added to the other's."""
    return category_changes.merge_category(tx, category, into)


@router.patch("/{category:path}")
def rename_category(tx: FullTx, category: str, name: Given) -> CategoryView:
    """The new name becomes its key."""
    return category_changes.rename_category(tx, category, name)


@router.delete("/{category:path}", status_code=204)
def remove_category(tx: FullTx, category: str) -> None:
    """Its entries go to `other`, and its budgets are deleted."""
    category_changes.remove_category(tx, category)
