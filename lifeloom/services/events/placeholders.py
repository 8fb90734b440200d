"""Swaps codes for placeholders, and back."""

import re
from collections.abc import Callable, Iterable
from difflib import get_close_matches
from typing import Any

from lifeloom.services.events.codes import Shape, codes_in, shapes_in
from lifeloom.services.events.masking import MASK

EXPLANATION = (
    "A word that starts with CODE_ stands for a code, a number or a link that is withheld from you "
    "for an hour. Where you need it, copy the whole word exactly: "
)

_LETTERS = "bcdfghjkmnpqrstvwxz"  # they spell no word, and no digit of a code shows by chance
_TAG_LENGTH = 8
_WORD = 2000  # a longer one is taken for an address
_CONTEXT = 16  # characters beside a code that can make it read as something else
# Models change its case, escape or swap the underscore, leave out the first part, or slip.
_PLACEHOLDER = re.compile(
    rf"(?:code(?:\\?_|[ :-]|)|(?<![a-z]))(?P<tag>[{_LETTERS}]{{{_TAG_LENGTH}}})(?![a-z])"
    rf"|code\\?_(?P<slip>[a-z]{{{_TAG_LENGTH - 1},{_TAG_LENGTH + 1}}})",
    re.I | re.A,
)
_UNFINISHED = re.compile(r"(?i:code[ :])?[A-Za-z_\\-]{0,20}\Z")
_ADDRESS = re.compile(
    r"//|\\[/.:]|www\.|\w@|@\w|&#|\b(?:https?|mailto|tel|sms):|\w\.[a-z]{2}", re.I
)
_IN_ANGLES = re.compile(r"(?:]\(|]:)\s*<[^>\n]*\Z")  # such an address may hold spaces
_CLAUSE_END = re.compile(r'[，。；：！？、（）"\u4e00-\u9fff]|\\n|]\(')
_CUT = re.compile(r"(?<![\dA-Za-z])(?:(?<=…)(\d{3,7})(?!\d)|(\d{3,7})(?=…|\n</external>))")

type Codes = dict[str, str]  # as written, by key


class Withheld:
    """Takes codes out of texts, and puts back those that it took out."""

    def __init__(self, codes: Codes, digest: Callable[[str], bytes], is_any: bool = False) -> None:
        self._codes, self._digest, self._is_any = codes, digest, is_any
        self.hidden: dict[str, str] = {}  # by the tag of their placeholders

    def __bool__(self) -> bool:
        return bool(self._codes or self._is_any)

    def hide(self, text: str) -> str:
        """Each code becomes a placeholder, which is the same in every call."""
        return self._replaced(text, self._placeholder)

    def mask(self, text: str) -> str:
        """For a reader who has no use for a placeholder."""
        return self._replaced(text, lambda key, written: MASK)

    def expect_any(self) -> None:
        """Be ready for placeholders that an earlier call gave out."""
        for key, written in self._codes.items():
            self._placeholder(key, written)

    def restore(self, text: str, start: int = 0) -> str:
        """The text from `start` on. A link's address gets no code, since opening it sends it."""
        if not self.hidden:
            return text[start:]
        whole, spans, done = "", [], 0  # each value is judged with the others in place
        for found in _PLACEHOLDER.finditer(text):
            if value := self._value(found):
                whole, done = whole + text[done : found.start()] + value, found.end()
                spans.append((found.span(), len(whole) - len(value), len(whole)))
        whole += text[done:]
        pieces = []
        for (first, last), begin, end in spans:
            if first >= start:
                pieces += [text[start:first], _made_safe(whole, begin, end)]
                start = last
        return "".join([*pieces, text[start:]])

    def void(self, text: str) -> str:
        """For text that goes outside, where neither a code nor its placeholder belongs."""
        return _PLACEHOLDER.sub(lambda found: MASK if self._value(found) else found[0], text)

    def _replaced(self, text: str, stand_in: Callable[[str, str], str]) -> str:
        if not self:
            return text
        keys = {code.key for code in codes_in(text)} if self._is_any else set()
        pieces, done = [], 0
        for shape in sorted([*self._among(text, keys), *self._cut(text)], key=lambda s: s.start):
            if shape.start >= done:
                written = text[shape.start : shape.end]
                pieces += [text[done : shape.start], stand_in(shape.key, written)]
                done = shape.end
        return "".join([*pieces, text[done:]])

    def _among(self, text: str, more: set[str]) -> Iterable[Shape]:
        for shape in shapes_in(text):
            found = [s for s in (shape, *shape.parts) if s.key in self._codes or s.key in more]
            # A link goes whole, so that it can come back whole.
            yield from [shape] if found and shape.is_link else found

    def _cut(self, text: str) -> Iterable[Shape]:
        """What is left of a code where an excerpt starts or ends."""
        for found in _CUT.finditer(text):
            fits = str.endswith if found[1] else str.startswith
            if any(fits(key, found[0]) for key in self._codes):
                yield Shape(*found.span(), found[0])

    def _placeholder(self, key: str, written: str) -> str:
        tag = "".join(_LETTERS[byte % len(_LETTERS)] for byte in self._digest(key)[:_TAG_LENGTH])
        self.hidden.setdefault(tag, written)
        return f"CODE_{tag}"

    def _value(self, found: re.Match[str]) -> str | None:
        """None for a word that only looks like a placeholder."""
        tag = (found["tag"] or found["slip"]).lower()
        if tag in self.hidden:
            return self.hidden[tag]
        if close := get_close_matches(tag, self.hidden, n=1, cutoff=0.8):
            return self.hidden[close[0]]
        return MASK if found["tag"] and "_" in found[0] else None


