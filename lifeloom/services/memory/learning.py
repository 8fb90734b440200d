"""The way in for facts: checks each against its source, then stores it or adds to its evidence."""

import re
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from datetime import date, datetime, time, timedelta
from uuid import UUID

from pgvector import HalfVector
from sqlmodel import col, select, update

from lifeloom.core import clock, outbox
from lifeloom.core.accounts.users import zone_of
from lifeloom.core.app import Tx
from lifeloom.core.jobs import Job
from lifeloom.services.events.models import Event
from lifeloom.services.memory import entities, fact_hashes, indexing, wording
from lifeloom.services.memory.candidates import MAX_CHARACTERS, UNFILED, Candidate, Filing, Named
from lifeloom.services.memory.models import Evidence, Memory, fresh
from lifeloom.services.review import queue
from lifeloom.services.search import vectors
from lifeloom.services.search.embedding import model_label
from lifeloom.services.search.vectors import Vectors

TOPIC = "memories"
UNSURE = "memory"  # the kind of review item
UNSURE_BELOW = 0.5
UNCONFIRMED_CONFIDENCE = 0.6
SHORT_TERM = timedelta(hours=48)
MAX_FACTS_AN_EVENT = 50
# Of the way from unrelated to identical. It only finds the pairs; `wording.may_agree` decides.
PARAPHRASE_SIMILARITY = 0.4

_ASKS_FOR_STORY = re.compile(
    r"\b(?:(?:tell|write|make up|invent|continue|(?:would|'d) like|wants?)\b[^.!?\n]{0,40}?"
    r"\b(?:stor(?:y|ies)|(?:fairy ?)?tales?)|bedtime story|in (?:the|this|tonight's) story"
    r"|once upon a time)\b|(?:[讲編编写]|来一?个|想听)[^。！？\n]{0,60}?(?:故事|童话)|故事里",
    re.I,
)


@dataclass(frozen=True)
class Learnt:
    memory_id: UUID
    is_new: bool


def learn(
    tx: Tx,
    event: Event,
    candidates: Sequence[Candidate],
    *,
    on_request: bool = False,
    filing: Filing = UNFILED,
) -> list[Learnt]:
    """Store the candidates whose quote occurs in the event's text. Calls no language model.

    What the user once deleted is refused, unless they now ask for it (`on_request`).
    """
    if event.kind == "chat":
        candidates = _without_fiction(tx, event, candidates, on_request=on_request)
    quoted = [
        fact.model_copy(update={"quote": quote[:MAX_CHARACTERS]})
        for fact in candidates[:MAX_FACTS_AN_EVENT]
        if (quote := wording.find_quote(event.text, fact.quote))
    ]
    found = indexing.vectors_if_ready(tx, [fact.content for fact in quoted])
    learnt = []
    for fact, vector in zip(quoted, found, strict=True):
        tx.lock_events()
        own, origin = fact_hashes.keys_of(tx, fact, filing), fact_hashes.origin_of(tx, event)
        labels = [own.wording, own.claim, origin, fact_hashes.quote_label(tx, origin, fact.quote)]
        if on_request:
            fact_hashes.lift(tx, labels)
        elif fact_hashes.any_buried(tx, labels):
            continue
        learnt.append(_store(tx, event, fact, own, vector, filing))
    return learnt


def add_memory(tx: Tx, memory: Memory, vector: Vectors | None) -> None:
    """Its evidence must follow in the same transaction."""
    tx.sql(
        "INSERT INTO memory_versions VALUES (%s, gen_random_uuid()) ON CONFLICT DO NOTHING",
        tx.user_id,
    )
    tx.add(memory)
    indexing.index(tx, memory, vector)
    tx.announce(TOPIC)


def reword(tx: Tx, memory: Memory, content: str, vector: Vectors | None) -> None:
    memory.content, memory.wording = content, fact_hashes.filed_wording(tx, memory, content)
    indexing.index(tx, memory, vector)
    tx.announce(TOPIC)


