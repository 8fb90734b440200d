"""The review queue. An item holds no text: it points at a row of the feature that is unsure.

To add a kind, declare a `ReviewKind` in the feature and give the subject's table the
`drop_reviews` trigger. A trigger announces the topic `reviews` for every change.
"""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cache
from typing import Literal
from uuid import UUID

from sqlmodel import col, delete, func, select

from lifeloom.core.app import Tx
from lifeloom.core.columns import Row
from lifeloom.core.errors import ConflictError, InvalidError
from lifeloom.core.language import Language, translate
from lifeloom.core.offers import offered
from lifeloom.core.paging import Page, Paging, page_of

Decision = Literal["confirm", "edit", "reject"]


class Review(Row, table=True):
    __tablename__ = "reviews"

    kind: str
    subject: UUID


@dataclass(frozen=True)
class Doubt:
    content: str  # what the user confirms, edits or rejects
    event_ids: Sequence[UUID]
    replaces: Sequence[str] = ()  # what confirming it would retire


@dataclass(frozen=True)
class Together:
    """Describes all of a page's subjects at once, in their order."""

    describe: Callable[[Tx, Sequence[UUID]], Sequence[Doubt]]


@dataclass(frozen=True)
class ReviewKind:
    name: str
    question: str  # marked for translation
    describe: Callable[[Tx, UUID], Doubt] | Together
    confirm: Callable[[Tx, UUID], object]
    edit: Callable[[Tx, UUID, str], object]
    reject: Callable[[Tx, UUID], object]


@dataclass(frozen=True, kw_only=True)
class ReviewView(Doubt):
    id: UUID
    kind: str
    subject: UUID
    question: str
    created_at: datetime


@cache
def _kinds() -> Mapping[str, ReviewKind]:
    return {kind.name: kind for kind in offered(ReviewKind)}


def ask(tx: Tx, kind: str, subject: UUID) -> None:
    tx.flush()
    tx.insert_new(Review(user_id=tx.user_id, kind=kind, subject=subject))


def withdraw(tx: Tx, subject: UUID, kind: str) -> None:
    tx.exec(delete(Review).where(col(Review.subject) == subject, col(Review.kind) == kind))


def count_reviews(tx: Tx) -> int:
    return tx.exec(select(func.count()).select_from(Review)).one()


def list_reviews(tx: Tx, paging: Paging, language: Language = "en") -> Page[ReviewView]:
    page, doubts = page_of(tx, select(Review), paging), dict[tuple[str, UUID], Doubt]()
    for name in {review.kind for review in page.items}:
        subjects = [review.subject for review in page.items if review.kind == name]
        if isinstance(describe := _kinds()[name].describe, Together):
            found = describe.describe(tx, subjects)
        else:
            found = [describe(tx, subject) for subject in subjects]
        doubts |= zip(((name, subject) for subject in subjects), found, strict=True)
    return page.map(
        lambda review: ReviewView(
            **vars(doubts[review.kind, review.subject]),
            **review.model_dump(exclude={"user_id"}),
            question=translate(language, _kinds()[review.kind].question),
        )
    )


def decide(tx: Tx, review_id: UUID, decision: Decision, content: str | None) -> None:
    tx.lock_events()  # deleting an event deletes items too, and takes this lock first
    review = tx.get(Review, review_id)
    if review is None:
        raise ConflictError("That was decided already, or its source is gone. Reload the list.")
    kind, subject = _kinds()[review.kind], review.subject
    withdraw(tx, subject, kind.name)
    if decision == "confirm":
        kind.confirm(tx, subject)
    elif decision == "reject":
        kind.reject(tx, subject)
    else:
        kind.edit(tx, subject, required(content))


def required(content: str | None) -> str:
    if not content:
        raise InvalidError("A correction needs its new text. Send it as `content`.")
    return content
