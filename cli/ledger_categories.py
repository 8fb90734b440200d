"""Commands for the ledger's categories."""

from urllib.parse import quote

import typer

from cli.connection import connect
from cli.output import AsJson, dim, listed, plain

commands = typer.Typer(name="categories")


@commands.callback(invoke_without_command=True)
def list_categories(context: typer.Context, as_json: AsJson = False) -> None:
    """List the categories, or change them.

    Example: lifeloom ledger categories
    """
    if not context.invoked_subcommand:
        for each in listed(connect().get("/ledger/categories"), as_json):
            typer.echo(f"{plain(each['key'])}  {dim(each['name']) if each['is_built_in'] else ''}")


@commands.command()
def add(name: str) -> None:
    """Add a category.

    Example: lifeloom ledger categories add Pets
    """
    connect().post("/ledger/categories", name=name)


@commands.command()
def rename(category: str, name: str) -> None:
    """Rename a category.

    Example: lifeloom ledger categories rename dining Restaurants
    """
    connect().send("PATCH", f"/ledger/categories/{quote(category, safe='')}", json={"name": name})


@commands.command()
def merge(category: str, into: str) -> None:
    """Move a category's entries, rules and budgets into another.

    Example: lifeloom ledger categories merge subscriptions entertainment
    """
    connect().post("/ledger/categories/merge", category=category, into=into)


@commands.command()
def remove(category: str) -> None:
    """Remove a category and its budgets. Its entries go to "other".

    Example: lifeloom ledger categories remove Pets
    """
    connect().send("DELETE", f"/ledger/categories/{quote(category, safe='')}")
