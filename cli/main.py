"""The entry point. Commands import what they need when they run, so that `--help` is instant."""

import gc
import sys

import typer

from cli import (
    accounts,
    agenda,
    backups,
    chat_apps,
    chatting,
    finding,
    health,
    importing,
    ledger,
    mcp_servers,
    planning,
    remembering,
    serving,
    sources,
    stories,
)
from lifeloom.core.errors import LifeloomError

app = typer.Typer(
    help="Lifeloom: one encrypted, searchable memory of your life, with an agent that cites it.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for commands in (
    serving.commands,
    importing.commands,
    sources.commands,
    finding.commands,
    chatting.commands,
    remembering.commands,
    planning.commands,
    agenda.commands,
    ledger.commands,
    health.commands,
    stories.commands,
    chat_apps.commands,
    mcp_servers.commands,
    backups.commands,
    accounts.commands,
):
    app.add_typer(commands)


def main() -> None:
    try:
        app()
    except LifeloomError as error:
        sys.exit(f"Error: {error}")
    finally:
        gc.freeze()  # spares the interpreter its last collections, a tenth of a command's time
