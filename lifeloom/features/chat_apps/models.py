"""Tables of bots, of the chats that they reach, and of what comes in and goes out."""

from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from sqlalchemy import ARRAY, BigInteger, Text, Uuid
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

# A `stranger` is not linked, a `guess` is a wrong code, and the `other` kinds need no turn.
IncomingKind = Literal["question", "stranger", "guess", "other"]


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


class LinkCode(Row, table=True):
    __tablename__ = "link_codes"

    bot_id: UUID
    label: int = Field(sa_type=BigInteger)
    expires_at: datetime


class Thread(Row, table=True):
    """A chat, or a thread within one. Its messages share a conversation, and take turns."""

    __tablename__ = "threads"

    chat_id: UUID
    label: int = Field(sa_type=BigInteger)
    conversation_id: UUID | None = None


class Incoming(Row, table=True):
    """A message. The row outlives its text, so that a repeat is known as one."""

    __tablename__ = "incoming"

    bot_id: UUID
    label: int = Field(sa_type=BigInteger)
    account: int = Field(sa_type=BigInteger)
    kind: IncomingKind = Field(sa_type=Text)
    written_at: datetime
    thread_id: UUID | None = None
    address: dict[str, Any] | None = Field(default=None, sa_type=SealedJSON, repr=False)
    # Its `text`, the `files` still to fetch, and the `faults` of those that failed; until answered.
    content: dict[str, Any] | None = Field(default=None, sa_type=SealedJSON)
    upload_ids: list[UUID] = Field(default_factory=list, sa_type=ARRAY(Uuid))
    question_id: UUID | None = None
