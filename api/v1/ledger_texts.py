"""Texts with an amount that were not plainly payments, and the answers about them."""

from typing import Annotated
from uuid import UUID

from fastapi import Body

from api.routing import FullTx, ReaderTx, Router
from api.v1.common import Paged
from lifeloom.core.paging import Page
from lifeloom.features.ledger.texts import lessons, listing
from lifeloom.features.ledger.texts.listing import Outcome, TextView

router = Router(prefix="/ledger/texts", tags=["ledger"])


@router.get("")
def list_texts(tx: ReaderTx, paging: Paged, outcome: Outcome | None = None) -> Page[TextView]:
    """Newest first. `pending` lists the holds on a card that are still open."""
    return listing.list_texts(tx, outcome, paging)


@router.put("/{text_id}/answer", status_code=204)
def answer_text(tx: FullTx, text_id: UUID, is_payment: Annotated[bool, Body(embed=True)]) -> None:
    """The answer holds for all texts of this shape from this sender, now and later."""
    lessons.answer(tx, text_id, is_payment=is_payment)


@router.delete("/{text_id}/answer", status_code=204)
def take_back_answer(tx: FullTx, text_id: UUID) -> None:
    """What the answer booked is taken out, and the texts are read afresh."""
    lessons.take_back(tx, text_id)
