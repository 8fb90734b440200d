"""A row's kind, as far as its own statement shows it. Pairing across accounts finds the rest."""

import re
from collections.abc import Sequence

from lifeloom.features.ledger import kind_words
from lifeloom.features.ledger.merchants import words_of
from lifeloom.features.ledger.sighting import Kind, Sighting
from lifeloom.features.ledger.statements.headings import folded
from lifeloom.features.ledger.statements.witnesses import CARD_PAYOFF

# The bank's own words for money that comes back to a card.
_BY_CARD = re.compile(r"\b(?:card|pos|visa|purchase|merchant)[ _-](?:refund|return|reversal)", re.I)
# The bank names a card account as where the money went.
_TO_A_CARD = re.compile(
    r"payment to crd \d{4}|(?:credit crd|american express|discover|citi card|barclaycard)\b.{0,12}"
    r"\b(?:autopay|ach pmt|e-?pay(?:ment)?|payment)\b",
    re.I,
)
# Its own labels for money that stays with the holder.
_WITHIN = re.compile(
    r"transfer (?:to|from) (?:pocket|vault)\b|transfer pocket withdrawal|bankgutschrift auf paypal"
    r"|allgemeine (?:währungsumrechnung|abbuchung)",
    re.I,
)
_TOP_UP = re.compile(r"top.?up", re.I)


def set_kinds(rows: Sequence[Sighting], words: Sequence[tuple[str, str]], *, is_card: bool) -> None:
    """`words` are the bank's own name for each row's type, and its text, as a payer may write."""
    shops: set[str] | None = None
    for row, (label, text) in zip(rows, words, strict=True):
        kind: Kind = kind_words.kind_of(text, row.direction, on_credit_card=is_card)
        if row.direction == "in" and not is_card and kind in ("refund", "repayment"):
            if shops is None:
                shops = {w for e in rows if e.direction == "out" for w in words_of(e.merchant)}
            is_stated = kind_words.REFUND.search(label.lower()) or _BY_CARD.search(text)
            is_known = not shops.isdisjoint(words_of(row.merchant))
            kind = kind if kind == "refund" and (is_stated or is_known) else "income"
        elif is_card and row.direction == "in" and CARD_PAYOFF.search(folded(text)):
            kind = kind if kind_words.REFUND.search(text.lower()) else "repayment"
        elif kind == "expense" and not is_card and _TO_A_CARD.search(text):
            kind = "repayment"
        elif (
            _TOP_UP.fullmatch(label) and row.direction == "in" and not _TOP_UP.search(row.merchant)
        ):
            kind = "income"  # some banks call all that arrives so
        row.kind = "transfer" if _WITHIN.match(text) else kind
