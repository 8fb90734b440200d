"""Finds the two sides of money that moved between the user's own accounts.

Each side stays an entry of its account, so that both balances are right. An equal amount alone
pairs nothing: the rows must also say what they are, or name each other's account.
"""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date, timedelta
from enum import IntEnum
from typing import NamedTuple
from uuid import UUID

from sqlmodel import col, select

from lifeloom.core.app import Tx
from lifeloom.core.rows import by_id
from lifeloom.features.ledger import categories
from lifeloom.features.ledger.accounts.directory import Directory
from lifeloom.features.ledger.accounts.models import Account
from lifeloom.features.ledger.derivation import combined
from lifeloom.features.ledger.figures import MOVES, Figures
from lifeloom.features.ledger.matching import Answers
from lifeloom.features.ledger.merchants import words_of
from lifeloom.features.ledger.models import Entry
from lifeloom.features.ledger.nearby import days_of, evidence_by_entry
from lifeloom.features.ledger.sighting import Kind
from lifeloom.features.ledger.similarity import Seen

TRAVEL_DAYS = 5  # over a long weekend
# These show a purchase on their own statement, and take its price from a bank.
_PASSES_ON = re.compile(r"paypal|venmo|cash ?app", re.I)
# Words that only propose: the other account must show the same money.
_SENT = re.compile(
    r"transfer|\b(?:xfer|tfr|trf)\b|top.?up|cash.?out|payout|withdraw|deposit|standing order"
    r"|berweisung|bertrag|umbuchung|virement|traspaso|overboeking|转[账出入存]|汇[款入出]|提现",
    re.I,
)
_PAID_OFF = re.compile(r"card\b|\b(?:crd|cc|visa|amex|e?pay|autopay|e?pa?y?m(?:en)?t)\b|卡", re.I)
_TO_A_PERSON = re.compile(r"\bzelle\b|\binterac\b|\bupi\b", re.I)
_LAST_DIGITS = re.compile(r"(?!20[0-3]\d\b)\d{4}\b")  # but no year
_ANY_ACCOUNT = words_of(
    "bank account card credit debit current checking savings statement activity transactions "
    "export wallet 银行 信用卡 储蓄卡 借记卡 账户 交易 流水 明细"
)
# What is left of a row without these is somebody's name.
_NOBODY = _ANY_ACCOUNT | words_of(
    "transfer xfer tfr trf top cashout out payout withdrawal deposit standing order online mobile "
    "internet banking instant standard faster payment received sent from your ref reference conf "
    "confirmation transaction sav chk ach web ppd des funds money added überweisung übertrag "
    "umbuchung virement sepa 转账汇款 汇入汇款 转出 转入 跨行转账 网银转账 提现"
)


class Tie(IntEnum):
    """The strongest first."""

    NAMED = 1  # one names the other's account
    SAID = 2  # both say what they are
    FUNDED = 3  # a bank's row pays for a wallet's
    DOUBTFUL = 4  # only asked about


class Side(NamedTuple):
    """What is stored with an entry."""

    partner_id: UUID | None = None
    paired_kind: Kind | None = None
    likeness: str | None = None  # while the user is asked


@dataclass(eq=False)
class Leg:
    """An entry as its own evidence shows it."""

    id: UUID
    figures: Figures
    account: Account
    kind: Kind
    is_fixed: bool  # the user gave it its kind
    evidence: list[Seen]

    def __post_init__(self) -> None:
        said = (f"{each.sighting.merchant} {each.sighting.note}" for each in self.evidence)
        self.text, self.day = " ".join(said), self.figures.day.toordinal()
        self.words = words_of(self.figures.merchant) - _NOBODY
        self.place = self.day, min(each.identity for each in self.evidence)
        self.may_move = self.kind in MOVES or not self.is_fixed
        self.is_sent = self.kind in MOVES or bool(_SENT.search(self.text))

    def names(self, account: Account) -> bool:
        """By its last digits, or by a word that its own account's name does not have."""
        numbers = _LAST_DIGITS.findall(" ".join([account.name, *account.aliases]))
        if any(re.search(rf"(?<!\d){number}(?![\d.])", self.text) for number in numbers):
            return True
        telling = words_of(account.name) - _ANY_ACCOUNT - words_of(self.account.name)
        return not telling.isdisjoint(words_of(self.text))


def find(tx: Tx, entry_ids: set[UUID], days: set[date], answers: Answers) -> dict[UUID, Side]:
    """The side of each entry that these, which have just been written on `days`, may affect."""
    accounts = Directory(tx).by_id
    linked = tx.sql(
        "SELECT id, coalesce(partner_id, id) FROM ledger_entries WHERE id = ANY(%b) "
        "AND (partner_id IS NOT NULL OR paired_kind <> 'refund')",
        list(entry_ids),
    )
    former = {each for row in linked for each in row}
    sides = dict.fromkeys(former, Side())
    if len(accounts) > 1:
        for legs in _of_equal_amount(tx, entry_ids | former, days | days_of(tx, former), accounts):
            sides |= {leg.id: Side() for leg in legs} | paired(legs, answers)
    return sides


