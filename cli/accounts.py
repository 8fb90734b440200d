"""Commands for users and credentials."""

from typing import Annotated, Literal
from uuid import UUID

import typer
from pydantic import ByteSize

from cli.connection import connect
from cli.output import AsJson, bold, listed, local_time, plain
from lifeloom.core.errors import NotFoundError

commands = typer.Typer()
users = typer.Typer(help="Manage users.", no_args_is_help=True)
tokens = typer.Typer(help="Manage API tokens.", no_args_is_help=True)
commands.add_typer(users, name="user")
commands.add_typer(tokens, name="token")


@commands.command()
def signin() -> None:
    """Print a link that signs one browser in.

    Example: lifeloom signin
    """
    typer.echo(connect().post("/me/signin-link")["sign_in_link"])


@commands.command()
def password() -> None:
    """Set or change your password. Your browsers are signed out.

    Example: lifeloom password
    """
    client = connect()
    has_one = client.get("/me")["has_password"]
    current = typer.prompt("Current password", hide_input=True) if has_one else None
    new = typer.prompt("New password", hide_input=True, confirmation_prompt=True)
    client.send("PATCH", "/me", json={"password": new, "current_password": current})
    typer.echo("The password is set.")


@users.command("add")
def add_user(
    name: str,
    allowance: Annotated[int | None, typer.Option(help="Tokens a day of your model.")] = None,
) -> None:
    """Add a user, and print their sign-in link.

    Example: lifeloom user add Mei --allowance 500000
    """
    typer.echo(connect().post("/users", name=name, allowance=allowance)["sign_in_link"])


@users.command("list")
def list_users(as_json: AsJson = False) -> None:
    """List the users, and what they have used of their storage and today's allowance.

    Example: lifeloom user list --json
    """
    for user in listed({"items": connect().get_all("/users", limit=200)}, as_json):
        facts = [f"last seen {local_time(user['seen_at'])}" if user["seen_at"] else "invited"]
        facts.append(_stored(user["storage"]))
        if user["allowance"] is not None:
            facts.append(f"{user['tokens_today']:,} of {user['allowance']:,} tokens today")
        typer.echo(f"{bold(user['name'])}  {'the owner' if user['is_owner'] else ', '.join(facts)}")


@users.command()
def invite(name: str) -> None:
    """Print a new sign-in link for a user.

    Example: lifeloom user invite Mei
    """
    typer.echo(connect().post(f"{_path_of(name)}/invitation")["sign_in_link"])


@users.command()
def reset(name: str) -> None:
    """Remove a forgotten password, and print a sign-in link. Your own name is `owner`.

    Example: lifeloom user reset Mei
    """
    typer.echo(connect().post(f"{_path_of(name)}/password-reset")["sign_in_link"])


@users.command()
def share(
    name: str,
    allowance: Annotated[
        int | None, typer.Argument(help="Tokens a day. Leave it out to stop sharing.")
    ] = None,
) -> None:
    """Let a user use your model. They never see its key.

    Example: lifeloom user share Mei 500000
    """
    connect().send("PATCH", _path_of(name), json={"allowance": allowance})
    amount = "none" if allowance is None else f"{allowance:,} tokens a day"
    typer.echo(f"{plain(name)} may now use {amount} of your model.")


@users.command()
def quota(
    name: str, size: Annotated[str, typer.Argument(help="Such as 20GB, or `none` for no limit.")]
) -> None:
    """Set how much a user may store. Nothing of theirs is deleted.

    Example: lifeloom user quota Mei 20GB
    """
    connect().send(
        "PATCH", path := _path_of(name), json={"quota": None if size == "none" else size}
    )
    user = next(u for u in connect().get_all("/users", limit=200) if path == f"/users/{u['id']}")
    typer.echo(f"{plain(name)}: {_stored(user['storage'])}.")


@commands.command()
def storage() -> None:
    """Show how much you have stored.

    Example: lifeloom storage
    """
    typer.echo(_stored(connect().get("/me/storage")))


def _stored(storage: dict[str, int | None]) -> str:
    sizes = (ByteSize(each) for each in (storage["used"], storage["quota"]) if each is not None)
    return (
        " of ".join(each.human_readable(decimal=True, separator=" ") for each in sizes) + " stored"
    )


@users.command()
def delete(name: str, yes: Annotated[bool, typer.Option(help="Do not ask.")] = False) -> None:
    """Delete a user and everything that they have saved.

    Example: lifeloom user delete Mei
    """
    path = _path_of(name)
    if not yes:
        typer.confirm(f"Delete {plain(name)} and all their data, for good?", abort=True)
    connect().send("DELETE", path)
    typer.echo("The account is closed. Its data is being removed.")


def _path_of(name: str) -> str:
    for user in connect().get_all("/users", limit=200):
        if user["name"].casefold() == name.strip().casefold():
            return f"/users/{user['id']}"
    raise NotFoundError("There is no user called $name. See `lifeloom user list`.", name=name)


@tokens.command("list")
def list_tokens(as_json: AsJson = False) -> None:
    """List your API tokens.

    Example: lifeloom token list
    """
    for token in listed({"items": connect().get_all("/tokens", limit=200)}, as_json):
        used = f"last used {local_time(token['used_at'])}" if token["used_at"] else "never used"
        typer.echo(f"{token['id']}  {bold(token['name'])}  {token['scope']}, {used}")


@tokens.command()
def revoke(token_id: UUID) -> None:
    """Revoke a token, by the id that `lifeloom token list` shows.

    Example: lifeloom token revoke 0199c1de-7b1a-7c3e-9f10-5a4b3c2d1e0f
    """
    connect().send("DELETE", f"/tokens/{token_id}")


@tokens.command("create")
def create_token(
    name: Annotated[str, typer.Argument(help="What the token is for.")] = "command line",
    scope: Literal["full", "read", "ingest", "device", "assistant", "metrics"] = "full",
) -> None:
    """Print a new token. It is shown this once.

    Example: lifeloom token create "backup script" --scope read
    """
    typer.echo(connect().post("/tokens", name=name, scope=scope)["token"])
