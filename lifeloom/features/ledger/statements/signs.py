"""Which way the money went in each row of a table."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise

from lifeloom.features.ledger import categories, kind_words
from lifeloom.features.ledger.sighting import Direction
from lifeloom.features.ledger.statements.layout import follows
from lifeloom.features.ledger.statements.statement import QuestionError

SAMPLE = 500


@dataclass(frozen=True)
class Amounts:
    """A single column of amounts, with what else its rows say."""

    values: Sequence[Decimal]
    words: Sequence[str]
    balances: Sequence[Decimal | None]
    is_card: bool


def opposite(direction: Direction) -> Direction:
    return "in" if direction == "out" else "out"


def as_marked(
    values: Sequence[Decimal], marks: Sequence[Direction | None]
) -> list[Direction | None]:
    """Where rows say "in" or "out", a sign that is unusual for the mark is a reversal."""
    negative = {
        mark: 2 * sum(v < 0 for v, m in zip(values, marks, strict=True) if m == mark)
        > marks.count(mark)
        for mark in ("in", "out")
    }
    return [
        opposite(mark) if mark and value < 0 and not negative[mark] else mark
        for value, mark in zip(values, marks, strict=True)
    ]


def directions(amounts: Amounts, told: Direction | None) -> list[Direction]:
    is_signed = any(value < 0 for value in amounts.values)
    if not is_signed and (found := _by_balance(amounts)):
        return found
    positive = told or _positive(amounts, is_signed)
    if not is_signed and positive == "out":
        return [_guess(words, is_card=True) or "out" for words in amounts.words]
    return [positive if value > 0 else opposite(positive) for value in amounts.values]


def _guess(words: str, *, is_card: bool = False) -> Direction | None:
    if found := kind_words.likely_direction(words):
        return found
    if kind_words.kind_of(words, "in") == "repayment":
        return "in" if is_card else None
    return (
        "out" if categories.by_words("expense", words) not in (None, "gifts", "housing") else None
    )


def _positive(amounts: Amounts, is_signed: bool) -> Direction:
    values = amounts.values[:SAMPLE]
    guesses = [_guess(words, is_card=amounts.is_card) for words in amounts.words[:SAMPLE]]
    votes = [(g == "in") == (v > 0) for g, v in zip(guesses, values, strict=True) if g]
    for_in, for_out = votes.count(True), votes.count(False)
    positives = sum(value > 0 for value in values)
    if is_signed:
        if for_in > 2 * for_out:
            return "in"
        if for_out > 2 * for_in and (for_out > 1 or 2 * positives > len(values)):
            return "out"
        known = [balance for balance in amounts.balances[:SAMPLE] if balance is not None]
        is_bank = len(known) == len(values) and not amounts.is_card and follows(known, list(values))
        if is_bank or (2 * positives <= len(values) and not amounts.is_card):
            return "in"
        if 2 * positives <= len(values):
            raise _which_sign()
    elif for_out > for_in and 2 * len(votes) >= len(values):
        return "out"
    elif for_in == len(values):
        return "in"
    if amounts.is_card:
        return "out"
    raise _which_sign()


def _which_sign() -> QuestionError:
    return QuestionError(
        "A positive amount may be money in or money out. Say which under Money, Imports."
    ).about("positive")


def _by_balance(amounts: Amounts) -> list[Direction] | None:
    """Unsigned amounts take their sign from the step in the balance."""
    balances = [balance for balance in amounts.balances if balance is not None]
    if len(balances) != len(amounts.values) or len(balances) < 2 or amounts.is_card:
        return None
    for step in (1, -1):  # oldest first, or newest first
        changes = [new - old for old, new in pairwise(balances[::step])]
        if list(map(abs, changes)) == list(amounts.values[::step][1:]):
            first: Direction = _guess(amounts.words[::step][0]) or (
                "in" if balances[::step][0] == amounts.values[::step][0] else "out"
            )
            found: list[Direction] = ["in" if change > 0 else "out" for change in changes]
            return [first, *found][::step]
    return None
