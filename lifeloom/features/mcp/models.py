"""An outside server: how to reach it, and the tools that it had when last seen."""

import hashlib
import json
import re
import shlex
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import PurePath
from typing import Annotated, Any, Literal, Self
from urllib.parse import urlsplit

import pydantic
from pydantic import BaseModel, BeforeValidator, ConfigDict, StringConstraints, model_validator
from sqlmodel import Field

from lifeloom.core.columns import Row, SealedJSON, SealedText
from lifeloom.core.errors import LifeloomError

ToolLevel = Literal[0, 1, 2, 3]  # 0 is off


def _pairs(given: object) -> object:
    """A form gives `Name: value` or `NAME=value`, one a line."""
    if not isinstance(given, str):
        return given
    pairs = [re.split("[:=]", line, maxsplit=1) for line in given.splitlines() if line.strip()]
    if any(len(pair) != 2 for pair in pairs):
        raise ValueError("write each as NAME=value, on a line of its own")
    return {name.strip(): value.strip() for name, value in pairs}


_Name = Annotated[str, StringConstraints(pattern=r"^[A-Za-z0-9_-]{1,100}$")]
_Header = Annotated[str, StringConstraints(pattern=r"^[ -~]*$", max_length=20_000)]
_Text = Annotated[str, StringConstraints(pattern=r"^[^\x00]*$", max_length=20_000)]


class Target(BaseModel):
    """Any part can hold a secret, so only `place` is ever shown."""

    model_config = ConfigDict(str_strip_whitespace=True)

    url: _Text = pydantic.Field(default="", description="For streamable HTTP.")
    headers: Annotated[dict[_Name, _Header], BeforeValidator(_pairs)] = {}
    command: _Text = pydantic.Field(default="", description="For stdio. No shell reads it.")
    env: Annotated[dict[_Name, _Text], BeforeValidator(_pairs)] = {}

    @model_validator(mode="after")
    def _is_one_kind(self) -> Self:
        if bool(self.url) == bool(self.command) or (self.env if self.url else self.headers):
            raise ValueError("give either url, with any headers, or command, with any env")
        if self.url and urlsplit(self.url).scheme not in ("http", "https"):
            raise ValueError("url must begin with http:// or https://")
        if not self.place:
            raise ValueError("url needs a host, and command needs a program")
        return self

    @property
    def place(self) -> str:
        if self.url:
            return urlsplit(self.url).netloc.rpartition("@")[2]
        return PurePath(shlex.split(self.command)[0]).name


class Definition(BaseModel):
    """What a server says of a tool. All of it is outside text."""

    name: str
    description: str
    parameters: dict[str, Any]
    hints: dict[str, Any]

    @property
    def fingerprint(self) -> str:
        said = self.model_dump(include=set(Definition.model_fields))
        return hashlib.sha256(json.dumps(said, sort_keys=True).encode()).hexdigest()


class KnownTool(Definition):
    level: ToolLevel = 3
    changed: bool = False  # it had been lowered, and its definition then changed


@dataclass
class Visit:
    """How far a visit to a server came."""

    tools: list[Definition] | None = None
    is_sent: bool = False
    answer: str | None = None
    is_refused: bool = False  # the answer is the tool's own error
    error: LifeloomError | None = None
    statuses: list[int] = field(default_factory=list)  # of the answers to POST


class Server(Row, table=True):
    __tablename__ = "mcp_servers"

    number: int  # begins its tools' names, which an approval stores in clear
    name: str = Field(sa_type=SealedText)
    target: dict[str, Any] = Field(default_factory=dict, sa_type=SealedJSON)
    tools: list[dict[str, Any]] = Field(default_factory=list, sa_type=SealedJSON)
    checked_at: datetime
    error: dict[str, str] | None = Field(default=None, sa_type=SealedJSON)

    @property
    def known_tools(self) -> list[KnownTool]:
        return [KnownTool.model_validate(each) for each in self.tools]

    @property
    def place(self) -> str:
        return Target.model_validate(self.target).place
