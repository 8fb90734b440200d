"""Commands for the ledger's accounts."""

from typing import Annotated, Any, Literal

import typer

from cli.connection import connect
from cli.output import AsJson, bold, dim, listed, plain
from lifeloom.core.errors import NotFoundError

commands = typer.Typer()
Named = Annotated[str, typer.Argument(help="Its name, its id or a card's last digits.")]


def _path(name: str) -> str:
    for each in connect().get("/ledger/accounts")["items"]:
        if name.casefold() in (each["id"], each["name"].casefold(), *each["numbers"]):
            return f"/ledger/accounts/{each['id']}"
    raise NotFoundError(
        "There is no account “$name”. `lifeloom ledger accounts` lists them.", name=name
    )


def _show(account: dict[str, Any]) -> None:
    balance = f"{account['balance'] or 'no balance in'} {account['currency']}"
    typer.echo(f"{bold(account['name'])}  {dim(account['type'])}  {balance}")
    if stated := account["stated"]:
        books = f"; the books come to {account['computed']}" if account["computed"] else ""
        typer.echo(f"  {stated['amount']} on {stated['day']}, by the {stated['by']}{books}")
    for gap in account["gaps"]:
        cause = "no statement" if gap["lacks_statement"] else "the books differ"
        size = f", {gap['difference']} unexplained" if gap["difference"] else ""
        typer.echo(plain(f"  {gap['start']} to {gap['end']}: {cause}{size}"))


@commands.command()
def accounts(as_json: AsJson = False) -> None:
    """List accounts, with their balances and where the books differ from the bank.

    Example: lifeloom ledger accounts
    """
    for each in listed(connect().get("/ledger/accounts"), as_json, "No accounts."):
        _show(each)


@commands.command()
def account(
    name: Named,
    rename: str | None = None,
    type: Literal["current", "card", "wallet"] | None = None,
    currency: str | None = None,
    number: Annotated[str | None, typer.Option(help="Last digits of another card of it.")] = None,
    balance: Annotated[str | None, typer.Option(help="A debt is below zero.")] = None,
    on: Annotated[str | None, typer.Option(help="The balance's day; else today.")] = None,
    merge_into: Annotated[str | None, typer.Option(help="The account that remains.")] = None,
) -> None:
    """Show an account, correct it, give its balance, or merge it into another.

    Example: lifeloom ledger account 1111 --rename "Sapphire" --balance -247.50
    """
    client, path = connect(), _path(name)
    changes = {"name": rename, "type": type, "currency": currency, "number": number}
    if any(changes.values()):
        client.send("PATCH", path, json=changes)
    if balance:
        client.post(f"{path}/balances", amount=balance, day=on)
    if merge_into:
        into = _path(merge_into)
        client.post(f"{path}/merge", into_id=into.rpartition("/")[2])
        path = into
    _show(client.get(path))
