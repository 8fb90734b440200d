"""Tables of bots, of the chats that they reach, and of what they are to send."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from sqlalchemy import BigInteger, Text
from sqlmodel import Field

from lifeloom.core.app import App
from lifeloom.core.columns import Row, SealedJSON, SealedText
from lifeloom.features.chat_apps.wire.chat_app import Address, ChatApp
from lifeloom.features.chat_apps.wire.kinds import KINDS

TOPIC = "chat-apps"
BotState = Literal["connecting", "connected", "failing"]
OutgoingState = Literal["queued", "sending", "sent", "failed", "uncertain"]
CardStage = Literal["pending", "decided", "settled"]
UNSENT = ("queued", "sending")
GIVEN_UP = ("failed", "uncertain")


def shared_label(app: App, *parts: object) -> int:
    """Like `Tx.label`, for what must be looked up before its user is known."""
    digest = app.keyring.digest("chat apps", repr([str(part) for part in parts]))
    return int.from_bytes(digest[:8], signed=True)


class Bot(Row, table=True):
    __tablename__ = "bots"

    kind: str
    identity: int = Field(sa_type=BigInteger)
    name: str = Field(sa_type=SealedText)
    credentials: dict[str, Any] = Field(sa_type=SealedJSON)
    revision: int = 0
    state: BotState = Field(default="connecting", sa_type=Text)
    state_since: datetime
    error: dict[str, str] | None = Field(default=None, sa_type=SealedJSON)

    @property
    def service(self) -> ChatApp:
        return KINDS[self.kind].model_validate(self.credentials)


class Chat(Row, table=True):
    """A linked account's direct chat, a group in which that account wrote, or a robot's group."""

    __tablename__ = "chats"

    bot_id: UUID
    kind: str  # the bot's, which may be another user's
    account: int = Field(sa_type=BigInteger)
    direct_id: UUID | None = None  # a group goes when its account is unlinked
    label: int = Field(sa_type=BigInteger)
    remote_id: str = Field(sa_type=SealedText)
    name: str = Field(sa_type=SealedText)
    is_group: bool
    is_allowed: bool
    notifies: bool

    @property
    def address(self) -> Address:
        return Address(chat=self.remote_id, is_group=self.is_group)


class Outgoing(Row, table=True):
    """One message on its way out. Those for one chat go in the order of their ids."""

    __tablename__ = "outgoing"

    bot_id: UUID
    chat_id: UUID | None  # None for a notice that holds no data
    chat_label: int = Field(sa_type=BigInteger)
    series: int = Field(sa_type=BigInteger)  # with `part`, what makes it once only
    part: int
    address: dict[str, Any] = Field(sa_type=SealedJSON, repr=False)
    content: dict[str, Any] | None = Field(sa_type=SealedJSON)  # None once it is sent
    words: int = Field(sa_type=BigInteger)  # a label of its text
    is_push: bool
    state: OutgoingState = Field(default="queued", sa_type=Text)
    due_at: datetime
    failures: int = 0
    is_repeat: bool = False
    first_tried_at: datetime | None = None
    sent_at: datetime | None = None
    error: dict[str, str] | None = Field(default=None, sa_type=SealedJSON)
    approval_id: UUID | None = None  # of a card, and of the preview before it
    stage: CardStage | None = Field(default=None, sa_type=Text)  # what a card shows
    handle: str = Field(default="", sa_type=SealedText, repr=False)
