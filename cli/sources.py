"""Commands for mail accounts, calendars, folders and phones."""

from typing import Annotated, Any, Literal

import typer

from cli.connection import connect
from cli.output import AsJson, bold, dim, listed, local_time, plain
from lifeloom.core.language import counted

commands = typer.Typer(name="sources")


@commands.callback(invoke_without_command=True)
def list_sources(context: typer.Context, as_json: AsJson = False) -> None:
    """List the sources and how they are doing, or change one.

    Example: lifeloom sources --json
    """
    if context.invoked_subcommand:
        return
    page = connect().get("/sources")
    for source in listed(
        page, as_json, "No sources yet. `lifeloom sources kinds` shows what can be added."
    ):
        last = local_time(source["succeeded_at"]) if source["succeeded_at"] else "never"
        typer.echo(
            f"{dim(source['id'])}  {bold(source['name'])}  {source['kind']}, {source['state']}, "
            f"{counted(source['received'], 'item')}, last success {last}"
        )
        if source["error"]:
            typer.echo(f"  {plain(source['error'])}")


@commands.command()
def kinds(as_json: AsJson = False) -> None:
    """List the kinds of source and their settings.

    Example: lifeloom sources kinds
    """
    page = connect().get("/sources/kinds")
    for kind in listed(page, as_json):
        typer.echo(f"{bold(kind['kind'])}  {kind['about']}")
        typer.echo(dim(f"  {', '.join(kind['config']['properties'])}"))


@commands.command()
def add(
    kind: str,
    settings: Annotated[list[str] | None, typer.Argument(metavar="[NAME=VALUE]...")] = None,
) -> None:
    """Test a source and add it. It asks for what is missing, so no password need be typed here.

    Example: lifeloom sources add imap address=me@qq.com
    """
    client = connect()
    config: dict[str, Any] = {
        each.partition("=")[0]: each.partition("=")[2] for each in settings or []
    }
    schemas = {each["kind"]: each["config"] for each in client.get("/sources/kinds")["items"]}
    if kind in schemas and (unknown := config.keys() - schemas[kind]["properties"].keys()):
        raise typer.BadParameter(f"{kind} has no setting {min(unknown)}; see `sources kinds`")
    for name in schemas.get(kind, {}).get("required", []):
        field = schemas[kind]["properties"][name]
        if name not in config:
            config[name] = typer.prompt(field["title"], hide_input="secret" in field)
    typer.echo(client.post("/sources", kind=kind, config=config)["id"])


@commands.command()
def phone(
    name: str,
    use: Literal["messages", "evatar"] = "messages",
    server: Annotated[str, typer.Option(help="Where the phone reaches Lifeloom.")] = "",
) -> None:
    """Add a phone, and show its address as a QR code.

    Example: lifeloom sources phone Pixel --server https://lifeloom.example.org
    """
    import segno

    url = connect().post("/phones", name=name, use=use, server=server)["url"]
    segno.make(url).terminal(compact=True)
    typer.echo(url)


@commands.command()
def sync(source_id: str) -> None:
    """Sync a source now.

    Example: lifeloom sources sync ID
    """
    connect().post(f"/sources/{source_id}/sync")


@commands.command()
def remove(
    source_id: str,
    erase: Annotated[bool, typer.Option("--erase", help="Delete what it brought in too.")] = False,
) -> None:
    """Remove a source.

    Example: lifeloom sources remove ID --erase
    """
    connect().send("DELETE", f"/sources/{source_id}", params={"erase": erase})
