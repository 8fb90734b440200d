"""Finds the passages closest in meaning to a query, within any filter."""

from dataclasses import dataclass

import numpy as np
from pgvector import HalfVector

from lifeloom.core.app import Tx
from lifeloom.services.search import vectors
from lifeloom.services.search.embedding import model_label
from lifeloom.services.search.passages import array
from lifeloom.services.search.postings import Mask, Scores

EXACT_BELOW = 1500  # passages; comparing with each is then as fast as the index
_WIDEST_WALK = 1000  # pgvector's limit for ef_search


@dataclass(frozen=True)
class Meaning:
    """A query's vector, and what is needed to compare it."""

    vector: HalfVector
    width: int
    model_label: int
    unrelated: float
    spread: float
    gist: HalfVector  # the vector without what it shares with gibberish
    unrelated_to_gist: float

    def closeness(self, similarity: Scores) -> Scores:
        """Similarity in spreads above that of unrelated text, which compares across models."""
        return (similarity - self.unrelated) / self.spread

    def gist_closeness(self, similarity: Scores) -> Scores:
        """The same for the gist. Unlike `closeness`, it does not shrink for a very short query."""
        return (similarity - self.unrelated_to_gist) / self.spread


def meaning_of(tx: Tx, text: str) -> Meaning | None:
    vector = vectors.embed_query(tx.app, tx.user_id, text)
    if vector is None:
        return None
    unrelated, spread = vectors.unrelated_similarity(tx.app, tx.user_id, vector)
    gist, unrelated_to_gist = vectors.without_gibberish(tx.app, tx.user_id, vector)
    return Meaning(
        HalfVector(vector),
        len(vector),
        model_label(tx),
        unrelated,
        spread,
        HalfVector(gist),
        unrelated_to_gist,
    )


def nearest(tx: Tx, meaning: Meaning, scope: Mask, population: int, count: int) -> list[int]:
    """Up to `count` passages in scope, closest first. `population` counts all of the user's."""
    inside = min(int(scope.sum()), population)
    if inside >= EXACT_BELOW:
        # The index knows no filter, so walk far enough to expect `count` survivors, twice over.
        walk = count if inside == population else 2 * count * population // inside
        for steps in sorted({walk, _WIDEST_WALK}) if walk <= _WIDEST_WALK else ():
            found = [n for n in _walk(tx, meaning, steps) if n < len(scope) and scope[n]]
            if len(found) >= count:
                return found[:count]
    return _compare_all(tx, meaning, scope, count) if inside else []


def _walk(tx: Tx, meaning: Meaning, steps: int) -> list[int]:
    tx.sql(
        "SELECT set_config('hnsw.ef_search', %s, true), "
        "set_config('hnsw.iterative_scan', 'relaxed_order', true)",
        str(max(steps, 100)),
    )
    kind = f"halfvec({meaning.width})"
    rows = tx.sql(
        f"SELECT number FROM passage_vectors WHERE width = {meaning.width} AND model_label = %s "
        f"ORDER BY vector::{kind} <#> %s LIMIT %s",
        *(meaning.model_label, meaning.vector, steps),
    ).all()
    return [number for (number,) in rows]


def _compare_all(tx: Tx, meaning: Meaning, scope: Mask, count: int) -> list[int]:
    rows = tx.sql(
        "SELECT number FROM passage_vectors WHERE number = ANY(%s::integer[]) "
        "AND model_label = %s AND width = %s ORDER BY vector <#> %s LIMIT %s",
        array(np.flatnonzero(scope).tolist()),
        *(meaning.model_label, meaning.width, meaning.vector, count),
    )
    return list(rows.scalars())
