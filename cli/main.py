"""The entry point. Commands import what they need when they run, so that `--help` is instant."""

import gc
import sys

import typer

from cli import (
    accounts,
    agenda,
    approvals,
    backups,
    chat,
    chat_apps,
    feed,
    health,
    import_files,
    installation,
    ledger,
    mcp_servers,
    memory,
    review,
    search,
    sources,
    status,
    stories,
    todos,
)
from lifeloom.core.errors import LifeloomError

app = typer.Typer(
    help="Lifeloom: one encrypted, searchable memory of your life, with an agent that cites it.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for commands in (
    installation.commands,
    import_files.commands,
    sources.commands,
    search.commands,
    status.commands,
    chat.commands,
    approvals.commands,
    memory.commands,
    review.commands,
    feed.commands,
    todos.commands,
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
