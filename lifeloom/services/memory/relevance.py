"""Ranks a user's current memories for a question, by meaning and by words."""

from typing import NamedTuple
from uuid import UUID

import numpy as np
from numpy.typing import NDArray

from lifeloom.core import clock
from lifeloom.core.app import Tx
from lifeloom.services.memory.indexing import CHINESE, labels_of, terms_of
from lifeloom.services.memory.vector_cache import VectorCache
from lifeloom.services.search import vectors
from lifeloom.services.search.terms import query_tokens

type Scores = NDArray[np.float64]

MAX_QUESTION_CHARACTERS = 1000
# Closeness is in standard deviations above unrelated text; coverage is a share of the question.
LOOSE_CLOSENESS, LEAST_CLOSENESS, CLEAR_CLOSENESS = 1.1, 1.5, 3.0
STANDS_OUT = 2.0  # from a crowd of memories that are like each other
LEAST_COVERAGE, CLEAR_COVERAGE = 0.1, 0.3
COVERAGE_WEIGHT = 2.0
CROWDING_WEIGHT = 0.6
FORM_WEIGHT = 0.3  # "When is my …?" is close to every birthday, whatever it asks about
CHARACTER_WEIGHT = 0.5  # a single Chinese character says less than a word
_PRIOR = 20  # memories; with fewer in a language, the model's own background counts more


class Match(NamedTuple):
    memory_id: UUID
    score: float
    is_clear: bool  # plainly about the question, and not only among the closest


def matches(
    tx: Tx, cache: VectorCache, question: str, count: int, least: float = LEAST_CLOSENESS
) -> list[Match]:
    """The best first. Memories that share neither words nor meaning with it are left out."""
    if not (cache.ids and (question := question[:MAX_QUESTION_CHARACTERS]).strip()):
        return []
    coverage = _coverage(tx, cache, question)
    closeness, prominence = _meaning(tx, cache, question)
    scores = prominence + COVERAGE_WEIGHT * coverage
    stands_out = (prominence >= STANDS_OUT) & (closeness >= least / 2)
    is_related = (closeness >= least) | stands_out | (coverage >= LEAST_COVERAGE)
    is_clear = (closeness >= CLEAR_CLOSENESS) | (coverage >= CLEAR_COVERAGE)
    places = np.flatnonzero(is_related & (cache.expiries > clock.now().timestamp()))
    best = places[np.argsort(-scores[places], kind="stable")[:count]]
    return [Match(cache.ids[place], float(scores[place]), bool(is_clear[place])) for place in best]


def _coverage(tx: Tx, cache: VectorCache, question: str) -> Scores:
    """The share of the question's terms that each memory has, rare terms counting most."""
    terms, size = terms_of(question), len(cache.ids)
    found, total = np.zeros(size), 0.0
    for kind, label in zip(terms.values(), labels_of(tx, list(terms)), strict=True):
        holders = cache.holders(label)
        rarity = np.log1p((size + 0.5) / (max(len(holders), 1) + 0.5))
        weight = rarity * (CHARACTER_WEIGHT if kind == "character" else 1)
        found[holders] += weight
        # Most pairs of Chinese characters straddle two words, and are in no memory.
        total += weight if len(holders) or kind != "pair" else 0
    return found / (total or 1)


def _meaning(tx: Tx, cache: VectorCache, question: str) -> tuple[Scores, Scores]:
    """Closeness, and how far each memory stands out among those in its own language.

    Models put text in the question's language closer, which would bury the other language. And
    a crowd of like memories is close to many questions, so each of them must be closer to count.
    """
    closeness, prominence = np.zeros((2, len(cache.ids)))
    query = vectors.embed_query(tx.app, tx.user_id, question) if cache.has_vector.any() else None
    if query is None:
        return closeness, prominence
    closeness[cache.has_vector], spread = _closeness(tx, cache, query)
    excess = (cache.crowding - cache.crowding.mean()) / spread
    prominence[cache.has_vector] = closeness[cache.has_vector] - CROWDING_WEIGHT * excess
    is_chinese = np.zeros(len(cache.ids), bool)
    is_chinese[cache.holders(labels_of(tx, [CHINESE])[0])] = True
    for group in (cache.has_vector & is_chinese, cache.has_vector & ~is_chinese):
        prominence[group] -= prominence[group].sum() / (group.sum() + _PRIOR)
    if (form := vectors.embed_query(tx.app, tx.user_id, _form_of(question))) is not None:
        closeness[cache.has_vector] -= FORM_WEIGHT * _closeness(tx, cache, form)[0].clip(0)
    return closeness, prominence


def _closeness(tx: Tx, cache: VectorCache, query: vectors.Vectors) -> tuple[Scores, float]:
    unrelated, spread = vectors.unrelated_similarity(tx.app, tx.user_id, query)
    return (np.einsum("ij,j->i", cache.vectors, query) - unrelated) / spread, spread


def _form_of(question: str) -> str:
    """The question without its subject."""
    subject = {place for t in query_tokens(question) for place in range(t.start, t.end)}
    kept = (c if place not in subject or c in "我的" else " " for place, c in enumerate(question))
    return " ".join("".join(kept).split()) or "?"
