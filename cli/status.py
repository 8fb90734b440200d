"""Commands for background work."""

import typer

from cli.connection import connect
from cli.output import AsJson, plain, unless_json

commands = typer.Typer()


@commands.command()
def status(as_json: AsJson = False) -> None:
    """Show unfinished and failed background work.

    Example: lifeloom status --json
    """
    state = unless_json(connect().get("/status"), as_json)
    typer.echo(f"{state['pending']} pending, {state['failed']} failed")
    for part in ("model", "search"):
        if message := state[part]["message"]:
            typer.echo(plain(message))


@commands.command()
def retry() -> None:
    """Retry all failed work, and end a pause of the model.

    Example: lifeloom retry
    """
    typer.echo(f"Retrying {connect().post('/failures/retry')['retried']}.")
