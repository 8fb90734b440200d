"""The inverted index: for each keyed term, the passages that hold it.

A user's passages are numbered densely. One row packs a term's entries for 1,024 numbers, so even
the commonest term is a hundred rows at 100,000 passages, and BM25 is exact array arithmetic.
A trigger on `passages` removes the entries of deleted ones.
"""

import hashlib
import struct
from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import cache
from itertools import batched

import numpy as np
from numpy.typing import NDArray

from lifeloom.core.app import Tx
from lifeloom.search.passages import array

BLOCK = 1024
# Filters are terms too. A colon keeps them apart from the terms of any text.
CONTINUES = "part:later"  # every passage but an event's first
_ENTRY = np.dtype([("number", ">u4"), ("count", "u1"), ("length", "u1")])
_PACKED = struct.Struct(">IBB")
_LENGTH_UNIT = 4
_SATURATION = 1.2  # BM25's k1
_LENGTH_PENALTY = 0.5  # BM25's b

type Numbers = NDArray[np.intp]
type Mask = NDArray[np.bool_]
type Scores = NDArray[np.float64]


def kind_term(kind: str) -> str:
    return f"kind:{kind}"


def source_term(source: str) -> str:
    return f"source:{source}"


def labeller(tx: Tx) -> Callable[[str], int]:
    """Keyed labels like `Tx.label`, with the key derived once for the many terms of a write."""
    key = tx.digest("search", "terms")

    @cache
    def label(term: str) -> int:
        keyed = hashlib.blake2b(term.encode(errors="replace"), key=key, digest_size=8)
        return int.from_bytes(keyed.digest(), signed=True)

    return label


def add(tx: Tx, passages: Iterable[tuple[int, int, Mapping[int, int]]]) -> None:
    """Index passages, each given as its number, its length and its count of each label."""
    rows = defaultdict[tuple[int, int], bytes](bytes)
    for number, length, counts in passages:
        block, units = number // BLOCK, min(-(-length // _LENGTH_UNIT), 255)
        for term, count in counts.items():
            rows[term, block] += _PACKED.pack(number, min(count, 255), units)
    for keys in batched(sorted(rows), 50_000):
        tx.sql(
            "INSERT INTO postings SELECT term, block, %s, decode(entries, 'hex') "
            "FROM unnest(%s::bigint[], %s::integer[], %s::text[]) AS new (term, block, entries) "
            "ON CONFLICT (term, block, user_id) "
            "DO UPDATE SET entries = postings.entries || excluded.entries",
            tx.user_id,
            array(term for term, _ in keys),
            array(block for _, block in keys),
            "{" + ",".join(rows[key].hex() for key in keys) + "}",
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
