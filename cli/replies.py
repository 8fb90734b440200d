"""Commands for mail that waits for a reply."""

from typing import Annotated

import typer

from cli.connection import connect
from cli.output import AsJson, bold, dim, listed, local_time, plain

commands = typer.Typer(name="replies")
HEADINGS = {"owed": "You owe a reply", "awaited": "No answer yet"}


@commands.callback(invoke_without_command=True)
def list_replies(
    context: typer.Context,
    days: Annotated[int, typer.Option(help="How far back to look.")] = 60,
    dismissed: Annotated[bool, typer.Option("--dismissed", help="List those instead.")] = False,
    as_json: AsJson = False,
) -> None:
    """List whom you owe a reply, and who has not answered you.

    Example: lifeloom replies --days 90
    """
    if context.invoked_subcommand:
        return
    page = {"items": connect().get_all("/replies", days=days, dismissed=dismissed)}
    found = listed(page, as_json, f"No reply is open in the last {days} days.")
    for direction, heading in HEADINGS.items():
        if own := [each for each in found if each["direction"] == direction]:
            typer.echo(bold(heading))
        for each in own:
            who, when = plain(", ".join(each["people"])), dim(local_time(each["asked_at"]))
            typer.echo(f"{dim(each['event_id'])}  {when}  {who}  {plain(each['subject'])}")


@commands.command()
def dismiss(
    event_id: str, undo: Annotated[bool, typer.Option("--undo", help="List it again.")] = False
) -> None:
    """Take a mail off the list, until its thread moves again.

    Example: lifeloom replies dismiss ID
    """
    connect().send("PATCH", f"/replies/{event_id}", json={"dismissed": not undo})
