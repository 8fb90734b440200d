"""Finds the one amount of which an outline says that it moved. The languages supply the forms."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from lifeloom.features.ledger.sighting import Direction
from lifeloom.features.ledger.texts.outline import Outline

# "notice": it plainly reports no payment. "unclear": the grammar cannot tell.
Verdict = Literal["moved", "held", "released", "unclear", "notice"]
# "standing": a balance, limit, debt, total or offer. "extra": a fee, discount or equivalent.
Role = Literal["standing", "extra", "open"]
_HEADING = 30  # a first sentence shorter than this, such as "Credit alert!", leads the second
REACH = 200  # characters on each side of an amount that can belong to its statement


def any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns))


@dataclass(frozen=True)
class Claim:
    """What a text says of one amount."""

    verdict: Verdict
    direction: Direction | None = None
    words: str = ""  # the part of the outline that says it
    is_doubted: bool = False  # something speaks against it, so only the user can confirm it
    is_terse: bool = False  # in a template's words alone, as no friend would write


@dataclass(frozen=True)
class Grammar:
    sentence_end: re.Pattern[str]
    role: Callable[[str, str], Role]  # by the sentence before and after an amount
    claim: Callable[[str, str, str, Outline], Claim]  # by those and the amount's sign


def claims_in(outline: Outline, signs: list[str], grammar: Grammar) -> dict[int, Claim]:
    """By the amount's place in the text. Balances and the like have none."""
    sides, roles = [], list[Role]()
    for found in re.finditer("¤", outline.words):
        before = outline.words[max(0, found.start() - REACH) : found.start()]
        after = outline.words[found.end() : found.end() + REACH]
        *earlier, before = grammar.sentence_end.split(before)
        if len(earlier) == 1 and len(earlier[0]) < _HEADING and "¤" not in earlier[0]:
            before = f"{earlier[0]}: {before}"
        sides.append((before, grammar.sentence_end.split(after)[0]))
        roles.append(grammar.role(*sides[-1]))
    wanted = "open" if "open" in roles else "extra"  # a fee alone may be the payment
    claims = {
        place: grammar.claim(*sides[place], signs[place], outline)
        for place, role in enumerate(roles)
        if role == wanted
    }
    if wanted == "extra" and "standing" in roles:
        return {place: claim for place, claim in claims.items() if claim.verdict == "moved"}
    return claims