def add_evidence(
    tx: Tx, memory_id: UUID, event: Event, quote: str, confidence: float, stated_at: datetime
) -> bool:
    """False if the memory rests on this event already."""
    row = Evidence(
        user_id=tx.user_id,
        memory_id=memory_id,
        event_id=event.id,
        origin=fact_hashes.origin_of(tx, event),
        quote=quote,
        stated_at=stated_at,
        confidence=confidence if event.own_words else min(confidence, UNCONFIRMED_CONFIDENCE),
        confirmed=event.own_words,
    )
    tx.flush()
    tx.announce(TOPIC)
    return tx.insert_new(row)


def reconsider(tx: Tx, memory_id: UUID) -> None:
    """A value whose successor was deleted stays retired until this. A newer one still wins."""
    tx.flush()
    tx.sql("UPDATE memories SET superseded_by = NULL, slot = slot WHERE id = %s", memory_id)


def _store(
    tx: Tx,
    event: Event,
    fact: Candidate,
    own: fact_hashes.Keys,
    vector: Vectors | None,
    filing: Filing,
) -> Learnt:
    # The same words on another day are another milestone: a child loses more than one tooth.
    is_dated = filing.kind == "milestone" or (filing.profile_id and not filing.kind)
    known = _repeated(tx, own, fact.date if is_dated else None)
    # Closeness must never fold one thing to avoid into another.
    known = known or _paraphrased(tx, fact, own, None if filing.profile_id else vector)
    memory = known or Memory(
        **fact.model_dump(include={"content", "category", "standing", "importance"}),
        **asdict(own),
        **asdict(filing),
        user_id=tx.user_id,
        concerns=fact.date,
        expires_at=_expiry(tx, fact),
        used_at=clock.now(),
        stated_at=event.occurred_at,
    )
    if not known:
        add_memory(tx, memory, vector)
    elif filing != UNFILED:
        memory.kind, memory.emotion = filing.kind or memory.kind, filing.emotion or memory.emotion
        memory.keywords = list(dict.fromkeys([*(memory.keywords or []), *(filing.keywords or [])]))
        memory.concerns = fact.date or memory.concerns
        indexing.index(tx, memory, vector if memory.content == fact.content else None)
    is_restated = event.occurred_at > memory.stated_at and (event.own_words or not memory.confirmed)
    if add_evidence(tx, memory.id, event, fact.quote, fact.confidence, event.occurred_at) and known:
        if is_restated and memory.superseded_by:
            reconsider(tx, memory.id)
        _refresh(tx, fresh(tx, memory.id), fact, own, event)
    if filing.profile_id is None:
        for named in entities.attested(fact, event.text):
            entities.link(tx, memory.id, named)
        _join_subject(tx, memory.id, fact, own)
    if fact.confidence >= UNSURE_BELOW:
        if known and event.own_words:
            queue.withdraw(tx, memory.id, UNSURE)
    elif not known and fresh(tx, memory.id).state == "current":
        queue.ask(tx, UNSURE, memory.id)
    return Learnt(memory.id, not known)


def _expiry(tx: Tx, fact: Candidate) -> datetime | None:
    if fact.standing or not fact.short_term:
        return None
    over = datetime.combine(fact.date, time.max, zone_of(tx)) if fact.date else clock.now()
    return max(over, clock.now()) + SHORT_TERM


def _repeated(tx: Tx, own: fact_hashes.Keys, day: date | None) -> Memory | None:
    same = (col(Memory.wording) == own.wording) & (col(Memory.subject_label) == own.subject_label)
    if own.claim is not None:
        same |= col(Memory.claim) == own.claim
    found = tx.exec(select(Memory).where(same).order_by(col(Memory.id))).all()
    return next((each for each in found if day is None or each.concerns in (None, day)), None)


