"""Commands for MCP."""

from typing import Annotated, Any

import typer

from cli.connection import connect
from cli.output import AsJson, bold, dim, listed, plain, print_json
from lifeloom.core.errors import NotFoundError

commands = typer.Typer(
    name="mcp", help="Connect other assistants, and outside MCP servers.", no_args_is_help=True
)
LEVELS = ("off", "reads unasked", "writes unasked", "asks first")


def _show(server: dict[str, Any]) -> None:
    typer.echo(f"{bold(server['name'])} {dim(server['place'])} {plain(server['error'] or 'up')}")
    for tool in server["tools"]:
        changed = " (it changed)" if tool["changed"] else ""
        typer.echo(f"  {plain(tool['name'])}: {LEVELS[tool['level']]}{changed}")


def _path_of(name: str) -> str:
    for server in connect().get("/mcp/servers")["items"]:
        if server["name"].casefold() == name.casefold():
            return f"/mcp/servers/{server['id']}"
    raise NotFoundError("No server is called $name. `lifeloom mcp list` shows them.", name=name)


@commands.command("connect")
def connect_assistant(
    name: str, read_only: Annotated[bool, typer.Option("--read-only")] = False
) -> None:
    """Make a token for another assistant, and print the settings to paste into it.

    Example: lifeloom mcp connect "desktop assistant"
    """
    client = connect()
    token = client.post("/tokens", name=name, scope="read" if read_only else "assistant")["token"]
    headers = {"Authorization": f"Bearer {token}"}
    server = {"type": "http", "url": f"{client.url}/mcp", "headers": headers}
    print_json({"mcpServers": {"lifeloom": server}})


@commands.command()
def add(
    name: str,
    target: Annotated[str, typer.Argument(help="An http(s) address, or a command in quotes.")],
    secret: Annotated[
        list[str] | None, typer.Option(help="A header or an environment variable: NAME=value.")
    ] = None,
) -> None:
    """Add an outside server. Its tools ask first until you lower them.

    Example: lifeloom mcp add clock "uvx mcp-server-time"
    """
    is_address = target.lower().startswith(("http://", "https://"))
    kind, secrets = ("url", "headers") if is_address else ("command", "env")
    body = {kind: target, secrets: "\n".join(secret or [])}
    _show(connect().post("/mcp/servers", name=name, **body))


@commands.command("list")
def list_servers(as_json: AsJson = False) -> None:
    """List the outside servers, with their state and tools.

    Example: lifeloom mcp list --json
    """
    page = connect().get("/mcp/servers")
    for server in listed(page, as_json, "No servers. `lifeloom mcp add` adds one."):
        _show(server)


@commands.command()
def check(name: str) -> None:
    """Ask a server for its tools again.

    Example: lifeloom mcp check clock
    """
    _show(connect().post(f"{_path_of(name)}/check"))


@commands.command("level")
def set_level(name: str, tool: str, level: Annotated[int, typer.Argument(min=0, max=3)]) -> None:
    """Set a tool's level: 0 is off, 1 reads and 2 writes without asking, 3 asks first.

    Example: lifeloom mcp level clock get_current_time 1
    """
    _show(connect().post(f"{_path_of(name)}/levels", tool=tool, level=level))


@commands.command()
def remove(name: str) -> None:
    """Remove a server and its tools.

    Example: lifeloom mcp remove clock
    """
    connect().send("DELETE", _path_of(name))
    typer.echo("Removed.")