def _of_equal_amount(
    tx: Tx, ids: set[UUID], days: set[date], accounts: dict[str, Account]
) -> Iterator[list[Leg]]:
    reach = range(-2 * TRAVEL_DAYS, 2 * TRAVEL_DAYS + 1)
    near = {day + timedelta(step) for day in days for step in reach}
    is_near = col(Entry.day).in_(near) & (col(Entry.state) == "booked")
    wallets = {key for key, account in accounts.items() if _PASSES_ON.search(account.name)}
    credits = select(Entry.id).where(is_near, Entry.kind != "expense").limit(1)
    if not wallets and not tx.exec(credits).first():
        return
    alike = defaultdict[object, dict[UUID, Figures]](dict)
    rows = tx.exec(select(Entry.id, Entry.partner_id, col(Entry.figures)).where(is_near)).all()
    in_view = {None, *ids, *(row[0] for row in rows)}
    for entry_id, partner_id, figures in rows:
        if figures.account_id in accounts and partner_id in in_view:
            alike[figures.amount, figures.currency][entry_id] = figures
    wanted = [
        found
        for found in alike.values()
        if not ids.isdisjoint(found)
        and len(owners := {each.account_id for each in found.values()}) > 1
        and (owners & wallets or len({each.direction for each in found.values()}) > 1)
    ]
    entries = by_id(tx, Entry, [entry_id for found in wanted for entry_id in found])
    evidence = evidence_by_entry(tx, entries)

    def leg(entry_id: UUID, figures: Figures) -> Leg:
        own, edited = evidence[entry_id], (entries[entry_id].edits or {}).get("kind")
        kind = edited or combined(own).kind
        return Leg(entry_id, figures, accounts[figures.account_id or ""], kind, bool(edited), own)

    for found in wanted:
        yield [leg(*each) for each in found.items()]


def paired(legs: list[Leg], answers: Answers) -> dict[UUID, Side]:
    """Of one amount. The strongest ties first, and among those the earliest."""
    legs, ties = sorted(legs, key=lambda leg: leg.place), []
    for one in legs:
        start, end = (
            bisect_left(legs, one.day + days, key=lambda leg: leg.day)
            for days in (-TRAVEL_DAYS, TRAVEL_DAYS + 1)
        )
        for other in legs[start:end]:
            if one.account is not other.account and (tie := _tie(one, other)):
                ties.append(((tie, one.place, abs(other.day - one.day), other.place), one, other))
    sides: dict[UUID, Side] = {}
    for (tie, *_), one, other in sorted(ties, key=lambda each: each[0]):
        if one.id in sides or other.id in sides:
            continue
        like = " ".join(f"{leg.account.id} {sorted(leg.words)}" for leg in (one, other))
        if tie is Tie.FUNDED:
            sides |= {one.id: Side(other.id), other.id: Side(one.id, "transfer")}
        elif tie is not Tie.DOUBTFUL or (answer := answers(like)):
            is_payoff = other.account.type == "card" or "repayment" in (one.kind, other.kind)
            kind: Kind = "repayment" if is_payoff else "transfer"
            sides |= {one.id: Side(other.id, kind), other.id: Side(one.id, kind)}
        elif answer is None:
            sides |= {one.id: Side(other.id, None, like), other.id: Side(one.id)}
    return sides


def _tie(one: Leg, other: Leg) -> Tie | None:
    if not other.may_move:
        return None
    if one.figures.direction == other.figures.direction:
        return Tie.FUNDED if _is_funded(one, other) else None
    is_out = one.figures.direction == "out"
    return _tie_of_sides(one, other) if is_out and one.may_move else None


def _is_funded(bought: Leg, row: Leg) -> bool:
    """A refund goes back to the bank in the same way."""
    wallet = _PASSES_ON.search(bought.account.name)
    if not wallet or _PASSES_ON.search(row.account.name) or row.day < bought.day - 1:
        return False
    # A card's row keeps only the shop's name out of "PAYPAL *SHOP".
    is_alike = wallet[0].lower() == "paypal" and not bought.words.isdisjoint(row.words)
    return bought.kind in ("expense", "refund") and (is_alike or row.names(bought.account))


def _tie_of_sides(sent: Leg, got: Leg) -> Tie | None:
    if got.kind == "refund" and got.words and not got.names(sent.account):
        return None
    if sent.names(got.account) or got.names(sent.account):
        # A wallet's name on a bank's row also stands for what was bought through it.
        named = got if sent.names(got.account) else sent
        is_bought = _PASSES_ON.search(named.account.name) and named.words and not named.is_sent
        return None if is_bought or _is_shop(named) else Tie.NAMED
    if (got.account.type == "card" or got.kind == "repayment") and sent.account.type != "card":
        if got.kind != "repayment" and got.words and sent.kind != "repayment":
            return None
        if sent.kind in MOVES or not sent.words:
            return Tie.SAID
        if _TO_A_PERSON.search(sent.text):
            return None
        is_round = sent.figures.amount % 5 == 0
        if _PAID_OFF.search(sent.text) or sent.is_sent:
            return Tie.DOUBTFUL if is_round else Tie.SAID
        return Tie.DOUBTFUL if not is_round or not _is_shop(sent) else None
    if "repayment" in (sent.kind, got.kind):
        return Tie.SAID if sent.kind == got.kind else None
    is_same_name = not sent.words.isdisjoint(got.words)
    says = [leg.kind in MOVES or (leg.is_sent and not leg.words) for leg in (sent, got)]
    if all(says) or (is_same_name and sent.is_sent and got.is_sent):
        return Tie.SAID
    if is_same_name or (any(says) and all(leg.is_sent or not leg.words for leg in (sent, got))):
        return None if _is_shop(sent) else Tie.DOUBTFUL
    return None


def _is_shop(leg: Leg) -> bool:
    category = categories.by_words("expense", leg.figures.merchant)
    return bool(category) and not leg.is_sent and not _PAID_OFF.search(leg.figures.merchant)
