"""What a tool declares, and the decorators that make one of a function."""

import inspect
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import Any, Literal, TypedDict, Unpack
from uuid import UUID

from pydantic import BaseModel, ConfigDict, ValidationError, create_model

from lifeloom.core.app import Tx
from lifeloom.core.columns import Row
from lifeloom.core.errors import invalid
from lifeloom.core.paging import Page
from lifeloom.services.gateway.argument_names import refuse_unknown
from lifeloom.services.llm.schemas import compact_schema

Door = Literal["chat", "background", "mcp"]
ToolSet = Literal["light", "standard", "full", "all"]  # each includes those before it
EVERY_DOOR = frozenset[Door]({"chat", "background", "mcp"})
ASKED_DOORS = frozenset[Door]({"chat", "mcp"})  # where a person is asking
CHAT_ONLY = frozenset[Door]({"chat"})
PART_CHARACTERS = 12_000  # of a long text, which a tool gives in parts
CITATION = re.compile(r"⟦([0-9a-f-]{36})⟧")


class Level(IntEnum):
    READ = 1  # runs, and is audited
    WRITE = 2  # changes Lifeloom's own data: runs, is audited, and can be undone
    OUTSIDE = 3  # touches the outside world: waits for approval


class Arguments(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True, coerce_numbers_to_str=True)


@dataclass(frozen=True)
class Shown:
    """What a tool has given the model in this turn."""

    tool: str
    text: str
    has_images: bool = False


@dataclass(frozen=True)
class Origin:
    """Where a call comes from."""

    door: Door
    conversation_id: UUID | None = None
    message_id: UUID | None = None  # the user's message that started the turn
    credential: UUID | None = None  # an MCP client's
    highest: Level = Level.OUTSIDE  # the level that its scope allows
    speak: Callable[[str], None] | None = None  # streams text to the user, word for word
    shown: Sequence[Shown] = ()
    is_approved: bool = False


@dataclass(frozen=True)
class Source:
    """An event that a result draws on."""

    event_id: UUID
    gist: str = ""  # one line, shown as a match when no model can answer

    @property
    def mark(self) -> str:
        """Put this in a result's text. The model sees a number, such as [2], that it can cite."""
        return f"⟦{self.event_id}⟧"


@dataclass(frozen=True)
class Result:
    text: str  # for the model; the tool fences any outside text in it
    sources: Sequence[Source] = ()
    images: Sequence[bytes] = ()
    summary: str = ""  # what a write or an outside action did, for the user, in their language
    undo: dict[str, Any] | None = None  # JSON for the tool's `undo`; None if nothing changed
    is_reply: bool = False  # what it spoke is the whole reply: the model adds nothing


type Undo = Callable[[Tx, dict[str, Any]], object]


@dataclass(frozen=True)
class Tool[A: Arguments]:
    name: str
    description: str
    arguments: type[A]
    run: Callable[[Tx, A, Origin], Result]
    level: Level = Level.OUTSIDE
    tool_set: ToolSet | None = "full"  # the smallest set that has it; None: only our code calls it
    doors: frozenset[Door] = CHAT_ONLY  # the callers whose allow-list it is on
    is_available: Callable[[Tx], bool] = lambda tx: True
    preview: Callable[[Tx, A], str] | None = None  # exactly what an outside action will do
    # For a read that sends its arguments out: whether this call is an outside action.
    needs_approval: Callable[[Tx, A, Origin], bool] | None = None
    is_remote: bool = False  # it sends its arguments out, whatever its level
    undo: Undo | None = None
    # A message that matches plainly asks for this read. It runs before the model is asked.
    cue: re.Pattern[str] | None = None
    topic: str = ""  # a pattern for the messages with which a chat model is told how to call it
    parameters: dict[str, Any] | None = None  # a JSON schema, if not that of `arguments`

    def __post_init__(self) -> None:
        if self.level is Level.WRITE and self.undo is None:
            raise TypeError(f"{self.name} writes, so it needs an undo")
        if self.cue and self.level is not Level.READ:
            raise TypeError(f"{self.name} has a cue, so it may only read")

    def suits(self, message: str) -> bool:
        is_on_topic = self.topic and re.search(self.topic, message, re.I)
        return bool(is_on_topic or self.name in message or (self.cue and self.cue.search(message)))

    def parse(self, arguments: object) -> A:
        refuse_unknown(arguments, self.schema["function"]["parameters"])
        if isinstance(arguments, dict):  # models write null for what they mean to leave out
            fields = self.arguments.model_fields
            defaulted = {name for name, each in fields.items() if each.default is not None}
            arguments = {k: v for k, v in arguments.items() if v is not None or k not in defaulted}
        try:
            return self.arguments.model_validate(arguments)
        except ValidationError as error:
            raise invalid(error.errors()) from None

    @cached_property
    def schema(self) -> dict[str, Any]:
        parameters = self.parameters or compact_schema(self.arguments)
        function = {"name": self.name, "description": self.description, "parameters": parameters}
        return {"type": "function", "function": function}


