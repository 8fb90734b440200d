"""Tables of backups and of key rotations. Their rows are the owner's."""

from datetime import datetime

from sqlalchemy import BigInteger
from sqlmodel import Field

from lifeloom.core.columns import Row, SealedJSON, SealedText

TOPIC = "backups"


class Backup(Row, table=True):
    __tablename__ = "backups"

    path: str = Field(sa_type=SealedText)
    size: int = Field(default=0, sa_type=BigInteger)
    unreadable: int = 0
    error: dict[str, str] | None = Field(default=None, sa_type=SealedJSON)
    is_prunable: bool = False  # the worker wrote it, and may delete it to make way for newer ones


class Rotation(Row, table=True):
    __tablename__ = "key_rotations"

    key_number: int
    row_count: int = Field(default=0, sa_type=BigInteger)  # encrypted anew so far
    file_count: int = Field(default=0, sa_type=BigInteger)
    finished_at: datetime | None = None
    # Other instances that use the key file, for whose sake the old key stayed in it.
    kept_for: list[str] | None = Field(default=None, sa_type=SealedJSON)
