"""The entry point. Commands import what they need when they run, so that `--help` is instant."""

import gc
import sys
from importlib import import_module

import typer

from lifeloom.core.errors import LifeloomError

app = typer.Typer(
    help="Lifeloom: one encrypted, searchable memory of your life, with an agent that cites it.",
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for module in (
    "installation",
    "import_files",
    "sources",
    "search",
    "status",
    "chat",
    "approvals",
    "memory",
    "review",
    "feed",
    "todos",
    "replies",
    "agenda",
    "ledger",
    "health",
    "stories",
    "chat_apps",
    "mcp_servers",
    "backups",
    "accounts",
):
    app.add_typer(import_module(f"cli.{module}").commands)


def main() -> None:
    try:
        app()
    except LifeloomError as error:
        sys.exit(f"Error: {error}")
    finally:
        gc.freeze()  # spares the interpreter its last collections, a tenth of a command's time
