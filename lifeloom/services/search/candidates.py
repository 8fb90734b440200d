"""The candidates for ranking: promising passages, with their neighbours in their threads."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from lifeloom.core.app import Tx
from lifeloom.services.search.nearest import Meaning
from lifeloom.services.search.passages import array
from lifeloom.services.search.postings import Mask, Numbers, Scores

REACH = 2  # neighbours on each side

_NEIGHBOURS = """ARRAY(
    SELECT number FROM passages n WHERE n.thread_label = p.thread_label
    AND (n.occurred_at, n.event_id, n.number) {side} (p.occurred_at, p.event_id, p.number)
    ORDER BY n.occurred_at {order}, n.event_id {order}, n.number {order} LIMIT {reach}
)"""
_BEFORE = _NEIGHBOURS.format(side="<", order="DESC", reach=REACH)
_AFTER = _NEIGHBOURS.format(side=">", order="ASC", reach=REACH)
_ROW = np.dtype(
    [
        ("number", ">i4"),
        ("thread", ">i8"),
        ("length", ">i4"),
        ("traits", ">i2"),
        ("time", ">i8"),
        ("similarity", ">f8"),
        ("gist_similarity", ">f8"),
    ]
)


@dataclass(frozen=True)
class Pool:
    """Each array has one place for every candidate."""

    numbers: Numbers
    threads: NDArray[np.int64]
    lengths: NDArray[np.int32]
    traits: NDArray[np.int16]
    times: NDArray[np.int64]
    similarity: Scores  # NaN without a vector of the current model
    gist_similarity: Scores
    before: Numbers  # the place of the previous passage in the thread, or -1
    after: Numbers
    opens: Mask  # one of the first two in its thread


def gather(tx: Tx, seeds: Iterable[int], meaning: Meaning | None, scope: Mask) -> Pool:
    windows = tx.sql(
        f"SELECT {_BEFORE}, number, {_AFTER} FROM passages p WHERE number = ANY(%s::integer[])",
        array(seeds),
    )
    wanted, opening, links = set(), set(), set[tuple[int, int]]()
    for earlier, seed, later in windows:
        chain = [*reversed(earlier), seed, *later]
        wanted.update(chain)
        links.update(pairwise(chain))
        if len(earlier) < REACH:
            opening.update(chain[:2])
    rows = _describe(tx, [n for n in wanted if n < len(scope) and scope[n]], meaning)
    numbers = rows["number"].astype(np.intp)
    places = {number: place for place, number in enumerate(numbers.tolist())}
    before, after = np.full((2, len(numbers)), -1)
    for first, second in links:
        if first in places and second in places:
            before[places[second]], after[places[first]] = places[first], places[second]
    return Pool(
        numbers,
        rows["thread"].astype(np.int64),
        rows["length"].astype(np.int32),
        rows["traits"].astype(np.int16),
        rows["time"].astype(np.int64),
        rows["similarity"].astype(float),
        rows["gist_similarity"].astype(float),
        before,
        after,
        np.isin(numbers, list(opening)),
    )


def _describe(tx: Tx, numbers: list[int], meaning: Meaning | None) -> NDArray[np.void]:
    """Packed into one value, because the driver's cost for each row would exceed the query's."""
    queries = (meaning.vector, meaning.gist) if meaning else (None, None)
    model = (meaning.model_label, meaning.width) if meaning else (0, 0)
    packed = tx.sql(
        """
        SELECT string_agg(
            int4send(number) || int8send(thread_label)
            || int4send(length) || int2send(traits) || timestamptz_send(occurred_at)
            || coalesce((
                SELECT float8send(-(vector <#> %s::halfvec))
                    || float8send(-(vector <#> %s::halfvec))
                FROM passage_vectors v
                WHERE v.number = p.number AND model_label = %s AND width = %s AND length > 0
            ), float8send('NaN') || float8send('NaN')), '')
        FROM passages p WHERE number = ANY(%s::integer[])
        """,
        *queries,
        *model,
        array(numbers),
    ).scalar_one()
    return np.frombuffer(packed or b"", _ROW)
