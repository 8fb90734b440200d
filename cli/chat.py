"""The `chat` command."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cli.approvals import show_approval
from cli.connection import connect
from cli.output import AsJson, dim, plain, print_json
from lifeloom.core.errors import LifeloomError

if TYPE_CHECKING:
    from cli.client import Client

commands = typer.Typer()


@commands.command()
def chat(
    message: Annotated[list[str] | None, typer.Argument(help="Leave it out to converse.")] = None,
    conversation: Annotated[str | None, typer.Option(help="The id of one to continue.")] = None,
    attach: Annotated[
        list[Path] | None, typer.Option(exists=True, dir_okay=False, help="A file.")
    ] = None,
    skill: Annotated[str | None, typer.Option(help="The name of saved instructions.")] = None,
    as_json: AsJson = False,
) -> None:
    """Ask the agent.

    Example: lifeloom chat "what is my parcel's pickup code?"
    """
    client = connect()
    files = ({"file": (path.name, path.read_bytes())} for path in attach or [])
    upload_ids = [client.send("POST", "/uploads", files=file)["id"] for file in files]
    for text in [" ".join(message)] if message else iter(_next_message, None):
        body = {
            "message": text,
            "conversation_id": conversation,
            "upload_ids": upload_ids,
            "skill": skill,
        }
        reply = client.post("/chat", **body) if as_json else _streamed(client, body)
        if as_json:
            print_json(reply)
        else:
            _show_details(client, reply)
        conversation, upload_ids = reply["conversation_id"], []


def _next_message() -> str | None:
    try:
        while not (text := input("> " if sys.stdin.isatty() else "").strip()):
            pass
    except EOFError:
        return None
    return text


def _streamed(client: "Client", body: dict[str, Any]) -> Any:
    conversation = None
    try:
        for name, data in client.events("/chat", **body):
            if name == "start":
                conversation = data["conversation_id"]
            elif name == "token":
                typer.echo(plain(data["text"]), nl=False)
            elif name == "done":
                typer.echo()
                return data
            elif name == "error":
                raise LifeloomError("$detail", detail=data["detail"])
    except KeyboardInterrupt:
        if conversation:
            client.post(f"/conversations/{conversation}/stop")
        raise
    raise LifeloomError("The connection ended early. The console has the reply, if there is one.")


def _show_details(client: "Client", reply: dict[str, Any]) -> None:
    for each in reply["citations"]:
        title = each["title"] or each["kind"]
        typer.echo(dim(f"[{each['number']}] {title}  {client.url}/events/{each['event_id']}"))
    for action in reply["actions"]:
        typer.echo(dim(action["detail"]))
    for approval in reply["approvals"]:
        show_approval(approval)
        typer.echo(f"Decide with `lifeloom approvals approve {approval['id']}`, or `reject`.")
