"""Scores every passage in scope by the words of a query."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from lifeloom.services.search.postings import Mask, Numbers, Postings, Scores
from lifeloom.services.search.terms import Token, is_identifier

_PARTICLES = frozenset("的了是我你在和有")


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


def score(postings: Postings, tokens: Sequence[Token], scope: Mask, dates: str) -> Keywords:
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
