"""Commands for to-dos and reminders."""

from typing import Annotated, Any, Literal

import typer

from cli.connection import connect
from cli.output import AsJson, dim, listed, local_time, plain

commands = typer.Typer(name="todos")


@commands.callback(invoke_without_command=True)
def list_todos(context: typer.Context, as_json: AsJson = False) -> None:
    """List the open to-dos and reminders, or change one.

    Example: lifeloom todos --json
    """
    if context.invoked_subcommand:
        return
    page = {"items": connect().get_all("/todos", done=False, limit=200), "next_cursor": None}
    for todo in sorted(listed(page, as_json), key=lambda todo: _due(todo) or "never"):
        due = " ".join(filter(None, [_due(todo), todo["repeat"]]))
        typer.echo(f"{dim(todo['id'])}  {plain(todo['title'])}  {dim(due)}")


def _due(todo: dict[str, Any]) -> str | None:
    due: str | None = todo["due_on"] or (todo["due_at"] and local_time(todo["due_at"]))
    return due


@commands.command()
def add(
    title: str,
    at: Annotated[str | None, typer.Option(help="When to remind, in your zone.")] = None,
    repeat: Literal["daily", "weekdays", "weekly", "monthly", "yearly"] | None = None,
) -> None:
    """Add a to-do, and print its id.

    Example: lifeloom todos add "Water the plants" --at "2027-03-01 18:00" --repeat weekly
    """
    typer.echo(connect().post("/todos", title=title, due_at=at, repeat=repeat)["id"])


@commands.command()
def edit(
    todo_id: str,
    title: str | None = None,
    at: Annotated[str | None, typer.Option(help="A time in your zone, a day, or never.")] = None,
    repeat: Literal["daily", "weekdays", "weekly", "monthly", "yearly", "never"] | None = None,
) -> None:
    """Move or rename a to-do.

    Example: lifeloom todos edit ID --at 2027-03-02
    """
    changes = {"title": title, "due_at": at, "repeat": repeat}
    connect().send("PATCH", f"/todos/{todo_id}", json=changes)


@commands.command()
def done(
    todo_id: str, undo: Annotated[bool, typer.Option("--undo", help="Take that back.")] = False
) -> None:
    """Mark a to-do as done.

    Example: lifeloom todos done ID
    """
    connect().send("PATCH", f"/todos/{todo_id}", json={"done": not undo})


@commands.command()
def snooze(todo_id: str, minutes: int = 60) -> None:
    """Have a to-do remind again later.

    Example: lifeloom todos snooze ID --minutes 30
    """
    typer.echo(local_time(connect().post(f"/todos/{todo_id}/snooze", minutes=minutes)["remind_at"]))
