"""Remembers that something which must happen once has happened."""

from sqlalchemy import BigInteger
from sqlalchemy.dialects.postgresql import insert
from sqlmodel import Field, col, select

from lifeloom.core.app import Tx
from lifeloom.core.columns import Row


class Mark(Row, table=True):
    __tablename__ = "marks"

    label: int = Field(sa_type=BigInteger)


def first_time(tx: Tx, name: str) -> bool:
    """True for the one committed transaction that asks first."""
    mark = Mark(user_id=tx.user_id, label=tx.label("mark", name))
    statement = insert(Mark).values(mark.model_dump()).on_conflict_do_nothing()
    return tx.connection().execute(statement.returning(col(Mark.id))).first() is not None


def has_happened(tx: Tx, name: str) -> bool:
    return tx.exec(select(Mark.id).where(Mark.label == tx.label("mark", name))).first() is not None
