"""A user's current memories as arrays in this process: hashes and vectors, and no text.

Every change gives `memory_versions` a new random value, so one small query shows whether the
arrays still hold. When they do not, only the changed rows are read again.
"""

import math
import threading
from dataclasses import dataclass, field
from functools import cached_property, lru_cache
from itertools import batched
from uuid import UUID

import numpy as np
from numpy.typing import NDArray
from pgvector import HalfVector

from lifeloom.core.app import App, Tx
from lifeloom.services.memory.indexing import TERM
from lifeloom.services.search.embedding import model_label
from lifeloom.services.search.vectors import Vectors

CACHES_KEPT = 16
NEIGHBOURS = 10
CROWD_FROM, CROWD_SAMPLE = 100, 5000  # memories
REMEASURE_AFTER = 0.1  # a change in their number by this share


@dataclass
class _Indexed:
    terms: bytes
    vector: HalfVector | None
    crowding: float = 0
    measured_among: int = 0  # the number of vectors at that time


type _Revision = tuple[UUID, bytes, bool]  # id, hash of the sealed text, has a usable vector


@dataclass(frozen=True)
class VectorCache:
    version: UUID | None = None
    rows: dict[_Revision, _Indexed] = field(default_factory=dict)
    expiries: NDArray[np.float64] = field(default_factory=lambda: np.empty(0))
    standing: list[UUID] = field(default_factory=list)  # things to avoid first

    @cached_property
    def ids(self) -> list[UUID]:
        return [revision[0] for revision in self.rows]

    @cached_property
    def has_vector(self) -> NDArray[np.bool_]:
        return np.array([row.vector is not None for row in self.rows.values()], bool)

    @cached_property
    def vectors(self) -> Vectors:
        """A row for each memory that has a vector."""
        halves = [row.vector.to_numpy() for row in self.rows.values() if row.vector]
        return np.array(halves, np.float32)

    @cached_property
    def crowding(self) -> NDArray[np.float64]:
        """For each vector, its mean similarity to its nearest neighbours.

        Measuring all takes time, so a row keeps its figure until the cache has changed in size.
        """
        rows = [row for row in self.rows.values() if row.vector]
        if (size := len(rows)) < CROWD_FROM:
            return np.zeros(size)
        sample = self.vectors[:: math.ceil(size / CROWD_SAMPLE)]
        drift = REMEASURE_AFTER * size
        stale = [n for n, row in enumerate(rows) if abs(size - row.measured_among) > drift]
        for places in map(list, batched(stale, 256)):
            # The closest of all is the vector itself.
            ranked = np.partition(self.vectors[places] @ sample.T, (-NEIGHBOURS - 1, -1))
            for place, mean in zip(places, ranked[:, -NEIGHBOURS - 1 : -1].mean(1), strict=True):
                rows[place].crowding, rows[place].measured_among = float(mean), size
        return np.array([row.crowding for row in rows])

    @cached_property
    def _postings(self) -> tuple[NDArray[np.int64], NDArray[np.intp]]:
        packed = [row.terms for row in self.rows.values()]
        labels = np.frombuffer(b"".join(packed), TERM)
        owners = np.repeat(np.arange(len(packed)), [len(each) // TERM.itemsize for each in packed])
        order = np.argsort(labels)
        return labels[order], owners[order]

    def holders(self, label: int) -> NDArray[np.intp]:
        """The places of the memories that have a term."""
        labels, owners = self._postings
        return owners[labels.searchsorted(label) : labels.searchsorted(label, "right")]


@dataclass
class _Kept:
    cache: VectorCache = field(default_factory=VectorCache)
    loading: threading.Lock = field(default_factory=threading.Lock)


@lru_cache(maxsize=CACHES_KEPT)
def _kept(app: App, user_id: int, profile_id: UUID | None) -> _Kept:
    return _Kept()


def cache_of(tx: Tx, profile_id: UUID | None = None) -> VectorCache:
    """The user's own, or a profile's."""
    version = tx.sql("SELECT version FROM memory_versions").scalar()
    kept = _kept(tx.app, tx.user_id, profile_id)
    with kept.loading:
        if kept.cache.version != version:
            kept.cache = _load(tx, profile_id, version, kept.cache.rows)
        return kept.cache


def _load(
    tx: Tx, profile_id: UUID | None, version: UUID | None, known: dict[_Revision, _Indexed]
) -> VectorCache:
    model = model_label(tx)
    current = tx.sql(
        "SELECT id, decode(md5(content || coalesce(keywords, '')), 'hex'), "
        "model_label IS NOT DISTINCT FROM %s, "
        "coalesce(date_part('epoch', expires_at), 'infinity'), standing IS NOT NULL AND confirmed "
        "FROM memories WHERE superseded_by IS NULL AND NOT contested "
        "AND profile_id IS NOT DISTINCT FROM %s ORDER BY standing, importance DESC, id DESC",
        *(model, profile_id),
    ).all()
    changed = tx.driver().execute(
        "SELECT id, terms, CASE WHEN model_label = %s THEN vector END "
        "FROM memories WHERE id = ANY(%s::uuid[])",
        (model, [row[0] for row in current if row[:3] not in known]),
        binary=True,  # many times faster to parse than text
    )
    read = {memory_id: _Indexed(terms, vector) for memory_id, terms, vector in changed}
    current = [row for row in current if row[0] in read or row[:3] in known]  # unless just deleted
    return VectorCache(
        version,
        {row[:3]: read.get(row[0]) or known[row[:3]] for row in current},
        np.array([row[3] for row in current]),
        [row[0] for row in current if row[4]],
    )
