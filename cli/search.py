"""The `search` command."""

from typing import Annotated, Any

import typer

from cli.connection import connect
from cli.output import AsJson, bold, dim, listed, local_time, plain

commands = typer.Typer()


@commands.command()
def search(
    query: Annotated[list[str], typer.Argument(help="Words or a question, in English or Chinese.")],
    limit: int = 10,
    kind: Annotated[str | None, typer.Option(help="Such as screenshot or document.")] = None,
    source: str | None = None,
    author: Annotated[str | None, typer.Option(help="A name or an address.")] = None,
    person: Annotated[str | None, typer.Option(help="The author or a recipient.")] = None,
    thread: Annotated[str | None, typer.Option(help="The id of an item in it.")] = None,
    start: Annotated[str | None, typer.Option(help="The first date, as 2026-03-01.")] = None,
    end: Annotated[str | None, typer.Option(help="The last date.")] = None,
    thorough: Annotated[bool, typer.Option("--thorough", help="Slower, and finds more.")] = False,
    as_json: AsJson = False,
) -> None:
    """Search everything.

    Example: lifeloom search 取件码 --kind screenshot
    """
    client = connect()
    filters = {"kind": kind, "source": source, "start": start, "end": end}
    filters |= {"author": author, "person": person, "thread": thread}
    found = client.get("/search", q=" ".join(query), limit=limit, thorough=thorough, **filters)
    for hit in listed(found, as_json, "Nothing found."):
        typer.echo(f"{bold(hit['title'] or hit['kind'])}  {dim(local_time(hit['occurred_at']))}")
        typer.echo(f"  {_highlighted(hit)}\n  {dim(f'{client.url}/events/{hit["event_id"]}')}\n")


def _highlighted(hit: dict[str, Any]) -> str:
    text = plain(hit["snippet"]).replace("\n", " ")
    for start, end in reversed(hit["highlights"]):
        text = text[:start] + typer.style(text[start:end], fg="yellow") + text[end:]
    return text
