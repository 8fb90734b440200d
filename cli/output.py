"""Printing. Stored text cannot send control codes to the terminal."""

import json
import re
from datetime import datetime
from functools import cache
from typing import Annotated, Any
from zoneinfo import ZoneInfo

import typer

from cli.connection import connect

AsJson = Annotated[bool, typer.Option("--json", help="Print the server's answer as JSON.")]
_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def plain(text: str) -> str:
    return _CONTROL.sub(" ", text)


def print_json(value: Any) -> None:
    typer.echo(plain(json.dumps(value, ensure_ascii=False, indent=2)))


def unless_json(answer: Any, as_json: bool) -> Any:
    """The answer to put into words. With `--json`, it is printed and the command ends."""
    if as_json:
        print_json(answer)
        raise typer.Exit
    return answer


def listed(answer: Any, as_json: bool, if_none: str = "", key: str = "items") -> list[Any]:
    items = list(unless_json(answer, as_json)[key])
    if if_none and not items:
        typer.echo(if_none)
    return items


def bold(text: str) -> str:
    return typer.style(plain(text), bold=True)


def dim(text: str) -> str:
    return typer.style(plain(text), dim=True)


@cache
def user_zone() -> ZoneInfo:
    """The account's, which need not be this machine's."""
    return ZoneInfo(connect().get("/me")["timezone"])


def local_time(iso: str) -> str:
    return f"{datetime.fromisoformat(iso).astimezone(user_zone()):%Y-%m-%d %H:%M}"
