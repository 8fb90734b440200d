"""Turns English, Chinese and mixed text into index terms, the same way for documents and queries.

Words are folded and stemmed. Chinese gives single characters and pairs. A code or number gives its
parts and one joined form, so that `G1234`, `g 1234` and `G-1234` meet in the term `g1234`.
"""

import re
import threading
import unicodedata
from collections.abc import Container, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from operator import itemgetter
from typing import Literal, NamedTuple

import Stemmer

from lifeloom.services.search.irregular_words import BASE_FORMS

MAX_TERM_LENGTH = 64
Kind = Literal["word", "stop", "character", "pair", "number", "code"]

_CJK = (
    "\u3007\u3041-\u30fa\u30fc-\u30ff\u3400-\u4dbf\u4e00-\u9fff\uac00-\ud7a3\U00020000-\U000323af"
)
# OCR puts spaces and line breaks inside Chinese words, so a run continues across them.
_CJK_RUN = re.compile(rf"[{_CJK}](?:\s{{0,2}}[{_CJK}])*")
_PAIR_IN_RUNS = re.compile(r"(?=([^|]{2}))")
_WORD = re.compile(rf"(?P<word>[^\W\d_{_CJK}]+)(?:['’](?:s|t|d|m|ll|re|ve)(?![a-z]))?")
_NUMBER = re.compile(r"(?<![0-9])(?:[0-9]{1,3}(?:, ?[0-9]{3})+(?![0-9])|[0-9]+)(?:\.[0-9]+)?")
# Both hold a digit, and more than digits.
# A part is a run of letters and digits, and a chain joins parts.
_PART = re.compile(r"(?<![a-z0-9])(?=[0-9]*+[a-z])[a-z]*+[0-9][a-z0-9]*")
_CHAIN = re.compile(
    r"(?<![a-z0-9])(?=[0-9]*+[a-z]|[0-9]++[-_/:][a-z0-9])(?<![a-z0-9][-_/:])"
    r"(?:[a-z]++[-_/:])*+[a-z]*+[0-9][a-z0-9]*(?:[-_/:][a-z0-9]+)*"
)
_ALPHANUMERIC = re.compile(r"[a-z0-9]+")
_SPACED_PREFIX = re.compile(r"(?<![a-z0-9'’])[a-z]{1,3} [0-9]{2,}(?:[-_/][0-9]+)*(?![a-z0-9])")
_SPACED_DIGITS = re.compile(
    r"(?<![a-z0-9])(?<![0-9][.:,])[a-z]{0,3}[0-9]{2,}(?: [0-9]{2,})+(?![0-9])"
)
# Folding leaves the rest of ASCII, and the common Chinese characters, as they are.
_FOLDABLE = re.compile(r"[^\x00-@\[-\x7f\u4e00-\u9fff]+")
_DIGIT = re.compile(r"[0-9]")
_YEAR = re.compile(r"(?:19|20)[0-9]{2}")
_ORDINAL_OR_HOUR = re.compile(r"[0-9]+(?:st|nd|rd|th|am|pm|s)")
_ASKING = re.compile("什么时候|为什么|什么|怎么样?|多少|哪[里儿些个]|[吗呢](?=\\W|$)")

STOP_WORDS = frozenset(
    """a about am an and any are as at be been being but by can could did do does for from had has
    have he her hers him his how i if in into is it its me my of on or our she should so some than
    that the their them then there these they this those to was we were what when where which who
    whom whose why will with would you your""".split()  # noqa: SIM905
)

_AMOUNT = re.compile(r"\d[\d,.]*\d|\d")


class _ThreadsOwn(threading.local):
    def __init__(self) -> None:
        self.stemmer = Stemmer.Stemmer("english", 0)  # must not be shared between threads


_own = _ThreadsOwn()


class Token(NamedTuple):
    """A term, with the span of the original text that gave it."""

    term: str
    start: int
    end: int
    kind: Kind


type _Found = tuple[str, int, int, Kind]  # a token's fields; a plain tuple is much quicker to make


def terms(text: str) -> list[str]:
    """Every term of `text` in order of position, repeats included."""
    return [token.term for token in tokens(text)]


def bag_of_terms(text: str) -> list[str]:
    """The same in no order, which is all that the index needs, and several times quicker."""
    folded = text.lower() if text.isascii() else _FOLDABLE.sub(_fold_run, text)
    bag = list(filter(None, map(_term_of, map(itemgetter(0), _WORD.finditer(folded)))))
    if not folded.isascii():
        runs = "".join("|".join(_CJK_RUN.findall(folded)).split())
        bag += runs.replace("|", "")
        bag += _PAIR_IN_RUNS.findall(runs)
    with_digits = "\n".join(filter(_DIGIT.search, folded.split("\n")))  # no number spans lines
    numbers = chain.from_iterable(map(_parts_of_number, _NUMBER.findall(with_digits)))
    numeric = map(itemgetter(0), chain(numbers, set(_codes(with_digits))))
    return bag + [term for term in numeric if len(term) <= MAX_TERM_LENGTH]


def tokens(text: str, among: Container[str] | None = None) -> list[Token]:
    """Every token of `text`, or those `among` some terms, in order of position. They overlap."""
    folded, origins = _fold(text)
    every = chain(_words(folded), _characters(folded), _numeric(folded))
    found = {Token._make(each) for each in every if among is None or each[0] in among}
    if origins is not None:
        found = {Token(t.term, origins[t.start], origins[t.end - 1] + 1, t.kind) for t in found}
    return sorted(
        (token for token in found if len(token.term) <= MAX_TERM_LENGTH),
        key=itemgetter(1, 2, 0),
    )


