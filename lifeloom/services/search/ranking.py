"""Turns what is known about each candidate into one score: a weighted sum of plain signals."""

import math
from dataclasses import dataclass

import numpy as np

from lifeloom.services.search.candidates import Pool
from lifeloom.services.search.passages import Trait
from lifeloom.services.search.postings import Mask, Numbers, Scores

WEIGHTS = {
    "words": 3.0,  # the query's terms, each at its best in the passage or a neighbour
    "every_word": 1.5,  # keeps a whole match above its neighbours
    "words_in_thread": 0.5,
    "words_asked": 0.3,  # in a question just before
    "meaning": 0.5,
    "meaning_around": 0.5,
    "meaning_in_thread": 0.8,
    "meaning_asked": 0.3,
    "meaning_across": 1.0,  # stands in for the words that another language cannot share
    "author": 2.0,
    "period": 3.5,
    "length": 0.25,
    "opens": 0.6,  # people give their news first
    "ends_asking": -0.7,
    "names": 0.8,
    "dated": 0.4,
    "dated_when_asked": 1.0,
    "advert": -4.0,
    "identifiers": 30.0,  # more than all the rest together
}
# How much of a neighbour's match counts, by its distance: replies follow what they are about.
CONTEXT = {-2: 0.6, -1: 0.8, 1: 0.5, 2: 0.5}
_GIST_MARGIN = 0.25  # spreads; unrelated text is a little closer to a gist than to a whole query
_FULL_LENGTH = 60  # terms; a passage gains nothing by being longer


@dataclass(frozen=True)
class Evidence:
    """What links a query to each candidate in a pool."""

    terms: Scores  # BM25, one row for each term
    full_score: float
    matches: Mask
    identifiers: Scores
    closeness: Scores  # in spreads above unrelated text; NaN without a vector
    closeness_across: Scores  # by the query's gist, for passages in the other language; else zero
    population: int  # passages searched
    author: Scores
    period: Scores
    asks_when: bool
    is_only_dates: bool


def scores(pool: Pool, evidence: Evidence) -> Scores:
    """Minus infinity for a candidate that nothing links to the query."""
    total = sum(WEIGHTS[name] * value for name, value in signals(pool, evidence).items())
    closeness = np.fmax(evidence.closeness, evidence.closeness_across - _GIST_MARGIN)
    linked = evidence.matches | (closeness >= _close_enough(evidence))
    nearby = np.any([_beside(pool, linked * 1.0, step) for step in CONTEXT], axis=0)
    on_date = (evidence.period == 1) & evidence.is_only_dates
    return np.asarray(np.where(linked | nearby | on_date, total, -np.inf))


def reconsidered(pool: Pool, evidence: Evidence, relevance: Scores) -> Scores:
    """What to add to the scores for a reranker's verdicts, zero where poor or not given."""
    nearby = np.max([_beside(pool, relevance, step) for step in CONTEXT], axis=0)
    in_thread = _best_in_thread(pool, relevance[None])[0]
    # The reranker cannot tell a passage by someone from one addressed to them.
    return np.asarray(0.75 * relevance + 0.25 * (nearby + in_thread) + evidence.author)


def signals(pool: Pool, evidence: Evidence) -> dict[str, Scores]:
    def has(trait: Trait) -> Scores:
        return (pool.traits & trait.value > 0).astype(float)

    # Relative to the best match, unless that is poor: a stray word must not outweigh meaning.
    terms = evidence.terms / max(evidence.terms.sum(axis=0).max(), evidence.full_score / 2, 1e-9)
    around = [share * _beside(pool, terms, step) for step, share in CONTEXT.items()]
    meaning = _meaning(evidence)
    shares = {0: 1.0, **CONTEXT}
    present = sum(s * _beside(pool, np.ones_like(meaning), step) for step, s in shares.items())
    nearby = sum(share * _beside(pool, meaning, step) for step, share in shares.items())
    return {
        "words": np.max([terms, *around], axis=0).sum(axis=0),
        "every_word": (terms[terms.any(axis=1)] > 0).all(axis=0) * evidence.matches * 1.0,
        "words_in_thread": _best_in_thread(pool, terms).sum(axis=0),
        "words_asked": _beside(pool, terms.sum(axis=0) * has(Trait.ASKS), -1),
        "meaning": meaning,
        "meaning_around": np.divide(nearby, present),
        "meaning_in_thread": _best_in_thread(pool, meaning[None])[0],
        "meaning_asked": _beside(pool, meaning * has(Trait.ASKS), -1),
        "meaning_across": np.maximum(evidence.closeness_across - 1, 0),
        "author": evidence.author,
        "period": evidence.period,
        "length": np.log1p(np.minimum(pool.lengths, _FULL_LENGTH)),
        "opens": pool.opens * 1.0,
        "ends_asking": has(Trait.ENDS_ASKING),
        "names": has(Trait.NAMES),
        "dated": has(Trait.DATED),
        "dated_when_asked": has(Trait.DATED) * evidence.asks_when,
        "advert": has(Trait.ADVERT),
        "identifiers": evidence.identifiers,
    }


def _close_enough(evidence: Evidence) -> float:
    """With no word in common, a passage must beat chance, which does better among more passages."""
    best = float(np.nan_to_num(evidence.closeness).max())
    return max(1.0, 0.2 * math.log(evidence.population), best / 3)


def _meaning(evidence: Evidence) -> Scores:
    """Closeness above the pool's middle. Without a vector yet, words stand in for it."""
    known = ~np.isnan(evidence.closeness)
    if not known.any():
        return np.zeros(len(known))
    meaning = evidence.closeness - np.median(evidence.closeness[known])
    words = evidence.terms.sum(axis=0)
    return np.where(known, meaning, meaning[known].max() * words / max(words.max(), 1e-9))


def _beside(pool: Pool, values: Scores, step: int) -> Scores:
    """Each candidate's neighbour's value, `step` places along its thread; zero where none is."""
    links = np.append(pool.before if step < 0 else pool.after, -1)
    places: Numbers = np.arange(len(pool.numbers))
    for _ in range(abs(step)):
        places = links[places]
    return np.where(places >= 0, values[..., places], 0.0)


def _best_in_thread(pool: Pool, rows: Scores) -> Scores:
    order = np.argsort(pool.threads)
    labels, starts = np.unique(pool.threads[order], return_index=True)
    best: Scores = np.maximum.reduceat(rows[:, order], starts, axis=1)
    return best[:, np.searchsorted(labels, pool.threads)]
