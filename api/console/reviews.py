"""The page of the review queue."""

from fastapi import APIRouter, Response

from api.access import Full
from api.console.rendering import render
from api.v1.common import Paged
from lifeloom.accounts.users import language_for
from lifeloom.review.queue import list_reviews
from lifeloom.review_kinds import REVIEW_KINDS

router = APIRouter()


@router.get("/inbox/reviews")
def reviews_page(caller: Full, paging: Paged) -> Response:
    with caller.transaction() as tx:
        page = list_reviews(tx, REVIEW_KINDS, paging, language_for(tx))
        return render(tx, "reviews.html", page=page)
