"""Commands for memories."""

from typing import Annotated, Any, Literal
from uuid import UUID

import typer

from cli.connection import connect
from cli.output import AsJson, dim, listed, plain

commands = typer.Typer(
    name="memory", help="See and change what Lifeloom remembers.", no_args_is_help=True
)
Words = Annotated[list[str] | None, typer.Argument()]


def _show(item: dict[str, Any]) -> None:
    notes = [
        item["id"],
        item["category"],
        item["state"],
        *["unconfirmed"] * (not item["confirmed"]),
    ]
    typer.echo(f"{plain(item['content'])}\n  {dim(' · '.join(notes))}")


def _feedback(memory_id: UUID, action: str, **body: str) -> Any:
    return connect().post(f"/memories/{memory_id}/feedback", action=action, **body)


@commands.command("list")
def list_memories(
    query: Words = None,
    limit: int = 50,
    history: Annotated[bool, typer.Option("--history", help="Also past values.")] = False,
    as_json: AsJson = False,
) -> None:
    """List the newest memories, or those about QUERY.

    Example: lifeloom memory list allergies
    """
    page = connect().get("/memories", q=" ".join(query or []), limit=limit, history=history)
    for item in listed(page, as_json, "Nothing found."):
        _show(item)


@commands.command()
def add(
    text: list[str], category: str = "fact", standing: Literal["prefer", "avoid"] | None = None
) -> None:
    """Remember something. A standing memory goes with every question.

    Example: lifeloom memory add "No peanuts" --standing avoid
    """
    _show(connect().post("/memories", content=" ".join(text), category=category, standing=standing))


@commands.command()
def correct(memory_id: UUID, text: list[str]) -> None:
    """Replace a memory's text.

    Example: lifeloom memory correct ID "Lives in Leeds"
    """
    _show(_feedback(memory_id, "correct", content=" ".join(text)))


@commands.command()
def reinforce(memory_id: UUID) -> None:
    """Confirm a memory, and give it back its full weight.

    Example: lifeloom memory reinforce ID
    """
    _show(_feedback(memory_id, "reinforce"))


@commands.command()
def restore(memory_id: UUID) -> None:
    """Make a replaced memory current again.

    Example: lifeloom memory restore ID
    """
    _show(connect().post(f"/memories/{memory_id}/restore"))


@commands.command()
def delete(memory_id: UUID) -> None:
    """Delete a memory. It is not learnt again.

    Example: lifeloom memory delete ID
    """
    typer.echo(f"Deleted: {plain(_feedback(memory_id, 'delete')['content'])}")