class Restoring:
    """Restores a text that comes in pieces. It holds back what may yet become a placeholder."""

    def __init__(self, codes: Withheld) -> None:
        self._codes, self._heard, self._given = codes, "", 0

    def hear(self, piece: str) -> str:
        self._heard += piece
        unfinished = _UNFINISHED.search(self._heard, max(self._given, len(self._heard) - 25))
        end = unfinished.start() if unfinished else self._given
        for found in reversed([*_PLACEHOLDER.finditer(self._heard, self._given)]):
            # What follows may turn it into an address or an amount.
            if not re.search(r"\s", self._heard[found.end() + _CONTEXT : end]):
                end = min(end, found.start())
        start, self._given = self._given, end
        if _PLACEHOLDER.search(self._heard, start, end):
            return self._codes.restore(self._heard[:end], start)
        return self._heard[start:end]

    def rest(self) -> str:
        return self._codes.restore(self._heard, self._given)


def _made_safe(text: str, start: int, end: int) -> str:
    """The code at this place, as it may stand there."""
    code, earlier, later = (
        text[start:end],
        text[max(start - _WORD, 0) : start],
        text[end : end + _WORD],
    )
    before, after = re.split(r"\s", earlier)[-1], re.split(r"\s", later)[0]
    clause = f"{_CLAUSE_END.split(before)[-1]}0{_CLAUSE_END.split(after)[0]}"
    is_link = len(clause) > _WORD or _ADDRESS.search(clause) or _IN_ANGLES.search(text, 0, start)
    if is_link or code == MASK:
        return MASK
    if len(before) == _WORD or _ADDRESS.search(f"{before}0{after}"):
        return f" {code} "  # Chinese has no spaces, and only one is sure to end an address
    # After a "$", it would pass for an amount when a model is next shown this text.
    lead = earlier[-_CONTEXT:]
    shapes = shapes_in(f"{lead}{code}{later[:_CONTEXT]}")
    spans = [(each.start, each.end) for shape in shapes for each in (shape, *shape.parts)]
    return code if (len(lead), len(lead) + len(code)) in spans else f"“{code}”"


def in_json(change: Callable[[str], str], value: Any) -> Any:
    """`value` with every string and whole number in it changed."""
    if isinstance(value, dict):
        return {name: in_json(change, each) for name, each in value.items()}
    if isinstance(value, list):
        return [in_json(change, each) for each in value]
    if isinstance(value, str | int) and (changed := change(str(value))) != str(value):
        return changed
    return value
