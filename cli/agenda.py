"""Commands for the agenda and the vault."""

from datetime import datetime
from itertools import groupby
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from cli.connection import connect
from cli.output import AsJson, bold, dim, listed, plain

commands = typer.Typer()
agenda = typer.Typer()
commands.add_typer(agenda, name="agenda")


@agenda.callback(invoke_without_command=True)
def show(
    context: typer.Context,
    start: Annotated[str | None, typer.Option(help="The first day. Default: today.")] = None,
    end: Annotated[
        str | None, typer.Option(help="The day after the last. Default: a week on.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """List the appointments of all your calendars, or add one.

    Example: lifeloom agenda --start 2027-03-01 --end 2027-04-01
    """
    if context.invoked_subcommand:
        return
    page = {"items": connect().get_all("/calendar", start=start, end=end), "next_cursor": None}
    none = "No appointments. Add a calendar with `lifeloom import FILE.ics`."
    for day, items in groupby(listed(page, as_json, none), lambda item: item["start"][:10]):
        typer.echo(bold(f"{datetime.fromisoformat(day):%a} {day}"))
        for item in items:
            notes = [item["location"], item["event_id"]]
            extra = dim("  ".join(filter(None, notes)))
            typer.echo(f"  {_hours(item):11}  {plain(item['title'])}  {extra}")


def _hours(item: dict[str, Any]) -> str:
    return "all day" if item["all_day"] else f"{item['start'][11:16]}–{item['end'][11:16]}"


@agenda.command()
def add(
    title: str,
    start: Annotated[str, typer.Argument(help="A time in your zone, or a date for all day.")],
    end: Annotated[str | None, typer.Option(help="Default: an hour later, or that day.")] = None,
    location: str = "",
    repeat: Literal["daily", "weekdays", "weekly", "monthly", "yearly"] | None = None,
) -> None:
    """Add an appointment to Lifeloom's own calendar, and print its id.

    Example: lifeloom agenda add Dentist "2027-03-01 09:30"
    """
    fields = {"title": title, "start": start, "end": end, "location": location, "repeat": repeat}
    typer.echo(connect().post("/calendar/appointments", **fields)["event_id"])


@agenda.command()
def edit(
    appointment_id: str,
    date: Annotated[str | None, typer.Option(help="Change only this date of a series.")] = None,
    start: Annotated[str | None, typer.Option(help="A time in your zone, or a day.")] = None,
    end: str | None = None,
    title: str | None = None,
    location: str | None = None,
) -> None:
    """Move or edit an appointment. A calendar that it came from is not changed.

    Example: lifeloom agenda edit ID --date 2027-03-01 --start "2027-03-02 10:00"
    """
    fields = {"date": date, "start": start, "end": end, "title": title, "location": location}
    connect().send("PATCH", f"/calendar/appointments/{appointment_id}", json=fields)


@agenda.command()
def delete(appointment_id: str) -> None:
    """Delete an appointment from Lifeloom's own calendar.

    Example: lifeloom agenda delete ID
    """
    connect().send("DELETE", f"/calendar/appointments/{appointment_id}")


@commands.command()
def vault(folder: Path) -> None:
    """Connect an Obsidian vault, or any folder of Markdown files, on the server.

    Example: lifeloom vault ~/Notes
    """
    source = connect().post("/sources", kind="vault", config={"folder": str(folder.absolute())})
    typer.echo(f"Connected {plain(source['name'])}. Its notes are being read.")
