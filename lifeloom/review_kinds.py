"""Every kind of item in the review queue."""

from lifeloom.memory import doubts
from lifeloom.review.queue import Kinds

_ALL = [
    *doubts.KINDS,
]
REVIEW_KINDS: Kinds = {kind.name: kind for kind in _ALL}
