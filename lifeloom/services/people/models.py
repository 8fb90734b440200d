"""Tables of correspondents, and of the events in which each appears."""

from typing import Literal, NamedTuple
from uuid import UUID

from sqlalchemy import BigInteger, Text
from sqlmodel import Field, SQLModel

from lifeloom.core.columns import Row, SealedText

Kind = Literal["person", "organisation"]
# The last three say that an address is the user's. `own` is a fact of their account; `sent` and
# `delivered` come from headers, which a sender can forge.
Role = Literal["from", "to", "own", "sent", "delivered"]


class Party(NamedTuple):
    name: str
    address: str

    def __str__(self) -> str:
        return f"{self.name} <{self.address}>" if all(self) else self.called

    @classmethod
    def of(cls, text: str) -> "Party":
        """The reverse of `str`."""
        name, _, address = text.removesuffix(">").rpartition("<")
        return cls(name.strip(), address) if "@" in address else cls(text, "")

    @property
    def called(self) -> str:
        return self.name or self.address

    @property
    def key(self) -> str:
        """The same for every spelling of one mailbox, such as Ann+shop@x.org and ann@x.org."""
        local, at, domain = self.address.lower().rpartition("@")
        return f"{local.partition('+')[0]}{at}{domain}"

    @property
    def domain(self) -> str:
        return self.address.lower().rpartition("@")[2]


class Correspondent(Row, table=True):
    """One address. A trigger deletes it with its last appearance."""

    __tablename__ = "correspondents"

    label: int = Field(sa_type=BigInteger)
    domain_label: int = Field(sa_type=BigInteger)
    address: str = Field(sa_type=SealedText)
    name: str = Field(default="", sa_type=SealedText)
    is_self_named: bool = False  # the name is from a mail of their own
    kind: Kind | None = Field(default=None, sa_type=Text)  # None: an advertiser, or one of a crowd
    is_own: bool = False
    is_listed: bool = False  # its entity has the name as it now stands


class Appearance(SQLModel, table=True):
    __tablename__ = "appearances"

    event_id: UUID = Field(primary_key=True)
    correspondent_id: UUID = Field(primary_key=True)
    role: Role = Field(sa_type=Text, primary_key=True)
    user_id: int
