"""The `import` command."""

from pathlib import Path
from typing import Annotated

import typer

from cli.connection import connect

commands = typer.Typer()


@commands.command("import")
def import_files(
    paths: Annotated[list[Path], typer.Argument(exists=True, help="Files or folders.")],
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Do not ask about the estimate.")
    ] = False,
    wait: Annotated[bool, typer.Option("--wait", help="Stay until they are processed.")] = False,
    password: Annotated[str, typer.Option(help="Opens a zipped statement.")] = "",
    account: Annotated[str, typer.Option(help="The statements'. A new name opens one.")] = "",
) -> None:
    """Upload files, or all files in folders. Running it again adds only what is new.

    Example: lifeloom import ~/Pictures/Screenshots
    """
    from cli.uploader import run_import

    given = {"password": password, "account": account}
    raise typer.Exit(0 if run_import(connect(), paths, given, ask=not yes, wait=wait) else 1)
