"""Commands for the feed, and the recurring runs that write to it."""

import re
from typing import Literal

import typer

from cli.connection import connect
from cli.output import AsJson, bold, dim, listed, local_time, plain

commands = typer.Typer()
_PAGE_LINK = re.compile(r"\[(.*)\]\(/[\w/]*\)$", re.M)


@commands.command()
def notes(category: str | None = None, limit: int = 10, as_json: AsJson = False) -> None:
    """Read the feed: notes, reminders and digests.

    Example: lifeloom notes --category digest --limit 1
    """
    feed = connect().get("/notes", category=category, limit=limit)
    for note in listed(feed, as_json):
        typer.echo(f"{bold(note['title'])}  {dim(local_time(note['updated_at']))}")
        text = _PAGE_LINK.sub(r"\1", note["content"] or note["summary"])
        typer.echo(plain(f"{text}\n"))
    typer.echo(f"{feed['unread']} unread.")


@commands.command()
def run(kind: Literal["reasoning", "digest", "maintenance", "sync", "weekly"]) -> None:
    """Start a recurring run now, and print its workflow's id.

    Example: lifeloom run digest
    """
    typer.echo(connect().post(f"/runs/{kind}")["workflow_id"])
