"""Chooses the memories that the agent is given."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import timedelta
from typing import NamedTuple
from uuid import UUID

from sqlalchemy import ARRAY, Uuid, any_, bindparam
from sqlmodel import col, select

from lifeloom.core import clock
from lifeloom.core.app import Tx
from lifeloom.services.memory.models import Evidence, Memory
from lifeloom.services.memory.relevance import LOOSE_CLOSENESS, matches
from lifeloom.services.memory.vector_cache import cache_of
from lifeloom.services.memory.views import is_current

# Standing memories have a budget of their own, so that relevant ones never crowd them out.
RELEVANT, RELEVANT_CHARACTERS = 30, 4000
STANDING, STANDING_CHARACTERS = 100, 8000
OVERVIEW, OVERVIEW_CHARACTERS = 60, 8000
MARGIN = 2.5  # what scores this far below the best is beside the question
USED = 5  # only the first few clear matches count as used
USE_PRECISION = timedelta(hours=1)
WEIGHT_BONUS = 0.2  # enough to order equals; a faded memory that answers still comes first

_SOURCE = (
    select(Evidence.event_id)
    .where(Evidence.memory_id == Memory.id)
    .order_by(col(Evidence.confirmed).desc(), col(Evidence.stated_at).desc())
    .limit(1)
)
_CITED = select(Memory, _SOURCE.scalar_subquery())
_BY_IDS = _CITED.where(col(Memory.id) == any_(bindparam("ids", type_=ARRAY(Uuid))))


class Cited(NamedTuple):
    memory: Memory
    event_id: UUID  # its best source


@dataclass(frozen=True)
class Recalled:
    standing: Sequence[Cited] = ()
    relevant: Sequence[Cited] = ()


def recall(tx: Tx, question: str) -> Recalled:
    cache = cache_of(tx)
    found = matches(tx, cache, question, RELEVANT + 5, LOOSE_CLOSENESS)
    found = [each for each in found if each.is_clear or each.score >= found[0].score - MARGIN]
    if not (wanted := [*cache.standing[:STANDING], *(match.memory_id for match in found)]):
        return Recalled()
    rows = {row[0].id: Cited(*row) for row in tx.exec(_BY_IDS, params={"ids": wanted})}
    standing = _within(
        (rows[each] for each in cache.standing[:STANDING] if each in rows), STANDING_CHARACTERS
    )
    others = rows.keys() - {each.memory.id for each in standing}
    found = sorted(
        (match for match in found if match.memory_id in others),
        key=lambda match: -match.score - WEIGHT_BONUS * _strength(rows[match.memory_id].memory),
    )[:RELEVANT]
    _note_use(tx, [rows[match.memory_id].memory for match in found[:USED] if match.is_clear])
    return Recalled(standing, _within((rows[m.memory_id] for m in found), RELEVANT_CHARACTERS))


def about(tx: Tx, profile_id: UUID, question: str) -> list[Cited]:
    """What bears on the question, then what matters most, of someone else's life."""
    found = [each.memory_id for each in matches(tx, cache_of(tx, profile_id), question, RELEVANT)]
    rows = [Cited(*row) for row in tx.exec(_BY_IDS, params={"ids": found})]
    rows.sort(key=lambda each: found.index(each.memory.id))
    chief = overview(tx, profile_id)
    standing = [each for each in chief if each.memory.standing]
    real = {c.memory.id: c for c in (*standing, *rows, *chief) if c.memory.kind != "story"}
    return _within(real.values(), RELEVANT_CHARACTERS)


def overview(tx: Tx, profile_id: UUID | None = None) -> list[Cited]:
    """The memories that matter most. Listing them is no use of any."""
    is_own = Memory.profile_id == profile_id, col(Memory.kind).is_distinct_from("story")
    order = col(Memory.standing), col(Memory.importance).desc(), col(Memory.used_at).desc()
    rows = tx.exec(
        _CITED.where(is_current(), col(Memory.merged_into).is_(None), *is_own)
        .order_by(*order)
        .limit(OVERVIEW)
    )
    return _within((Cited(*row) for row in rows), OVERVIEW_CHARACTERS)


def _strength(memory: Memory) -> float:
    return memory.weight * (memory.importance + memory.confidence) / 2


def _within(items: Iterable[Cited], characters: int) -> list[Cited]:
    kept = []
    for item in items:
        if len(item.memory.content) <= characters:
            characters -= len(item.memory.content)
            kept.append(item)
    return kept


def _note_use(tx: Tx, memories: Sequence[Memory]) -> None:
    """A reply never waits for a row that is being changed."""
    now = clock.now()
    if stale := [memory.id for memory in memories if now - memory.used_at > USE_PRECISION]:
        tx.sql(
            "UPDATE memories SET used_at = %s WHERE id IN "
            "(SELECT id FROM memories WHERE id = ANY(%s) FOR NO KEY UPDATE SKIP LOCKED)",
            *(now, stale),
        )
