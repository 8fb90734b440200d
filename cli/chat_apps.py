"""Commands for Slack and WeCom."""

from typing import Annotated, Literal

import typer

from cli.connection import connect
from cli.output import AsJson, bold, dim, listed, local_time, plain, print_json

commands = typer.Typer(name="chat-apps")


@commands.callback(invoke_without_command=True)
def list_apps(context: typer.Context, as_json: AsJson = False) -> None:
    """List the Slack and WeCom bots with their state and your chats, or change them.

    Example: lifeloom chat-apps --json
    """
    if context.invoked_subcommand:
        return
    page = connect().get("/chat-apps")
    for bot in listed(page, as_json, "None is set up. `lifeloom chat-apps add --help` says how."):
        state = plain(bot["error"] or bot["state"])
        typer.echo(f"{dim(bot['id'])}  {bold(bot['kind'])} {plain(bot['name'])}  {state}")
        for chat in bot["chats"]:
            notes = [
                "group" if chat["is_group"] else "linked account",
                "" if chat["is_allowed"] else "not allowed",
                "gets notifications" if chat["notifies"] else "",
            ]
            described = dim(", ".join(filter(None, notes)))
            typer.echo(f"  {dim(chat['id'])}  {plain(chat['name'])}  {described}")


@commands.command()
def add(kind: Literal["slack", "wecom_bot", "wecom_app", "wecom_robot"]) -> None:
    """Set up a bot, and print its id. It asks for each credential.

    Example: lifeloom chat-apps add wecom_bot
    """
    from lifeloom.features.chat_apps.wire.kinds import KINDS

    server = connect()
    given = {
        name: typer.prompt(field.title or name, hide_input=not name.endswith("_id"), err=True)
        for name, field in KINDS[kind].model_fields.items()
        if name != "kind"
    }
    bot = server.post("/chat-apps", kind=kind, **given)
    typer.echo(bot["id"])
    if bot["callback_url"]:
        typer.echo(f"Give WeCom this callback address: {bot['callback_url']}", err=True)


@commands.command()
def manifest() -> None:
    """Print the manifest from which to create the Slack app.

    Example: lifeloom chat-apps manifest > slack.json
    """
    from lifeloom.features.chat_apps.wire.slack import MANIFEST

    print_json(MANIFEST)


@commands.command()
def link(bot_id: str) -> None:
    """Print a one-time code. Send it to the bot in a direct message.

    Example: lifeloom chat-apps link BOT_ID
    """
    new = connect().post(f"/chat-apps/{bot_id}/codes")
    typer.echo(new["code"])
    typer.echo(f"It works once, until {local_time(new['expires_at'])}.", err=True)


@commands.command("set")
def change(
    chat_id: str,
    allow: Annotated[bool | None, typer.Option(help="Answer you in this group.")] = None,
    notify: Annotated[bool | None, typer.Option(help="Send your notifications there.")] = None,
    name: str | None = None,
) -> None:
    """Change what a chat gets.

    Example: lifeloom chat-apps set CHAT_ID --allow --no-notify
    """
    changes = {"is_allowed": allow, "notifies": notify, "name": name}
    connect().send("PATCH", f"/chat-apps/chats/{chat_id}", json=changes)


@commands.command()
def unlink(chat_id: str) -> None:
    """Unlink an account, or forget a group.

    Example: lifeloom chat-apps unlink CHAT_ID
    """
    connect().send("DELETE", f"/chat-apps/chats/{chat_id}")


@commands.command()
def remove(bot_id: str) -> None:
    """Remove a bot, and unlink every account that uses it.

    Example: lifeloom chat-apps remove BOT_ID
    """
    connect().send("DELETE", f"/chat-apps/{bot_id}")
