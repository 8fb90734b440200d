"""The inverted index: for each keyed term, the passages that hold it.

A user's passages are numbered densely. One row packs a term's entries for 1,024 numbers, so even
the commonest term is a hundred rows at 100,000 passages, and BM25 is exact array arithmetic.
A trigger on `passages` removes the entries of deleted ones.
"""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from itertools import chain, count, pairwise

import numpy as np
from numpy.typing import NDArray

from lifeloom.core.app import Tx
from lifeloom.services.search.passages import array
from lifeloom.services.search.terms import Token, is_identifier

BLOCK = 1024
# Filters are terms too. A colon keeps them apart from the terms of any text.
CONTINUES = "part:later"  # every passage but an event's first
_ENTRY = np.dtype([("number", ">u4"), ("count", "u1"), ("length", "u1")])
_LENGTH_UNIT = 4
_SATURATION = 1.2  # BM25's k1
_LENGTH_PENALTY = 0.5  # BM25's b
_INSERT = (
    "INSERT INTO postings SELECT term, %s, %s, substr(%b, start, size) "
    "FROM unnest(%s::bigint[], %s::integer[], %s::integer[]) AS new (term, start, size)"
)
_OR_APPEND = (
    " ON CONFLICT (term, block, user_id) "
    "DO UPDATE SET entries = postings.entries || excluded.entries"
)

type Numbers = NDArray[np.intp]
type Mask = NDArray[np.bool_]
type Scores = NDArray[np.float64]

_PARTICLES = frozenset("的了是我你在和有")


def kind_term(kind: str) -> str:
    return f"kind:{kind}"


def source_term(source: str) -> str:
    return f"source:{source}"


def labeller(tx: Tx) -> Callable[[str], int]:
    """Keyed labels like `Tx.label`, with the key derived once for the many terms of a write."""
    blank = hashlib.blake2b(key=tx.digest("search", "terms"), digest_size=8)

    def label(term: str) -> int:
        (keyed := blank.copy()).update(term.encode(errors="replace"))
        return int.from_bytes(keyed.digest(), signed=True)

    return label


