"""The page of texts that were not plainly payments."""

from fastapi import Response

from api.console.ledger import render_money
from api.routing import FullTx, Router
from api.v1.common import Paged
from lifeloom.features.ledger.texts import listing
from lifeloom.features.ledger.texts.listing import Outcome

router = Router(prefix="/ledger/texts")


@router.get("")
def texts_page(tx: FullTx, paging: Paged, outcome: Outcome | None = None) -> Response:
    return render_money(tx, "texts", page=listing.list_texts(tx, outcome, paging), outcome=outcome)
