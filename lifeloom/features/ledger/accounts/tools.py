"""The agent's view of the accounts."""

from sqlmodel import select

from lifeloom.core.app import Tx
from lifeloom.features.ledger.accounts import listing
from lifeloom.features.ledger.accounts.balances import Gap
from lifeloom.features.ledger.accounts.listing import AccountView
from lifeloom.features.ledger.accounts.models import Account
from lifeloom.services.gateway.tool import Result, ToolList
from lifeloom.services.llm.prompts import fence

MOST_ACCOUNTS = 40
MOST_GAPS = 3

TOOLS = ToolList(
    r"\b(?:balance|accounts?\b|owe\b|savings|how much (?:money )?(?:do i have|is (?:left|in|on)))"
    r"|余额|账户|存款|欠款|[有剩]多少钱"
)


def _has_accounts(tx: Tx) -> bool:
    return tx.exec(select(Account.id)).first() is not None


def _gap(gap: Gap) -> str:
    cause = "no statement" if gap.lacks_statement else "the books differ from the bank"
    size = "" if gap.difference is None else f" ({gap.difference:+} unexplained)"
    return f"; {cause} from {gap.start} to {gap.end}{size}"


def _line(account: AccountView) -> str:
    text = f"{account.name} ({account.type}, {account.currency}): "
    if stated := account.stated:
        text += f"balance {account.balance}; the {stated.by} gave {stated.amount} on {stated.day}"
    else:
        text += "balance unknown"
    more = len(account.gaps) - MOST_GAPS
    gaps = "".join(map(_gap, account.gaps[-MOST_GAPS:]))
    return text + gaps + (f"; {more} earlier gaps" if more > 0 else "")


@TOOLS.read("standard", is_available=_has_accounts)
def list_accounts(tx: Tx) -> Result:
    """Bank accounts, cards and wallets, with their balances."""
    found = sorted(listing.list_accounts(tx), key=lambda each: each.stated is None)
    lines = "\n".join(map(_line, found[:MOST_ACCOUNTS]))
    more = len(found) - MOST_ACCOUNTS
    return Result(
        "Each balance is the last one given, with the payments booked since. A debt is negative.\n"
        + fence(lines)
        + (f"\n{more} more are under Money, Accounts." if more > 0 else "")
    )
