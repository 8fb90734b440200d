"""Finds where a text repeats something that was deleted, and strikes that out."""

import re
from calendar import day_name, month_name
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, pairwise
from typing import Any

from lifeloom.core.citations import NUMBERS, cited_numbers
from lifeloom.services.memory import wording
from lifeloom.services.search.terms import Token, tokens
from lifeloom.services.search.vocabulary import frequency

STRUCK = "[…]"
RARE = 2  # the weight of a name, a figure or a rare word; any other weighs 1
RARE_BELOW, EVERYDAY_ABOVE = 3e-5, 3e-4  # a word's share of all text
SHARE_OF_SENTENCE = 1 / 3  # a document has many words, so one in common proves little

type Span = tuple[int, int]

_DATE_WORDS = {*day_name, *month_name}  # written like names, but any text may have them
_SENTENCE = re.compile(rf"\S.*?(?:[.!?](?=[\s\[]|$)|[。！？]|$)(?:{NUMBERS.pattern})*", re.M)


def sentences(text: str) -> list[str]:
    return [found[0] for found in _SENTENCE.finditer(text)]


def _words(text: str) -> Iterator[Token]:
    """Those that can give something away."""
    for token in tokens(text):
        is_word = token.kind in ("word", "pair")
        is_everyday = is_word and _frequency(text, token) > EVERYDAY_ABOVE
        if not (token.kind in ("stop", "character") or is_everyday):
            yield token


def _frequency(text: str, token: Token) -> float:
    """A verb's stem is often more common than its form."""
    return max(frequency(text[token.start : token.end]), frequency(token.term))


def _terms_of(text: str) -> set[str]:
    found = tokens(wording.without_filler(text))
    return {token.term for token in found if token.kind not in ("stop", "character")}


def _weights(text: str) -> dict[str, int]:
    weights: dict[str, int] = {}
    for token in _words(text):
        if token.kind == "pair":  # most pairs of characters are no word, and have no frequency
            is_rare = 0 < _frequency(text, token) < 4 * RARE_BELOW
        elif token.kind == "word":
            is_name = token.start > 0 and text[token.start].isupper()
            is_rare = is_name or _frequency(text, token) < RARE_BELOW
            is_rare &= text[token.start : token.end] not in _DATE_WORDS
        else:
            is_rare = len(token.term) > 2
        weights[token.term] = max(weights.get(token.term, 1), RARE if is_rare else 1)
    return weights


def _are_one_expression(text: str, first: Token, second: Token) -> bool:
    """As in "blood pressure" or 舍曲林. Not so 每天吃, where one of the pairs is a word."""
    if second.start >= first.end:
        return not text[first.end : second.start].strip()
    return first.kind == "pair" and not (_frequency(text, first) or _frequency(text, second))


@dataclass(frozen=True)
class Trace:
    """What something said: for each statement, its telling terms with their weights."""

    statements: Sequence[dict[str, int]]
    is_item: bool = False  # rather than a fact
    # For a fact that no single word gives away, such as "I work from home": all that it takes.
    phrase: frozenset[str] = frozenset()

    @classmethod
    def of_fact(cls, wordings: Sequence[str], kept: Collection[str] = ()) -> "Trace":
        """The terms of the `kept` facts give nothing away."""
        spared, weights = _terms_of("\n".join(kept)), dict[str, int]()
        for text in wordings:
            own, found = _terms_of(text) - spared, _weights(text)
            weights |= {term: max(found[term], weights.get(term, 1)) for term in own & found.keys()}
        phrase = _terms_of(wordings[0])
        if weights or len(phrase) < 2 or any(phrase <= _terms_of(each) for each in kept):
            return cls([weights])
        return cls([], phrase=frozenset(phrase))

    @classmethod
    def of_text(cls, text: str) -> "Trace":
        return cls([_weights(each) for each in sentences(text)], is_item=True)

    def sparing(self, text: str) -> "Trace":
        """Without the terms that this text has too, and that may therefore have come from it."""
        spared = {token.term for token in tokens(text, {*self.phrase, *chain(*self.statements)})}
        return replace(
            self,
            statements=[{t: each[t] for t in each.keys() - spared} for each in self.statements],
            phrase=frozenset() if self.phrase <= spared else self.phrase,
        )

    def is_in(self, text: str, *, closely: bool = False) -> bool:
        return any(self._repeated(each, closely) for each in sentences(text))

    def without_sentences(self, text: str, *, closely: bool, number: int | None = None) -> str:
        """For the agent's words. `closely`: the text is known to be about it, so one term will do.

        `number` is how the text cites it.
        """

        def goes(sentence: str) -> bool:
            cited = set(cited_numbers(sentence))
            if cited == {number} or (self.is_item and number in cited):
                return True
            is_about_others = bool(cited) and number not in cited
            return bool(self._repeated(sentence, closely and not is_about_others))

        return struck(text, [found.span() for found in _SENTENCE.finditer(text) if goes(found[0])])

    def without_words(self, text: str, *, closely: bool, also: Iterable[Span] = ()) -> str:
        """For the user's words, of which as few as possible go."""
        spans = [
            (found.start() + token.start, found.start() + token.end)
            for found in _SENTENCE.finditer(text)
            for token in self._repeated(found[0], closely)
        ]
        return struck(text, [*spans, *also])

    def scrubbed(self, value: Any, *, closely: bool) -> Any:
        """JSON without the words."""
        if isinstance(value, dict):
            return {name: self.scrubbed(each, closely=closely) for name, each in value.items()}
        if isinstance(value, list):
            return [self.scrubbed(each, closely=closely) for each in value]
        return self.without_words(value, closely=closely) if isinstance(value, str) else value

    def _repeated(self, sentence: str, closely: bool) -> list[Token]:
        if self.phrase:
            found = tokens(sentence, among=self.phrase)
            return found if self.phrase == {token.term for token in found} else []
        words = list(_words(sentence))
        terms = {token.term for token in words}
        shared = set[str]()
        for statement in self.statements:
            common = {term: statement[term] for term in terms & statement.keys()}
            if self.is_item:
                is_enough = sum(common.values()) >= max(RARE, SHARE_OF_SENTENCE * len(terms))
            else:
                neighbours = pairwise(token for token in words if token.term in common)
                is_enough = (
                    RARE in common.values()
                    or len(common) > len(statement) / 2
                    or any(_are_one_expression(sentence, *each) for each in neighbours)
                )
            if closely or is_enough:
                shared |= common.keys()
        return [token for token in words if token.term in shared]


def struck(text: str, spans: Iterable[Span]) -> str:
    """Neighbouring spans share one mark."""
    pieces, place = list[str](), 0
    for start, end in sorted(spans):
        if start < end and (not pieces or text[place:start].strip()):
            pieces += [text[place:start], STRUCK]
        place = max(place, end)
    return "".join([*pieces, text[place:]])
