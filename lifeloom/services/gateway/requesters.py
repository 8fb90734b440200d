"""Keeps a client that asked for an action through MCP from approving it."""

from uuid import UUID

from sqlalchemy import ColumnElement, any_, literal
from sqlmodel import col, func, select

from lifeloom.core import clock
from lifeloom.core.app import Tx
from lifeloom.core.errors import ForbiddenError, RateLimitedError
from lifeloom.services.gateway.models import Approval

MAX_WAITING = 50  # for one token, so that a client in a loop cannot bury the inbox


def require_other(approval: Approval, credential: UUID | None) -> None:
    if credential in approval.barred:
        raise ForbiddenError(
            "This token asked for that action, or was made by the one that did, so it cannot "
            "approve it. Approve it in the console's inbox."
        )


def require_impartial(tx: Tx, credential: UUID | None) -> None:
    """Before a credential opens another way to decide, such as a sign-in link or a password."""
    if credential and _count_waiting(tx, credential):
        raise ForbiddenError(
            "This token has asked for an action through MCP, and cannot do that until the "
            "request is decided. Reject the request, or decide it in the console's inbox."
        )


def require_room(tx: Tx, credential: UUID) -> None:
    if _count_waiting(tx, credential) >= MAX_WAITING:
        raise RateLimitedError(
            "$n requests wait for approval already. Ask the user to decide those first.",
            n=MAX_WAITING,
        )


def pass_on(tx: Tx, maker: UUID | None, made: UUID) -> None:
    """A new token cannot approve what its maker cannot."""
    if maker:
        for approval in tx.exec(select(Approval).where(_waits_for(maker)).with_for_update()):
            approval.barred = [*approval.barred, made]


def _count_waiting(tx: Tx, credential: UUID) -> int:
    return tx.exec(select(func.count()).where(_waits_for(credential))).one()


def _waits_for(credential: UUID) -> ColumnElement[bool]:
    is_open = (col(Approval.status) == "pending") & (col(Approval.expires_at) > clock.now())
    return is_open & (literal(credential) == any_(col(Approval.barred)))