type Function = Callable[..., Result]
type Decorator = Callable[[Function], Function]


class Options(TypedDict, total=False):
    name: str  # if the function cannot have it
    doors: frozenset[Door]
    is_available: Callable[[Tx], bool]
    preview: Callable[[Tx, Any], str]
    needs_approval: Callable[[Tx, Any, Origin], bool]
    is_remote: bool
    undo: Undo
    cue: re.Pattern[str]
    topic: str


class ToolList(list[Tool[Any]]):
    """A module's tools, in the order in which they are offered.

    A decorated function gives its tool the name, and its docstring is what the model is told. It
    takes `tx`, then either the arguments one by one or a model of them, then `origin` if need be.
    Unless `doors` is given, every caller may read, a person who asks may write, and only chat
    may propose an outside action.
    """

    def __init__(self, topic: str = "") -> None:
        """`topic` is that of each tool which has none of its own."""
        super().__init__()
        self._topic = topic

    def read(self, tool_set: ToolSet | None = "full", **options: Unpack[Options]) -> Decorator:
        return self._adding(Level.READ, tool_set, {"doors": EVERY_DOOR, **options})

    def write(self, tool_set: ToolSet = "full", **options: Unpack[Options]) -> Decorator:
        return self._adding(Level.WRITE, tool_set, {"doors": ASKED_DOORS, **options})

    def outside(self, tool_set: ToolSet = "full", **options: Unpack[Options]) -> Decorator:
        return self._adding(Level.OUTSIDE, tool_set, options)

    def _adding(self, level: Level, tool_set: ToolSet | None, options: Options) -> Decorator:
        def add(function: Function) -> Function:
            description = " ".join((function.__doc__ or "").split())
            tool = Tool(function.__name__, description, *_bound(function), topic=self._topic)
            self.append(replace(tool, level=level, tool_set=tool_set, **options))
            return function

        return add


def go_on(page: Page[Any]) -> str:
    """The line that ends a listing with more pages."""
    return f"\nThere are more: go on with cursor={page.next_cursor}" if page.next_cursor else ""


def deleting(table: type[Row], delete: Callable[[Tx, UUID], object]) -> Undo:
    """Undoes the adding of the row with the result's `id`, unless it is gone already."""
    return lambda tx, undo: tx.get(table, UUID(undo["id"])) and delete(tx, UUID(undo["id"]))


def _bound(function: Function) -> tuple[type[Arguments], Function]:
    """The model of a function's arguments, and a `Tool.run` that calls it with them."""
    taken = inspect.signature(function).parameters
    own = [each for name, each in taken.items() if name not in ("tx", "origin")]
    is_whole = len(own) == 1 and isinstance(own[0].annotation, type(BaseModel))
    fields: dict[str, Any] = {
        each.name: (each.annotation, ... if each.default is each.empty else each.default)
        for each in own
    }

    def run(tx: Tx, arguments: Arguments, origin: Origin) -> Result:
        given = {own[0].name: arguments} if is_whole else dict(arguments)
        return function(tx, **given, **({"origin": origin} if "origin" in taken else {}))

    if is_whole:
        model = own[0].annotation
        return create_model(model.__name__, __base__=(model, Arguments)), run
    return create_model(function.__name__, __base__=Arguments, **fields), run
