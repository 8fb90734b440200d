"""Commands for the ledger. Statements come in through `lifeloom import`."""

from typing import Annotated, Literal

import typer

from cli import ledger_accounts, ledger_categories, ledger_imports, ledger_texts
from cli.connection import connect
from cli.output import AsJson, bold, dim, listed, plain

commands = typer.Typer(name="ledger")
commands.add_typer(ledger_accounts.commands)
commands.add_typer(ledger_imports.commands)
commands.add_typer(ledger_categories.commands)
commands.add_typer(ledger_texts.commands)
Day = Annotated[str | None, typer.Option(help="A day, such as 2027-03-01.")]


@commands.callback(invoke_without_command=True)
def list_entries(
    context: typer.Context,
    find: Annotated[str | None, typer.Option(help="Part of the merchant or note.")] = None,
    start: Day = None,
    end: Day = None,
    category: str | None = None,
    tag: str | None = None,
    ids: Annotated[bool, typer.Option("--ids", help="Show each entry's id.")] = False,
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
    page = connect().get("/ledger/entries", limit=limit, tag=tag, **wanted)
    for entry in listed(page, as_json, "No entries. `lifeloom import FILE` reads a statement."):
        amount = f"{'+' if entry['direction'] == 'in' else '-'}{entry['amount']}"
        split = " + ".join(f"{part['category']} {part['amount']}" for part in entry["split"])
        about = [split or entry["category"] or entry["kind"], *(f"#{t}" for t in entry["tags"])]
        what = f"{plain(entry['merchant'])}  {dim(' '.join(about + [entry['id']] * ids))}"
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
            typer.echo(f"{each['spent']:>12}  {plain(each['key'])}")


@commands.command()
def add(amount: str, merchant: str, currency: str | None = None, kind: str = "expense") -> None:
    """Book a payment, and print its id.

    Example: lifeloom ledger add 4.50 "Corner bakery" --currency EUR
    """
    entry = {"amount": amount, "merchant": merchant, "currency": currency, "kind": kind}
    typer.echo(connect().post("/ledger/entries", **entry)["id"])


@commands.command()
def edit(
    ids: list[str],
    category: str | None = None,
    merchant: str | None = None,
    note: str | None = None,
    tag: Annotated[str, typer.Option(help="Tags to add, with commas between them.")] = "",
    untag: str = "",
) -> None:
    """Change these entries, and no others. `lifeloom ledger --ids` shows their ids.

    Example: lifeloom ledger edit ID ID --category travel --tag Lisbon
    """
    body: dict[str, object] = {"ids": ids, "category": category, "merchant": merchant, "note": note}
    body |= {"add_tags": tag, "remove_tags": untag}
    typer.echo(f"{connect().send('PATCH', '/ledger/entries', json=body)['changed']} changed.")


@commands.command()
def split(entry_id: str, parts: Annotated[list[str] | None, typer.Argument()] = None) -> None:
    """Put parts of an entry's amount in other categories. With none, end its split.

    Example: lifeloom ledger split ID health=12.50 gifts=5
    """
    pairs = (part.rpartition("=") for part in parts or ())
    body = {"split": [{"category": name, "amount": amount} for name, _, amount in pairs]}
    connect().send("PATCH", f"/ledger/entries/{entry_id}", json=body | {"only_this": True})


@commands.command()
def tags(as_json: AsJson = False) -> None:
    """Show what was spent under each tag.

    Example: lifeloom ledger tags
    """
    found = {"items": connect().get_all("/ledger/sums", by="tag")}
    for each in listed(found, as_json, "No tags. `lifeloom ledger edit ID --tag NAME` adds one."):
        typer.echo(f"{each['spent']:>12} {each['currency']}  {plain(each['key'])}")


@commands.command()
def budgets(month: Annotated[str | None, typer.Argument()] = None, as_json: AsJson = False) -> None:
    """Show a month's budgets.

    Example: lifeloom ledger budgets 2027-03
    """
    for each in listed(connect().get("/ledger/budgets", month=month), as_json, "No budgets."):
        name = plain(each["category"] or "all spending")
        typer.echo(f"{each['spent']:>12} of {each['amount']} {each['currency']}  {name}")


@commands.command()
def budget(
    amount: str,
    category: str | None = None,
    currency: str | None = None,
    month: Annotated[str | None, typer.Option(help="The first month, such as 2027-03.")] = None,
    only_that_month: bool = False,
) -> None:
    """Set a monthly budget, for one category or for all spending.

    Example: lifeloom ledger budget 300 --category dining
    """
    body = {"amount": amount, "category": category, "currency": currency, "month": month}
    found = connect().post("/ledger/budgets", only_that_month=only_that_month, **body)
    when = f"in {month}" if month else "this month"
    typer.echo(f"{found['spent']} of {found['amount']} {found['currency']} spent {when}.")


@commands.command()
def export(format: Literal["csv", "beancount"] = "csv", start: Day = None, end: Day = None) -> None:
    """Print the books.

    Example: lifeloom ledger export --format beancount > books.beancount
    """
    books = connect().download("/ledger/export", format=format, start=start, end=end)
    typer.echo(books, nl=False)
