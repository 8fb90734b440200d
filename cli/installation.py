"""Commands that run or check the installation."""

import os
from typing import Annotated

import typer

from cli.connection import connect
from cli.output import AsJson, bold, dim, print_json
from lifeloom.core.garbage_collection import quick_imports

commands = typer.Typer()


@commands.command()
def up(
    demo: Annotated[
        bool, typer.Option("--demo", help="Open a separate home with a fictional month of life.")
    ] = False,
) -> None:
    """Start everything: PostgreSQL, Temporal, the worker and the console. Ctrl-C stops it.

    Example: lifeloom up --demo
    """
    from cli.demo.home import switch_to_demo
    from infra.supervisor import Ready, Supervisor
    from lifeloom.core.settings import load_settings

    if demo:
        switch_to_demo()
    settings = load_settings()

    def announce(ready: Ready) -> None:
        if demo:
            from cli.demo.loading import load

            typer.echo(dim("Loading the demo ..."))
            load(connect())
        typer.echo(f"\n{bold('Lifeloom is ready.')} Ctrl-C stops it.\n")
        way_in = "run `lifeloom signin`" if _is_journalled() else ready.sign_in_link
        typer.echo(f"  Sign in      {way_in}")
        if ready.temporal_ui:
            typer.echo(f"  Temporal UI  {ready.temporal_ui}")
        typer.echo(f"  Data         {settings.home}")
        warning = dim("(back it up: the data is unreadable without it)")
        typer.echo(f"  Key          {settings.key_file}  {warning}\n")

    Supervisor(settings, lambda step: typer.echo(dim(f"{step} ..."))).run(announce)
    typer.echo("Stopped.")


def _is_journalled() -> bool:
    """Whether the output goes to systemd's journal, which other users of the machine may read."""
    output = os.fstat(1)
    return os.environ.get("JOURNAL_STREAM") == f"{output.st_dev}:{output.st_ino}"


@commands.command()
def worker() -> None:
    """Run one more worker against the same PostgreSQL and Temporal.

    Example: lifeloom worker
    """
    from infra.parts import serve_worker
    from lifeloom.core.settings import load_settings

    serve_worker(load_settings())


@commands.command()
def api() -> None:
    """Run one more API and console against the same PostgreSQL.

    Example: LIFELOOM_PORT=8422 lifeloom api
    """
    from infra.parts import serve_api_alone
    from lifeloom.core.settings import load_settings

    serve_api_alone(load_settings())


@commands.command()
def doctor(as_json: AsJson = False) -> None:
    """Check each part, and name the fix for any that fails.

    Example: lifeloom doctor
    """
    with quick_imports():
        from infra.doctor import examine
    from lifeloom.core.settings import load_settings

    colours = {"ok": "green", "note": "yellow", "FAIL": "red"}
    healthy, findings = True, []
    for finding in examine(load_settings()):
        healthy &= finding.level != "FAIL"
        if as_json:
            findings.append(vars(finding))
            continue
        level = typer.style(f"{finding.level:<5}", fg=colours[finding.level])
        typer.echo(f"{level}{finding.part:<13}{finding.message}")
    if as_json:
        print_json({"items": findings})
    raise typer.Exit(0 if healthy else 1)
