"""How alike two short texts are."""

import re

from lifeloom.services.search.terms import tokens

_AMOUNT = re.compile(r"\d[\d,.]*\d|\d")


def overlap(first: str, second: str) -> float:
    """The share of the shorter text's words, or pairs of Chinese characters, that the other has."""
    one, other = _words(first), _words(second)
    return len(one & other) / min(len(one), len(other)) if one and other else float(first == second)


def figures(text: str) -> set[str]:
    return {re.sub(r",|\.0+$", "", each).lstrip("0") for each in _AMOUNT.findall(text)}


def _words(text: str) -> set[str]:
    return {token.term for token in tokens(text) if token.kind not in ("stop", "character")}