class Bags:
    """The terms of some passages, keyed and counted."""

    def __init__(self, tx: Tx, bags: Sequence[Sequence[str]]) -> None:
        ids = defaultdict[str, int](count().__next__)
        used = np.fromiter(map(ids.__getitem__, chain.from_iterable(bags)), np.intp)
        keyed = np.fromiter(map(labeller(tx), ids), np.int64)
        labels, ranks = np.unique(keyed, return_inverse=True)
        self._labels = np.array(list(map(str, labels.tolist())), object)
        places = np.repeat(np.arange(len(bags)), list(map(len, bags)))
        pairs, self._counts = np.unique(ranks[used] * len(bags) + places, return_counts=True)
        self._ranks, self._places = np.divmod(pairs, len(bags))  # by term, then by passage

    def arrays(self) -> list[str]:
        """Each passage's labels as a literal; sorted, so that word order is not kept."""
        labels = self._labels[self._ranks[np.argsort(self._places, kind="stable")]].tolist()
        ends = np.bincount(self._places).cumsum().tolist()
        return [f"{{{','.join(labels[start:end])}}}" for start, end in pairwise([0, *ends])]

    def add(self, tx: Tx, first: int, lengths: Sequence[int]) -> None:
        """Index the passages, which have the numbers from `first` on, all in one block."""
        entries = np.empty(len(self._places), _ENTRY)
        entries["number"] = self._places + first
        entries["count"] = np.minimum(self._counts, 255)
        entries["length"] = np.minimum(-(-np.array(lengths) // _LENGTH_UNIT), 255)[self._places]
        sizes = np.bincount(self._ranks) * _ENTRY.itemsize
        tx.sql(
            # A block that begins here has no rows yet, and a plain insert is quicker.
            _INSERT + _OR_APPEND if first % BLOCK else _INSERT,
            *(first // BLOCK, tx.user_id, entries.tobytes()),
            array(self._labels),
            array((sizes.cumsum() - sizes + 1).tolist()),
            array(sizes.tolist()),
        )


@dataclass(frozen=True)
class Postings:
    """The entries of some terms, read at one moment."""

    size: int  # every passage number is below this
    passages: int
    mean_length: float
    entries: dict[str, NDArray[np.void]]

    def mask(self, terms: Iterable[str]) -> Mask:
        """Which passages hold any of the terms."""
        mask = np.zeros(self.size, bool)
        for term in terms:
            mask[self.entries[term]["number"]] = True
        return mask

    def firsts(self) -> Numbers:
        """For each passage its event's first, which stands for the event. Needs `CONTINUES`."""
        return np.maximum.accumulate(np.arange(self.size) * ~self.mask([CONTINUES]))

    def bm25(self, term: str, scope: Mask, population: int) -> tuple[Numbers, Scores, float]:
        """The passages in scope that hold a term, its score in each, and its rarity there."""
        numbers = self.entries[term]["number"].astype(np.intp)
        inside = scope[numbers]
        counts = self.entries[term]["count"][inside].astype(float)
        lengths = self.entries[term]["length"][inside] * (_LENGTH_UNIT / self.mean_length)
        rarity = float(np.log((max(population, len(counts)) + 1) / (len(counts) + 0.5)))
        damping = _SATURATION * (1 - _LENGTH_PENALTY + _LENGTH_PENALTY * lengths)
        return numbers[inside], rarity * counts * (_SATURATION + 1) / (counts + damping), rarity


def fetch(tx: Tx, terms: Iterable[str]) -> Postings | None:
    """None for a user with nothing indexed."""
    label = labeller(tx)
    labels = {term: label(term) for term in terms}
    rows = tx.sql(
        "SELECT next_number, passages, length, wanted, "
        "(SELECT string_agg(entries, '') FROM postings WHERE term = wanted) "
        "FROM search_totals, unnest(%s::bigint[]) wanted WHERE passages > 0",
        array(labels.values()),
    ).all()
    if not rows:
        return None
    size, passages, length = rows[0][:3]
    packed = {row[3]: row[4] or b"" for row in rows}
    entries = {term: np.frombuffer(packed[key], _ENTRY) for term, key in labels.items()}
    return Postings(size, passages, max(length / passages, 1), entries)


@dataclass(frozen=True)
class Keywords:
    """Each array has one place for every passage number."""

    by_term: list[tuple[Numbers, Scores]]
    total: Scores  # BM25
    full_score: float  # of an average passage that holds every term once
    matches: Mask  # holds more of the query than a stray Chinese character
    identifiers: Scores  # how many of the query's codes and long numbers it holds

    def matrix(self, numbers: Numbers) -> Scores:
        """One row for each term, one column for each of `numbers`."""
        columns = np.full(len(self.total), -1, np.int32)
        columns[numbers] = np.arange(len(numbers))
        matrix = np.zeros((len(self.by_term) + 1, len(numbers) + 1))
        for row, (holders, scores) in enumerate(self.by_term):
            matrix[row, columns[holders]] = scores  # The rest fall into the spare last column.
        return matrix[:, :-1]


def match(postings: Postings, tokens: Sequence[Token], scope: Mask, dates: str) -> Keywords:
    """`dates` is the part of the query that names dates, whose numbers are no identifiers."""
    population = min(int(scope.sum()), postings.passages)
    total, identifiers = np.zeros(postings.size), np.zeros(postings.size)
    matches = np.zeros(postings.size, bool)
    stray = _stray_characters(tokens)
    codes = {token.term for token in tokens if is_identifier(token) and token.term not in dates}
    by_term, full_score = [], 0.0
    for term in dict.fromkeys(token.term for token in tokens):
        numbers, scores, rarity = postings.bm25(term, scope, population)
        by_term.append((numbers, scores))
        total[numbers] += scores
        full_score += rarity
        if term not in stray:
            matches[numbers] = True
        if term in codes:
            identifiers[numbers] += 1
    return Keywords(by_term, total, full_score, matches, identifiers)


def _stray_characters(tokens: Sequence[Token]) -> set[str]:
    """Chinese characters that match nothing alone: particles, and parts of longer words."""
    pairs = [token for token in tokens if token.kind == "pair"]
    joined = [t.term for t in pairs if t.end - t.start == 2 and _PARTICLES.isdisjoint(t.term)]
    return {*"".join(joined), *(_PARTICLES if pairs else ())}
