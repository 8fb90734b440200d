"""Settles the direction of every row, for each way in which a table may show it."""

from collections.abc import Sequence
from dataclasses import dataclass

from lifeloom.features.ledger.merchants import key_of
from lifeloom.features.ledger.sighting import Direction
from lifeloom.features.ledger.statements.headings import folded, words
from lifeloom.features.ledger.statements.lines import Line
from lifeloom.features.ledger.statements.roles import Columns
from lifeloom.features.ledger.statements.statement import Doubt
from lifeloom.features.ledger.statements.witnesses import (
    EARNED,
    SAMPLE,
    Witnesses,
    by_plain_words,
    direction_column,
    opposite,
)

_THANKS = words(r"payment\W+(received\W+)?thank you|(mobile|online|autopay) pymt")


@dataclass
class Signs:
    sign: int  # -1 if the flows had to be turned
    meets_balance: bool
    is_debt: bool  # the account is a card's
    doubt: Doubt | None = None
    positive: Direction | None = None  # what an amount with no sign or mark was taken for


def _turned(witnesses: Witnesses, positive: Direction, doubt: Doubt | None) -> Signs:
    sign, chain = 1 if positive == "in" else -1, witnesses.evidence.chain
    meets_balance, paid = witnesses.meets_balance(sign), witnesses.evidence.paid
    for line in paid if sign < 0 else ():
        line.flow = -line.flow
    received = [folded(witnesses.text(line)) for line in paid[:SAMPLE] if line.flow > 0]
    if chain.holds and chain.ends:
        is_debt = chain.sign * sign < 0 or (
            chain.ends[1] < 0 and any(map(_THANKS.search, received))
        )
    else:
        is_debt = any(map(_THANKS.search, received)) or (sign < 0 and bool(received))
    return Signs(sign, meets_balance, is_debt and not any(map(EARNED.search, received)), doubt)


def by_sign(witnesses: Witnesses, given: Direction | None, *, is_known_format: bool) -> Signs:
    """One column of amounts, and nothing else to say."""
    evidence = witnesses.evidence
    is_signed = any(line.flow < 0 for line in evidence.paid)
    positive, is_sure = (given, True) if given else witnesses.positive()
    found = _turned(witnesses, positive, None if is_sure or not evidence.paid else "positive")
    found.positive = positive
    if not (is_signed or is_known_format or evidence.ends):
        # The file may have no signs at all. Then only the words suggest which rows differ.
        for line in (evidence.unsigned or []) if evidence.chain.holds else evidence.paid:
            said = by_plain_words(witnesses.text(line), is_card=positive == "out")
            if said == opposite(positive) and (said == "in" or evidence.chain.holds):
                line.flow, found.doubt = -line.flow, found.doubt or "directions"
    return found


def by_marks(witnesses: Witnesses) -> Signs:
    """Columns or words name the directions. A row with neither has its sign, as they use it."""
    paid, votes = witnesses.evidence.paid, witnesses.votes()
    marked, rest = [e for e in paid if e.mark], [e for e in paid if e.value and not e.mark]
    signed = [line for line in marked if line.value < 0] or marked
    if 2 * sum(line.flow != line.value for line in signed) > len(signed):
        for line in rest:
            line.flow = -line.value
    # To a bookkeeper a debit is money in.
    is_odd = witnesses.evidence.chain.sign < 0 and witnesses.type != "card"
    is_denied = votes["out"] > 2 * votes["in"] + 1 or (is_odd and votes["out"] > votes["in"])
    is_open = rest and all(line.value > 0 for line in marked) and not witnesses.evidence.is_balanced
    found = _turned(witnesses, "in", "directions" if is_denied or is_open else None)
    if not witnesses.evidence.chain.links and paid:  # as on a card, only what comes in is marked
        marks = (line.cells[line.column].upper().endswith("CR") for line in paid if line.flow > 0)
        spent = (line.cells[line.column][-1].isdigit() for line in paid if line.flow < 0)
        found.is_debt = found.is_debt or (any(marks) and all(spent))
    return found


def by_unnamed_marks(witnesses: Witnesses) -> Signs:
    """Two columns or two words, of which it is not known which is which."""
    positive, is_sure = witnesses.positive()
    return _turned(witnesses, positive, None if is_sure else "directions")


def by_steps(witnesses: Witnesses, columns: Columns, first: Direction | None) -> Signs:
    """The balance gave every row its sign, but perhaps for the oldest."""
    evidence = witnesses.evidence
    oldest = evidence.unsigned or []
    for line in oldest:
        line.flow *= 0
    positive, is_sure = witnesses.positive()
    positive = positive if is_sure else "out" if witnesses.type == "card" else "in"
    found = _turned(witnesses, positive, None if is_sure else "directions")
    for line in oldest:
        way = first or _like_others(line, evidence.paid, columns, witnesses)
        found.positive, found.doubt = way or "out", found.doubt or (None if way else "positive")
        line.flow = line.value if way == "in" else -line.value
        if evidence.chain.ends and line.balance is not None:
            start = line.balance - found.sign * line.change
            evidence.chain.ends = start, evidence.chain.ends[1]
    return found


def _like_others(
    line: Line, paid: Sequence[Line], columns: Columns, witnesses: Witnesses
) -> Direction | None:
    """As the rows with the same mark or description go, or else as its words say."""
    others, text = [each for each in paid[:SAMPLE] if each.flow], witnesses.text
    if (column := direction_column(columns, paid)) is not None:
        pairs = {(each.cells[column], each.flow > 0) for each in others}
        ways, value = dict(pairs), line.cells[column]
        if len(ways) == len(pairs) and value in ways and len(set(ways.values())) == 2:
            return "in" if ways[value] else "out"
        if len(pairs) == 1 and value not in ways:
            return "out" if any(ways.values()) else "in"
    alike = {each.flow > 0 for each in others if key_of(text(each)) == key_of(text(line))}
    if len(alike) == 1:
        return "in" if alike.pop() else "out"
    if witnesses.type == "card":
        is_all_spent = all(each.flow < 0 for each in others)
        return by_plain_words(text(line), is_card=True) or ("out" if is_all_spent else None)
    return "in" if line.balance == line.value else by_plain_words(text(line))
