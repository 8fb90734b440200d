"""Commands for health data, the health log and Garmin."""

from datetime import datetime
from typing import Annotated, Any, Literal

import typer

from cli.connection import connect
from cli.output import AsJson, bold, dim, plain, unless_json, user_zone

commands = typer.Typer(
    name="health", help="Health data, the health log and Garmin.", no_args_is_help=True
)
Day = Annotated[str | None, typer.Option(help="A date, such as 2027-03-01.")]


def _when(iso: str) -> str:
    """On the clock of the place where it happened."""
    return f"{datetime.fromisoformat(iso):%Y-%m-%d %H:%M}"


def _workout(item: dict[str, Any]) -> str:
    distance = f"  {item['distance_meters'] / 1000:.2f} km" if item["distance_meters"] else ""
    minutes = f"{item['duration_seconds'] / 60:.0f} min"
    return f"{dim(_when(item['started_at']))}  {bold(item['sport'])}  {minutes}{distance}"


def _entry(item: dict[str, Any]) -> str:
    amount = f"  {item['amount']:g} {item['unit']}" if item["amount"] else ""
    text = plain(item["text"] + amount)
    return f"{dim(item['id'])}  {_when(item['occurred_at'])}  {bold(item['kind'])}  {text}"


def _print(answer: Any, lines: list[str], as_json: bool) -> None:
    unless_json(answer, as_json)
    typer.echo("\n".join(lines) or "Nothing. Add data with `lifeloom import` or `health garmin`.")


@commands.command()
def day(
    date: Annotated[str | None, typer.Argument(help="Default: today.")] = None,
    as_json: AsJson = False,
) -> None:
    """Show one day in detail.

    Example: lifeloom health day 2027-03-01
    """
    found = connect().get(f"/health/days/{date or datetime.now(user_zone()).date()}")
    lines = [f"{name:20} {v['value']:g} {v['unit']}" for name, v in found["metrics"].items()]
    lines += [*map(_workout, found["activities"]), *map(_entry, found["logs"])]
    _print(found, lines, as_json)


@commands.command()
def metric(
    name: str, start: Day = None, end: Day = None, limit: int = 30, as_json: AsJson = False
) -> None:
    """List a metric's daily values, newest first.

    Example: lifeloom health metric sleep --start 2027-03-01
    """
    page = connect().get(f"/health/metrics/{name}", start=start, end=end, limit=limit)
    _print(page, [f"{v['date']}  {v['value']:g} {v['unit']}" for v in page["items"]], as_json)


@commands.command()
def workouts(start: Day = None, end: Day = None, limit: int = 30, as_json: AsJson = False) -> None:
    """List workouts.

    Example: lifeloom health workouts --start 2027-03-01
    """
    page = connect().get("/health/activities", start=start, end=end, limit=limit)
    _print(page, [*map(_workout, page["items"])], as_json)


@commands.command()
def log(
    kind: Literal["meal", "alcohol", "supplement", "feeling", "fasting"],
    text: Annotated[str, typer.Argument()] = "",
    amount: float | None = None,
    unit: str = "",
    at: Annotated[str | None, typer.Option(help="When, in your zone. Default: now.")] = None,
) -> None:
    """Add to the health log, and print the entry's id.

    Example: lifeloom health log supplement Magnesium --amount 200 --unit mg
    """
    entry = {"kind": kind, "text": text, "amount": amount, "unit": unit, "occurred_at": at}
    typer.echo(connect().post("/health/logs", **entry)["id"])


@commands.command()
def logs(start: Day = None, end: Day = None, limit: int = 30, as_json: AsJson = False) -> None:
    """List the health log.

    Example: lifeloom health logs --start 2027-03-01
    """
    page = connect().get("/health/logs", start=start, end=end, limit=limit)
    _print(page, [*map(_entry, page["items"])], as_json)


@commands.command()
def garmin(
    email: str, region: Literal["global", "china"] = "global", history_days: int = 365
) -> None:
    """Sign in to Garmin Connect, and start syncing. It asks for the password.

    Example: lifeloom health garmin me@example.com --region china
    """
    client, password = connect(), typer.prompt("Garmin password", hide_input=True)
    account = {"email": email, "region": region, "history_days": history_days}
    if ticket := client.post("/health/garmin/sign-in", password=password, **account)["ticket"]:
        client.post("/health/garmin/code", ticket=ticket, code=typer.prompt("Code from Garmin"))
    typer.echo("Connected. The first sync has started.")


@commands.command()
def sync() -> None:
    """Fetch the latest from Garmin now.

    Example: lifeloom health sync
    """
    client = connect()
    accounts = [each for each in client.get("/sources")["items"] if each["kind"] == "garmin"]
    for account in accounts:
        state = client.post(f"/sources/{account['id']}/sync")["state"]
        typer.echo(f"{plain(account['name'])}: {state}")
    if not accounts:
        raise typer.BadParameter("Garmin is not connected. Run `lifeloom health garmin EMAIL`.")
