"""What every chat app provides. List one in `kinds`."""

from abc import abstractmethod
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Annotated, ClassVar, Literal, Protocol

import httpx2
from pydantic import BaseModel, ConfigDict, Field

from lifeloom.core import clock
from lifeloom.core.errors import LifeloomError
from lifeloom.core.settings import Settings
from lifeloom.core.upload_limits import MAX_UPLOAD_BYTES, too_large
from lifeloom.features.chat_apps.wire.markup import Dialect
from lifeloom.services.remote.calls import WaitError

TIMEOUT_SECONDS = 20
Credential = Annotated[str, Field(min_length=1, max_length=500, pattern=r"^[!-~]+$")]
type File = dict[str, str]  # its `name`, and whatever the app needs to fetch it


class Address(BaseModel):
    chat: str
    is_group: bool = False
    thread: str = ""
    asker: str = ""  # who wrote the message that is answered
    ticket: str = ""  # what the app wants back with a reply
    asked_at: datetime | None = None


class Card(BaseModel):
    title: str
    text: str
    url: str
    buttons: tuple[str, str] | None = None  # approve and reject, until it is decided
    status: str = ""


class Content(BaseModel):
    # A `wait` shows that an answer is coming, and an `aside` is for the asker's eyes only.
    kind: Literal["text", "card", "update", "wait", "aside"] = "text"
    text: str = ""
    card: Card | None = None
    handle: str = ""  # of the card to update
    ends_wait: bool = False  # it takes the place of its message's `wait`


@dataclass(frozen=True)
class Letter:
    id: str
    address: Address
    content: Content
    first_tried_at: datetime
    is_repeat: bool  # an earlier try broke off, and may have arrived
    is_echo: bool  # the chat got the same words a short while ago


@dataclass(frozen=True)
class Heard:
    id: str
    address: Address
    text: str
    files: list[File] = field(default_factory=list)
    written_at: datetime = field(default_factory=lambda: clock.now())


@dataclass(frozen=True)
class Press:
    address: Address
    card_id: str  # the id of the card's letter
    approves: bool
    handle: str = ""  # a new one for the card


class Listener(Protocol):
    """Each call has stored what it was given by the time that it returns."""

    def hear(self, heard: Heard) -> None: ...

    def press(self, press: Press) -> tuple[Card, bool]:
        """The card as the presser should now see it, and whether everyone should."""


class Line:
    """An open connection."""

    def check(self) -> None:
        """Raises once it is lost."""

    def can_repeat(self, letter: Letter) -> bool:
        """Whether sending it again cannot show it twice."""
        return False

    @abstractmethod
    def send(self, letter: Letter) -> str:
        """Returns a card's handle. After an error other than `UncertainError`, nothing arrived."""


class ChatApp(BaseModel):
    """Its fields are the credentials."""

    model_config = ConfigDict(str_strip_whitespace=True, coerce_numbers_to_str=True, frozen=True)

    title: ClassVar[str]
    dialect: ClassVar[Dialect]
    listens: ClassVar[bool] = True
    card_characters: ClassVar[int] = 0  # 0: it has no cards
    card_updates: ClassVar[Literal["always", "once", "on press"]] = "on press"
    shows_wait: ClassVar[bool] = False
    drops_echoes: ClassVar[bool] = False  # a repeat is told by its words
    rates: ClassVar[dict[timedelta, int]] = {}  # for each chat

    @abstractmethod
    def identify(self, settings: Settings) -> tuple[str, str]:
        """The bot's lasting id and a name for it, without disturbing its connection."""

    def verify(self, settings: Settings, greeting: str) -> None:
        """Try whichever credentials `identify` did not."""

    @abstractmethod
    def connect(self, settings: Settings, listener: Listener) -> AbstractContextManager[Line]: ...

    def download(self, settings: Settings, file: File) -> tuple[str, bytes]:
        """Its name and content."""
        raise not_downloaded()


def fetch(url: str, headers: dict[str, str] | None = None) -> tuple[bytes, httpx2.Headers]:
    data = bytearray()
    try:
        with httpx2.stream("GET", url, headers=headers, timeout=TIMEOUT_SECONDS) as response:
            for piece in response.raise_for_status().iter_bytes():
                data += piece
                if len(data) > MAX_UPLOAD_BYTES:
                    raise too_large()
    except (httpx2.HTTPError, httpx2.InvalidURL):
        raise not_downloaded() from None
    return bytes(data), response.headers


def not_downloaded() -> LifeloomError:
    return LifeloomError("The file could not be downloaded. Send it again.")


def slow_down(service: str) -> WaitError:
    return WaitError(
        "$service asked Lifeloom to slow down. It will go on shortly.", service=service
    )


def lost(service: str) -> WaitError:
    return WaitError(
        "There is no connection to $service. Lifeloom keeps trying; check the server's network.",
        service=service,
    )
