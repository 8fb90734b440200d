"""Commands for the review queue."""

from typing import Annotated, Literal
from uuid import UUID

import typer

from cli.connection import connect
from cli.output import AsJson, bold, dim, listed, plain

commands = typer.Typer(
    name="review", help="Decide what Lifeloom is unsure of.", no_args_is_help=True
)


@commands.command("list")
def list_reviews(limit: int = 50, as_json: AsJson = False) -> None:
    """List what waits for a decision.

    Example: lifeloom review list --json
    """
    page = connect().get("/reviews", limit=limit)
    for item in listed(page, as_json, "Nothing to review."):
        replaces = "".join(f"\n  It would replace: {plain(old)}" for old in item["replaces"])
        typer.echo(f"{bold(item['question'])} {plain(item['content'])}{replaces}")
        typer.echo(f"  {dim(item['id'])}")


@commands.command()
def decide(
    review_id: UUID,
    decision: Literal["confirm", "edit", "reject"],
    text: Annotated[list[str] | None, typer.Argument()] = None,
) -> None:
    """Decide one item. `edit` takes the new TEXT.

    Example: lifeloom review decide ID confirm
    """
    content = " ".join(text) if text else None
    connect().post(f"/reviews/{review_id}/decision", decision=decision, content=content)
    typer.echo("Done.")
