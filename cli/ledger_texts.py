"""Commands for texts that were not plainly payments."""

from typing import Literal
from uuid import UUID

import typer

from cli.connection import connect
from cli.output import AsJson, bold, dim, listed, plain

commands = typer.Typer()


@commands.command()
def texts(
    outcome: Literal["waiting", "pending", "passed", "booked"] | None = None,
    limit: int = 30,
    as_json: AsJson = False,
) -> None:
    """List holds, and a bank's texts that were not booked at once.

    Example: lifeloom ledger texts --outcome pending
    """
    page = connect().get("/ledger/texts", outcome=outcome, limit=limit)
    for text in listed(page, as_json, "No such texts."):
        what = f"{text['occurred_at'][:10]} {text['amount']} {text['currency']}"
        typer.echo(f"{what}  {bold(text['outcome'])}  {dim(text['id'])}\n  {plain(text['text'])}")


@commands.command()
def teach(text_id: UUID, answer: Literal["payment", "no-payment", "forget"]) -> None:
    """Say what texts like this one are, or take that back.

    Example: lifeloom ledger teach 0194f3a2-7c1e-7d40-9b6a-5e2f8c1d3a47 no-payment
    """
    path = f"/ledger/texts/{text_id}/answer"
    if answer == "forget":
        connect().send("DELETE", path)
    else:
        connect().send("PUT", path, json={"is_payment": answer == "payment"})
