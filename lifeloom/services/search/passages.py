"""Passages, the unit that is indexed and ranked: how text is cut into them, and their traits."""

import re
from collections.abc import Iterable, Iterator
from enum import IntFlag

from lifeloom.core.app import Tx
from lifeloom.services.search.terms import is_chinese

# About 250 model tokens in either language, since a Chinese character takes three bytes.
MAX_BYTES = 1000
_OVERLAP = 24
_BREAKS = [
    re.compile(p) for p in (r"\n\s*\n", r"[。！？]|[.!?]\s", r"\n", r"[，；、]|[,;]\s", r"\s")
]

# A pattern that opens with a set of characters is searched for many times faster.
_NAME = re.compile(
    r"[A-Z《「](?:(?<=[《「])|(?<=[\"“].)|(?<=[a-z] .)"
    r"(?<!\b[Hh]i .)(?<![Hh]ey .)(?<![Ww]ow .)(?<!hanks .)(?<!ello .)(?<!\byou .)[a-z])"
)
_TIMES = [  # in lower case, after a space
    re.compile(p)
    for p in (
        r"\W(?:yesterday|today|tonight|tomorrow|ago|(?:mon|tues|wednes|thurs|fri|satur|sun)day"
        r"|(?:last|this|next|past) (?:night|week|weekend|month|year|spring|summer|autumn|fall"
        r"|winter))\b",
        r"[0-9](?:(?<![0-9].)(?:(?<=1)9|(?<=2)0)[0-9]{2}(?![0-9])| ?[月日])",
        r"[前昨今明后去][天晚年]",
        r"[上这本下]个?(?:周|星期|月)",
    )
]


class Trait(IntFlag):
    ASKS = 1  # holds a question, which the next passage may answer
    ENDS_ASKING = 2
    NAMES = 4  # names a place, person or work
    DATED = 8  # says when something happens
    CHINESE = 16
    ADVERT = 32


def traits_of(text: str) -> Trait:
    lower = f" {text.lower()}"
    return (
        Trait.ASKS & -("?" in text or "？" in text)
        | Trait.ENDS_ASKING & -text.endswith(("?", "？"))
        | Trait.NAMES & -bool(_NAME.search(text))
        | Trait.DATED & -any(pattern.search(lower) for pattern in _TIMES)
        | Trait.CHINESE & -is_chinese(text)
    )


def cut(text: str) -> Iterator[str]:
    """Passages of at most `MAX_BYTES`, each ending at the strongest break in its second half."""
    start = 0
    while start < len(text):
        fitting = text[start : start + MAX_BYTES].encode(errors="replace")[:MAX_BYTES]
        window = fitting.decode(errors="ignore")
        end = step = len(window)
        if start + end < len(text):
            # With no break at all, a word on the cut is whole in the next passage.
            step -= _OVERLAP
            for pattern in _BREAKS:
                if breaks := list(pattern.finditer(window, end // 2)):
                    end = step = breaks[-1].end()
                    break
        if passage := window[:end].strip():
            yield passage
        start += step


def read(tx: Tx, numbers: Iterable[int]) -> dict[int, tuple[str | None, str]]:
    """The author and text of each of these passages that still exists."""
    rows = tx.sql(
        "SELECT number, (SELECT author FROM events WHERE id = event_id), text "
        "FROM passages WHERE number = ANY(%s::integer[])",
        array(numbers),
    )
    unseal = tx.app.keyring.open
    return {
        n: (author and unseal(author).decode(), unseal(text).decode()) for n, author, text in rows
    }


def array(numbers: Iterable[int | str]) -> str:
    """An array literal, which the driver sends many times faster than a list."""
    return "{" + ",".join(map(str, numbers)) + "}"
