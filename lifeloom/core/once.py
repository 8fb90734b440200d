"""Remembers that something which must happen once has happened."""

from sqlalchemy import BigInteger
from sqlmodel import Field, select

from lifeloom.core.app import Tx
from lifeloom.core.columns import Row


class Mark(Row, table=True):
    __tablename__ = "marks"

    label: int = Field(sa_type=BigInteger)


def first_time(tx: Tx, name: str) -> bool:
    """True for the one committed transaction that asks first."""
    return tx.insert_new(Mark(user_id=tx.user_id, label=tx.label("mark", name)))


def has_happened(tx: Tx, name: str) -> bool:
    return tx.exec(select(Mark.id).where(Mark.label == tx.label("mark", name))).first() is not None
