"""Tells the Android app's retry of a question from the user asking the same again.

The app sends no key, and retries when it has waited 180 seconds or lost its connection.
"""

from datetime import datetime, timedelta
from uuid import UUID

from sqlmodel import col, delete, select

from lifeloom.core import clock
from lifeloom.core.app import Tx
from lifeloom.core.columns import Row

TIMEOUT = timedelta(seconds=180)
LAST_RETRY = 3 * TIMEOUT
TOO_SOON = timedelta(seconds=3)  # for a person to read an answer and type the question again
SLACK = timedelta(seconds=10)


class AppQuestion(Row, table=True):
    __tablename__ = "app_questions"

    digest: bytes
    answered_at: datetime | None = None
    delivered: bool = False


def turn_for(tx: Tx, request: str, *, starts_conversation: bool) -> UUID:
    """The same id for a retry. `request` is all that the app sent."""
    tx.serialise("app questions")
    now, digest = clock.now(), tx.digest("app question", request)
    tx.exec(delete(AppQuestion).where(col(AppQuestion.created_at) < now - LAST_RETRY))
    if earlier := tx.exec(select(AppQuestion).where(AppQuestion.digest == digest)).first():
        age = now - earlier.created_at
        has_timed_out = age > TIMEOUT and age % TIMEOUT < SLACK
        is_fresh = now - (earlier.answered_at or now) < TOO_SOON
        if starts_conversation or not earlier.delivered or has_timed_out or is_fresh:
            return earlier.id
        forget(tx, earlier.id)
    question = AppQuestion(user_id=tx.user_id, digest=digest)
    tx.insert(question)
    return question.id


def note_answer(tx: Tx, turn_id: UUID, *, delivered: bool) -> None:
    if question := tx.get(AppQuestion, turn_id):
        question.answered_at = question.answered_at or clock.now()
        question.delivered |= delivered


def forget(tx: Tx, turn_id: UUID) -> None:
    """After a failure, asking again must really ask again."""
    tx.exec(delete(AppQuestion).where(col(AppQuestion.id) == turn_id))
