"""Commands for the household and its stories."""

from typing import Annotated, Literal

import typer

from cli.connection import connect
from cli.output import AsJson, bold, dim, listed, plain
from lifeloom.core.errors import LifeloomError, NotFoundError

commands = typer.Typer()
profile = typer.Typer(help="The people in your household.", no_args_is_help=True)
commands.add_typer(profile, name="profile")


def _id_of(name: str) -> str:
    """By name or id; `me` is the user."""
    found = [
        str(each["id"])
        for each in connect().get("/profiles")["items"]
        if name.casefold() in (each["name"].casefold(), each["id"], each["is_self"] and "me")
    ]
    if len(found) != 1:
        raise NotFoundError("Give one name or id from `lifeloom profile list`.")
    return found[0]


@commands.command()
def story(
    name: str,
    wish: Annotated[list[str] | None, typer.Argument()] = None,
    length: Literal["short", "medium", "long"] = "medium",
) -> None:
    """Tell NAME a story, and save it.

    Example: lifeloom story Mia a trip to the moon
    """
    path = f"/profiles/{_id_of(name)}/stories"
    for event, data in connect().events(path, wish=" ".join(wish or []), length=length):
        if event == "error":
            raise LifeloomError("$detail", detail=data["detail"])
        if event == "title":
            typer.echo(f"{bold(data['text'])}\n")
        else:
            typer.echo(plain(data["text"]) if event == "token" else "\n", nl=False)


@profile.command("list")
def list_profiles(as_json: AsJson = False) -> None:
    """List the profiles.

    Example: lifeloom profile list --json
    """
    page = connect().get("/profiles")
    for each in listed(page, as_json):
        typer.echo(f"{bold(each['name'])} {each['birth_date'] or ''} {dim(each['id'])}")


@profile.command()
def add(name: str, born: Annotated[str | None, typer.Option(help="YYYY-MM-DD")] = None) -> None:
    """Add someone, and print their id.

    Example: lifeloom profile add Mia --born 2021-05-04
    """
    typer.echo(connect().post("/profiles", name=name, birth_date=born)["id"])


@profile.command()
def remember(
    name: str,
    kind: Literal["fear", "character", "milestone", "fact"],
    text: list[str],
    date: Annotated[str | None, typer.Option(help="A milestone's, as YYYY-MM-DD.")] = None,
) -> None:
    """Remember something of NAME, and print its id for `lifeloom memory`.

    Example: lifeloom profile remember Mia fear spiders
    """
    filing = {"profile_id": _id_of(name), "kind": None if kind == "fact" else kind}
    typer.echo(connect().post("/memories", content=" ".join(text), date=date, **filing)["id"])


@profile.command()
def timeline(name: str, limit: int = 50, as_json: AsJson = False) -> None:
    """List NAME's milestones, stories and achievements.

    Example: lifeloom profile timeline me
    """
    page = connect().get(f"/profiles/{_id_of(name)}/timeline", limit=limit)
    for each in listed(page, as_json, "Nothing yet. `lifeloom story` tells a story.", key="events"):
        typer.echo(f"{each['date']} {dim(each['type'].ljust(11))} {plain(each['title'])}")
