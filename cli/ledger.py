"""Commands for the ledger. Statements come in through `lifeloom import`."""

from typing import Annotated, Literal

import typer

from cli import ledger_accounts, ledger_imports
from cli.connection import connect
from cli.output import AsJson, bold, dim, listed, plain

commands = typer.Typer(name="ledger")
commands.add_typer(ledger_accounts.commands)
commands.add_typer(ledger_imports.commands)
Day = Annotated[str | None, typer.Option(help="A day, such as 2027-03-01.")]


@commands.callback(invoke_without_command=True)
def list_entries(
    context: typer.Context,
    find: Annotated[str | None, typer.Option(help="Part of the merchant or note.")] = None,
    start: Day = None,
    end: Day = None,
    category: str | None = None,
    only: Literal["missed", "duplicates", "removed"] | None = None,
    limit: int = 30,
    as_json: AsJson = False,
) -> None:
    """List payments, newest first, or work with the ledger.

    Example: lifeloom ledger --find coffee --start 2027-03-01
    """
    if context.invoked_subcommand:
        return
    wanted = {"q": find, "start": start, "end": end, "category": category, "only": only}
    page = connect().get("/ledger/entries", limit=limit, **wanted)
    for entry in listed(page, as_json, "No entries. `lifeloom import FILE` reads a statement."):
        amount = f"{'+' if entry['direction'] == 'in' else '-'}{entry['amount']}"
        what = f"{plain(entry['merchant'])}  {dim(entry['category'] or entry['kind'])}"
        typer.echo(f"{entry['occurred_at'][:10]} {amount:>12} {entry['currency']}  {what}")


@commands.command()
def report(month: Annotated[str | None, typer.Argument()] = None, as_json: AsJson = False) -> None:
    """Show a month's spending by category.

    Example: lifeloom ledger report 2027-03
    """
    found = connect().get("/ledger/report", month=month)
    for part in listed(found, as_json, f"Nothing in {found['month']}.", key="currencies"):
        typer.echo(bold(f"{part['currency']}: spent {part['spent']}, income {part['income']}"))
        for each in part["categories"]:
            typer.echo(f"{each['spent']:>12}  {each['key']}")


@commands.command()
def add(amount: str, merchant: str, currency: str | None = None, kind: str = "expense") -> None:
    """Book a payment, and print its id.

    Example: lifeloom ledger add 4.50 "Corner bakery" --currency EUR
    """
    entry = {"amount": amount, "merchant": merchant, "currency": currency, "kind": kind}
    typer.echo(connect().post("/ledger/entries", **entry)["id"])


@commands.command()
def budget(amount: str, category: str | None = None, currency: str | None = None) -> None:
    """Set a monthly budget, for one category or for all spending.

    Example: lifeloom ledger budget 300 --category dining
    """
    found = connect().post("/ledger/budgets", amount=amount, category=category, currency=currency)
    typer.echo(f"{found['spent']} of {found['amount']} {found['currency']} spent this month.")


@commands.command()
def export(format: Literal["csv", "beancount"] = "csv", start: Day = None, end: Day = None) -> None:
    """Print the books.

    Example: lifeloom ledger export --format beancount > books.beancount
    """
    books = connect().download("/ledger/export", format=format, start=start, end=end)
    typer.echo(books, nl=False)
