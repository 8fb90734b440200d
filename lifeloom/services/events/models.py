"""Tables of events and of the uploaded files that some come from."""

from datetime import datetime
from typing import Any
from uuid import UUID

from pydantic import NaiveDatetime
from sqlalchemy import BigInteger
from sqlmodel import Field

from lifeloom.core.columns import Row, SealedJSON, SealedText


class Upload(Row, table=True):
    __tablename__ = "uploads"

    digest: bytes
    filename: str = Field(sa_type=SealedText)
    media_type: str
    size: int = Field(sa_type=BigInteger)
    occurred_at: datetime
    password: str | None = Field(default=None, sa_type=SealedText)  # opens the file
    is_attachment: bool = False  # it came only with mail, and goes with it
    is_from_phones: bool = False  # it came only from phones, and goes with the last of them
    # A line for each sender of such mail, empty for one that is in doubt.
    sender: str | None = Field(default=None, sa_type=SealedText)
    quiet: bool = False  # and so are its events
    is_import: bool = False  # it takes long to read, and so is kept from holding up other files
    holds_deleted: bool = False  # the stored file still has an item that the user deleted
    edition: int = 0  # of the stored file: how often it was written again without such items
    # Where the reader of an import goes on.
    place: dict[str, Any] | None = Field(default=None, sa_type=SealedJSON, repr=False)

    @property
    def senders(self) -> list[str]:
        return [] if self.sender is None else self.sender.split("\n")

    @property
    def is_image(self) -> bool:
        return self.media_type.startswith("image/")


class Event(Row, table=True):
    __tablename__ = "events"

    identity: bytes  # keyed hash of source and external id
    fingerprint: bytes  # keyed hash of the content, to tell a repeat from a change
    kind: str
    source: str = Field(sa_type=SealedText)
    source_label: int = Field(sa_type=BigInteger)
    external_id: str = Field(sa_type=SealedText)
    title: str = Field(sa_type=SealedText)
    text: str = Field(sa_type=SealedText)
    summary: str = Field(sa_type=SealedText)
    author: str | None = Field(sa_type=SealedText)
    recipients: list[str] | None = Field(default=None, sa_type=SealedJSON)  # written like `author`
    thread: str | None = Field(sa_type=SealedText)
    thread_label: int | None = Field(sa_type=BigInteger)
    own_words: bool  # written by the user; anything else is external text
    occurred_at: datetime
    occurred_local: NaiveDatetime | None = None  # set if it is dated by the user's own clock
    upload_id: UUID | None
    pinned: bool = False  # spared by retention
    quiet: bool = False  # searchable, but not analysed, reasoned about or listed in the digest
    is_advert: bool = False  # sent to a crowd, and about nothing of the user's: it ranks low


class UploadLink(Row, table=True):
    """An upload is an `attachment` of an event, or holds a `repeat` of one stored before."""

    __tablename__ = "upload_links"

    upload_id: UUID
    event_id: UUID
    role: str
