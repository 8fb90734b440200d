"""The owner lends their model to other users, each with a daily allowance."""

from lifeloom.core import clock, outbox
from lifeloom.core.accounts import users
from lifeloom.core.app import App, Tx
from lifeloom.services.llm import budget


def set_allowance(tx: Tx, tokens: int | None) -> None:
    """In the transaction of the user who gets it. None ends the loan."""
    users.current_user(tx).allowance = tokens
    outbox.wake(tx)


def borrowed_today(app: App, user_id: int) -> int:
    with app.transaction(users.owner_id(app)) as owner:
        zone = users.zone_of(owner)
    with app.transaction(user_id) as tx:
        return budget.tokens_since(tx, users.day_in(zone, clock.now())[0], is_shared=True)[0]
