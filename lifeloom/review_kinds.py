"""Every kind of item in the review queue."""

from lifeloom.insights import found_dates
from lifeloom.memory import doubts
from lifeloom.review.queue import Kinds

_ALL = [
    *doubts.KINDS,
    found_dates.REVIEW_KIND,
]
REVIEW_KINDS: Kinds = {kind.name: kind for kind in _ALL}
