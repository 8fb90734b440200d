"""Commands for deciding the agent's requests."""

import json
from typing import Annotated, Any

import typer

from cli.connection import connect
from cli.output import AsJson, bold, dim, listed, plain
from lifeloom.core.errors import InvalidError

commands = typer.Typer(name="approvals")


def show_approval(approval: dict[str, Any]) -> None:
    typer.echo(f"\n{bold(approval['id'])}  {approval['status']}")
    for line in plain(approval["preview"]).splitlines():
        typer.echo(f"  | {line}")
    if approval["outcome"]:
        typer.echo(dim(approval["outcome"]))


@commands.callback(invoke_without_command=True)
def list_approvals(
    context: typer.Context,
    status: Annotated[str, typer.Option(help="Such as pending or executed, or all.")] = "pending",
    as_json: AsJson = False,
) -> None:
    """List the actions that wait for your decision, or decide one.

    Example: lifeloom approvals --json
    """
    if context.invoked_subcommand:
        return
    page = connect().get("/approvals", status=None if status == "all" else status, limit=200)
    for approval in listed(page, as_json, "None."):
        show_approval(approval)
    if page["items"]:
        typer.echo("\nDecide with `lifeloom approvals approve ID` or `reject ID`.")


@commands.command()
def approve(
    approval_id: str,
    edit: Annotated[str | None, typer.Option(help="A JSON object of arguments to change.")] = None,
) -> None:
    """Approve a request.

    Example: lifeloom approvals approve ID --edit '{"subject": "Friday"}'
    """
    try:
        arguments = json.loads(edit) if edit else None
    except ValueError:
        raise InvalidError('--edit needs a JSON object, such as {"subject": "Friday"}.') from None
    _decide(approval_id, "approve", arguments=arguments)


@commands.command()
def reject(
    approval_id: str, reason: Annotated[str | None, typer.Option(help="For the agent.")] = None
) -> None:
    """Reject a request.

    Example: lifeloom approvals reject ID
    """
    _decide(approval_id, "reject", reason=reason)


def _decide(approval_id: str, decision: str, **body: Any) -> None:
    show_approval(connect().post(f"/approvals/{approval_id}/decision", decision=decision, **body))
