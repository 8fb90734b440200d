"""Commands for imported statements."""

import time
from typing import Annotated, Any, Literal

import typer

from cli.connection import connect
from cli.output import AsJson, bold, dim, listed, plain, unless_json
from lifeloom.core.errors import InvalidError
from lifeloom.core.language import counted

commands = typer.Typer()
_CHOICES = ("date_order", "positive", "decimal_mark", "fees", "directions", "statuses")


def _repeated(text: str) -> Any:
    return typer.Option(help=f"{text} May be repeated.")


def show_import(found: dict[str, Any]) -> None:
    outcome = {
        "pending": "Being read.",
        "document": "No statement, so it is kept as a searchable document.",
        "question": f"Nothing is booked yet. `lifeloom ledger check {found['id']}` shows why.",
        "done": f"{found['name']}: {counted(found['rows'], 'payment')}, {found['known']} known "
        f"already, {found['skipped']} left out. {'. '.join(found['grounds'])}",
    }.get(found["state"], found["error"])
    typer.echo(f"{dim(found['id'])}  {bold(found['filename'])}  {plain(outcome)}")
    _show_checks(found["disagreements"])


def _show_checks(checks: list[dict[str, str]]) -> None:
    for check in checks:
        typer.echo("  {what}: the file says {stated}, its rows come to {found}".format(**check))


@commands.command()
def imports(as_json: AsJson = False) -> None:
    """List imported statements, with their questions and disagreements.

    Example: lifeloom ledger imports
    """
    for each in listed(connect().get("/ledger/imports"), as_json, "No imports."):
        show_import(each)


def _show_part(part: dict[str, Any]) -> None:
    typer.echo(bold(f"Account: {part['account']}{'' if part['account_id'] else ' (new)'}"))
    for doubt in part["doubts"]:
        typer.echo(plain(doubt))
    reading = part["reading"] or {}
    roles = reading.get("columns") or ()
    for n, (column, role) in enumerate(zip(part["columns"], roles, strict=False)):
        samples = dim(" | ".join(column["samples"]))
        typer.echo(f"  column {n}  {role:<10} {plain(column['heading'])}  {samples}")
    for name in filter(reading.get, _CHOICES):
        typer.echo(plain(f"  {name.replace('_', ' ')}: {reading[name]}"))
    typer.echo(bold(f"{counted(part['row_count'], 'payment')}, {len(part['rows'])} shown"))
    for row in part["rows"]:
        amount = f"{'+' if row['direction'] == 'in' else '-'}{row['amount']}"
        what = f"{plain(row['merchant'])}  {dim(row['kind'])}"
        typer.echo(f"{row['line'] or '':>6}  {row['day']} {amount:>12} {row['currency']}  {what}")
    for total in part["totals"]:
        typer.echo("In {money_in}, out {money_out} {currency}".format(**total))
    _show_checks(part["checks"])
    if part["left_out_count"]:
        typer.echo(bold(f"{part['left_out_count']} left out, {len(part['left_out'])} shown"))
    for row in part["left_out"]:
        typer.echo(f"{row['line']:>6}  {row['reason']}  {dim(' | '.join(row['cells']))}")


def _pairs(given: list[str] | None) -> dict[str, str]:
    if any("=" not in each for each in given or ()):
        raise InvalidError("Write it as NAME=VALUE, such as 2=amount or D=out.")
    return {name: value for name, _, value in (each.rpartition("=") for each in given or ())}


def _roles(path: str, part: int | None, changes: dict[str, str]) -> list[str] | None:
    if not changes:
        return None
    parts = connect().post(f"{path}/preview", part=part)["parts"]
    roles = ((parts[part or 0]["reading"] if parts else None) or {}).get("columns") or []
    if not changes.keys() <= set(map(str, range(len(roles)))):
        raise InvalidError("The table has $n columns, numbered from 0.", n=len(roles))
    return [changes.get(str(n), role) for n, role in enumerate(roles)]


@commands.command("answer")
@commands.command("check")
def check(
    context: typer.Context,
    import_id: str,
    account: Annotated[str | None, typer.Option(help="A new name opens one.")] = None,
    column: Annotated[list[str] | None, _repeated("A column's role, as 2=amount.")] = None,
    direction: Annotated[list[str] | None, _repeated("What a mark means, as D=out.")] = None,
    status: Annotated[list[str] | None, _repeated("Whether it moved money: Held=no.")] = None,
    take_in: Annotated[list[int] | None, _repeated("A line to book after all.")] = None,
    leave_out: Annotated[list[int] | None, _repeated("A line not to book.")] = None,
    date_order: Literal["dmy", "mdy", "ymd"] | None = None,
    positive: Literal["in", "out"] | None = None,
    decimal_mark: Literal[".", ","] | None = None,
    fees: Literal["extra", "included"] | None = None,
    currency: str | None = None,
    part: Annotated[int | None, typer.Option(help="One of the file's statements, from 0.")] = None,
    book: Annotated[bool, typer.Option("--book", "--skip-unreadable", help="As shown.")] = False,
    is_mine: Annotated[bool, typer.Option("--mine", help="It is a mail's attachment.")] = False,
    password: Annotated[bool, typer.Option("--password", help="Ask for the file's.")] = False,
    limit: int = 50,
    as_json: AsJson = False,
) -> None:
    """`check` shows how a file would be booked, and --book books it so. `answer` reads it again.

    Example: lifeloom ledger check ID --date-order dmy --column 3=direction --direction D=out
    """
    client, path = connect(), f"/ledger/imports/{import_id}"
    if password:
        given = typer.prompt("Password", hide_input=True)
        client.post(f"/uploads/{import_id}/retry", password=given)
        _wait_for(path)
        return
    said = {"account": account, "part": part, "columns": _roles(path, part, _pairs(column))}
    said |= {"date_order": date_order, "positive": positive, "decimal_mark": decimal_mark}
    meanings = {"directions": _pairs(direction), "statuses": _pairs(status)}
    rest = {"fees": fees, "currency": currency, "take_in": take_in, "leave_out": leave_out}
    flags = {"is_confirmed": book, "is_mine": is_mine}
    answer = said | {name: value for name, value in {**meanings, **rest, **flags}.items() if value}
    if book or context.info_name == "answer":
        client.post(f"{path}/answer", **answer)
        _wait_for(path)
        return
    found = client.send("POST", f"{path}/preview", json=answer, params={"limit": limit})
    for each in unless_json(found, as_json)["parts"]:
        _show_part(each)
    typer.echo("Nothing has changed. Add --book to book it so.")


def _wait_for(path: str) -> None:
    while (found := connect().get(path))["state"] == "pending":
        time.sleep(0.3)
    show_import(found)


@commands.command()
def undo(import_id: str) -> None:
    """Delete an imported statement, and the entries that only it shows.

    Example: lifeloom ledger undo ID
    """
    connect().send("DELETE", f"/ledger/imports/{import_id}")