@lru_cache(maxsize=16)
def query_tokens(query: str) -> tuple[Token, ...]:
    """The tokens worth searching for: stop and question words count only if nothing else does."""
    found = tokens(query)
    asking = {i for match in _ASKING.finditer(query) for i in range(*match.span())}
    kept = [t for t in found if t.kind != "stop" and not asking & {t.start, t.end - 1}]
    return tuple(kept or found)


def is_identifier(token: Token) -> bool:
    """Whether a token is specific enough that its exact matches should rank first."""
    return (
        token.kind in ("number", "code")
        and len(token.term) >= 4
        and not _YEAR.fullmatch(token.term)
        and not _ORDINAL_OR_HOUR.fullmatch(token.term)
    )


def is_chinese(text: str) -> bool:
    """Whether `text` has more Chinese characters than words in other scripts."""
    characters = 0 if text.isascii() else sum(map(len, _CJK_RUN.findall(text)))
    return characters > 0 and characters > len(_WORD.findall(text))


def _fold(text: str) -> tuple[str, Sequence[int] | None]:
    """Folded text, and each folded character's index in `text` unless they all kept their place."""
    if text.isascii():
        return text.lower(), None
    pieces = list(map(_fold_character, text))
    folded = "".join(pieces)
    if len(folded) == len(text) and all(pieces):
        return folded, None
    return folded, [index for index, piece in enumerate(pieces) for _ in piece]


def _fold_run(run: re.Match[str]) -> str:
    return "".join(map(_fold_character, run[0]))


@lru_cache(maxsize=16384)
def _fold_character(character: str) -> str:
    if character == "，":  # Separates clauses and list items; it never groups thousands.
        return ";"
    if unicodedata.category(character) == "Nd":
        return str(unicodedata.digit(character))
    parts = unicodedata.normalize("NFKD", unicodedata.normalize("NFKC", character).casefold())
    kept = "".join(
        "-" if unicodedata.category(part) == "Pd" else part
        for part in parts.casefold()
        if unicodedata.category(part) not in ("Mn", "Cf")
    )
    return unicodedata.normalize("NFC", kept)


@lru_cache(maxsize=16384)
def _term_of(written: str) -> str:
    """For a match of `_WORD`. Empty if it is too long to be a word."""
    word = written.replace("’", "'").partition("'")[0]
    if word in STOP_WORDS:
        return word
    base = word if written in ("won't", "won’t") else BASE_FORMS.get(word, word)
    return str(_own.stemmer.stemWord(base)) if len(word) <= MAX_TERM_LENGTH else ""


@lru_cache(maxsize=16384)
def _parts_of_number(written: str) -> Sequence[tuple[str, int, int]]:
    """For a match of `_NUMBER`: its terms, each with its span in the match."""
    whole, point, fraction = written.partition(".")
    digits = whole.replace(",", "").replace(" ", "")
    parts = [(digits, 0, len(whole))]
    if fraction := fraction.rstrip("0"):
        parts.append((digits + point + fraction, 0, len(written)))
    if " " in whole:  # "12, 345" may be one number split by OCR, or a list of two.
        parts += [(part[0], *part.span()) for part in _ALPHANUMERIC.finditer(written)]
    return parts


def _numeric(folded: str) -> set[_Found]:
    return {*_numbers(folded), *_codes(folded)} if _DIGIT.search(folded) else set()


def _words(folded: str) -> Iterator[_Found]:
    for match in _WORD.finditer(folded):
        if term := _term_of(match[0]):
            yield term, *match.span("word"), "stop" if match["word"] in STOP_WORDS else "word"


def _characters(folded: str) -> Iterator[_Found]:
    for match in _CJK_RUN.finditer(folded):
        previous = None
        for index in range(*match.span()):
            if folded[index].isspace():
                continue
            yield folded[index], index, index + 1, "character"
            if previous is not None:
                yield folded[previous] + folded[index], previous, index + 1, "pair"
            previous = index


def _numbers(folded: str) -> Iterator[_Found]:
    for match in _NUMBER.finditer(folded):
        for term, start, end in _parts_of_number(match[0]):
            yield term, match.start() + start, match.start() + end, "number"


def _codes(folded: str) -> Iterator[_Found]:
    for pattern in (_CHAIN, _PART, _SPACED_PREFIX, _SPACED_DIGITS):
        for match in pattern.finditer(folded):
            if pattern is not _SPACED_PREFIX or match[0].partition(" ")[0] not in STOP_WORDS:
                yield _joined(match[0]), match.start(), match.end(), "code"


@lru_cache(maxsize=1024)
def _joined(code: str) -> str:
    return "".join(_ALPHANUMERIC.findall(code))


def has_words(text: str, words: str) -> bool:
    """Whether each of the words is in the text, as written or in another form."""
    folded = text.casefold()
    missing = [word for word in words.casefold().split() if word not in folded]
    if not missing:
        return True
    terms = set(bag_of_terms(text))
    return all((own := set(bag_of_terms(word))) and own <= terms for word in missing)


def overlap(first: str, second: str) -> float:
    """The share of the shorter text's words, or pairs of Chinese characters, that the other has."""
    one, other = word_set(first), word_set(second)
    return len(one & other) / min(len(one), len(other)) if one and other else float(first == second)


def figures(text: str) -> set[str]:
    return {re.sub(r",|\.0+$", "", each).lstrip("0") for each in _AMOUNT.findall(text)}


def word_set(text: str) -> set[str]:
    return {token.term for token in tokens(text) if token.kind not in ("stop", "character")}