def _paraphrased(
    tx: Tx, fact: Candidate, own: fact_hashes.Keys, vector: Vectors | None
) -> Memory | None:
    if vector is None:
        return None
    unrelated, _ = vectors.unrelated_similarity(tx.app, tx.user_id, vector)
    closest = tx.sql(
        "SELECT id, -(vector <#> %s) FROM memories WHERE model_label = %s "
        "AND subject_label = %s AND vector_dims(vector) = %s ORDER BY 2 DESC LIMIT 5",
        *(HalfVector(vector), model_label(tx), own.subject_label, len(vector)),
    )
    least = unrelated + PARAPHRASE_SIMILARITY * (1 - unrelated)
    close = [memory_id for memory_id, similarity in closest if similarity >= least]
    found = {m.id: m for m in tx.exec(select(Memory).where(col(Memory.id).in_(close)))}
    for memory in (found[memory_id] for memory_id in close):
        values = {own.value_label, memory.value_label}
        # With two attributes named, one value proves nothing: born in Leeds, lives in Leeds.
        share_value = None not in values and None in (own.claim, memory.claim)
        if (
            len(values - {None}) <= 1
            and memory.concerns == fact.date
            and wording.may_agree(memory.content, fact.content, share_value=share_value)
        ):
            return memory
    return None


def _refresh(tx: Tx, memory: Memory, fact: Candidate, own: fact_hashes.Keys, event: Event) -> None:
    """Hearing a fact again counts as use. Outside text changes nothing else about the user's."""
    memory.used_at = clock.now()
    if memory.confirmed and not event.own_words:
        return
    expiry = _expiry(tx, fact)
    memory.expires_at = memory.expires_at and expiry and max(memory.expires_at, expiry)
    memory.importance = max(memory.importance, fact.importance)
    memory.standing = fact.standing or (memory.standing if memory.confirmed else None)
    memory.claim, memory.slot = memory.claim or own.claim, memory.slot or own.slot


def _join_subject(tx: Tx, memory_id: UUID, fact: Candidate, own: fact_hashes.Keys) -> None:
    """A subject that is a known entity has one slot, under whichever of its names.

    Someone who came later to a name that another has gets slots of their own.
    """
    if namesake := entities.namesake_in(tx, memory_id, fact.subject):
        if own.slot is not None:
            slot = fact_hashes.slot_of(tx, fact, f"{fact.subject} {namesake.hex}")
            tx.exec(update(Memory).where(col(Memory.id) == memory_id).values(slot=slot))
    elif found := entities.known_as(tx, fact.subject):
        entity, names = found
        entities.link(tx, memory_id, Named(name=fact.subject, type=entity.kind))
        if own.slot is not None:
            # A name that others share, such as "sister", may hold their values.
            slots = {
                fact_hashes.slot_of(tx, fact, name) for name in names if entities.known_as(tx, name)
            }
            rivals = col(Memory.slot).in_(slots - {own.slot})
            tx.exec(update(Memory).where(rivals).values(slot=own.slot))


def _without_fiction(
    tx: Tx, event: Event, candidates: Sequence[Candidate], *, on_request: bool
) -> Sequence[Candidate]:
    """The candidates stated before the message asks for a story. The rest is plot, and not true."""
    if not (asking := _ASKS_FOR_STORY.search(event.text)):
        return candidates
    event.quiet = True
    tx.sql("DELETE FROM unreasoned WHERE event_id = %s", event.id)
    before = event.text[: asking.start()]
    return [each for each in candidates if on_request or wording.find_quote(before, each.quote)]


def _recheck(tx: Tx, event_ids: set[UUID]) -> None:
    """Drops the evidence that a changed event no longer holds. A trigger queues the task."""
    query = select(Evidence, Event).where(
        Evidence.event_id == Event.id, col(Event.id).in_(event_ids)
    )
    for evidence, event in tx.exec(query).all():
        if quote := wording.find_quote(event.text, evidence.quote):
            evidence.quote, evidence.stated_at = quote, event.occurred_at
        else:
            tx.delete(evidence)
    tx.announce(TOPIC)


RECHECK = Job("recheck", outbox.claiming(_recheck, locks_events=True), batch=100)
