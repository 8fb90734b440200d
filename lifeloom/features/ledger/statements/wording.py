"""What the user is told of a statement's verdict."""

from lifeloom.core.language import marked
from lifeloom.features.ledger.statements.statement import DOUBTS

DOUBT_TEXTS: dict[str, str] = {
    **{str(doubt): text for doubt, text in DOUBTS.items()},
    "account": marked("It is not clear whether this is the same account as an earlier file's."),
    "is_mine": marked("This came attached to a mail. If it is a statement of yours, book it."),
}
GROUNDS: dict[str, str] = {
    "running_balance": marked("Proved by its running balance"),
    "balances": marked("Proved by its opening and closing balances"),
    "totals": marked("Proved by its totals"),
    "known_balance": marked("Proved by the account's balance"),
    "known": marked("A known format"),
    "plain": marked("It can be read in only one way"),
    "told": marked("Read as you said"),
}
