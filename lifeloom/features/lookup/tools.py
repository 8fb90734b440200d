"""Tools that read the user's stored events."""

import re
import time
from collections.abc import Iterable
from itertools import chain, zip_longest
from typing import Any
from uuid import UUID

from pydantic import Field
from sqlmodel import col, select

from lifeloom.core import clock
from lifeloom.core.accounts.users import zone_of
from lifeloom.core.app import Tx
from lifeloom.core.paging import Paging
from lifeloom.services.events.models import Event
from lifeloom.services.gateway.tool import (
    EVERY_DOOR,
    PART_CHARACTERS,
    Arguments,
    Level,
    OneQuery,
    Origin,
    Result,
    Source,
    Tool,
)
from lifeloom.services.intake import views
from lifeloom.services.llm.prompts import fence
from lifeloom.services.memory import profiles
from lifeloom.services.pictures.models import Screenshot
from lifeloom.services.search.query import Hit, Query, search

HITS = 8
PREFETCHED_HITS = 5
EXCERPT_CHARACTERS = 1200
ATTACHED_PAGES = 3
READ_WAIT_SECONDS = 60

_NOT_NEWS = ("chat", profiles.STORY_KIND, profiles.NOTE_KIND)


class Queries(Arguments):
    queries: list[str] = Field(min_length=1, max_length=8)


class Recent(Arguments):
    limit: int = Field(default=10, ge=1, description="at most 30")


class OneEvent(Arguments):
    id: UUID = Field(description="the id shown beside a result")
    offset: int = Field(default=0, ge=0, description="to read on in a long text")


class Question(Arguments):
    question: str
    earlier: tuple[UUID, ...] = ()


class Attachment(Arguments):
    upload_id: UUID


def _entry(tx: Tx, item: Hit | Event, text: str) -> tuple[Source, str]:
    event_id, snippet = (
        (item.event_id, item.snippet) if isinstance(item, Hit) else (item.id, item.text[:200])
    )
    source = Source(event_id, " ".join(": ".join(filter(None, [item.title, snippet])).split()))
    body = "\n".join(
        filter(None, [item.title, item.author and f"From: {item.author}", item.summary, text])
    )
    local = item.occurred_at.astimezone(zone_of(tx))
    heading = f"{source.mark} {item.kind}, {local:%a %Y-%m-%d %H:%M}, id {event_id}"
    # Even the user's own earlier words are data here: only the current message instructs.
    return source, f"{heading}\n{fence(body)}"


def _listing(tx: Tx, items: Iterable[Hit | Event], characters: int = EXCERPT_CHARACTERS) -> Result:
    entries: dict[UUID, tuple[Source, str]] = {}
    for item in items:
        entry = _entry(
            tx, item, (item.passage if isinstance(item, Hit) else item.text)[:characters]
        )
        entries.setdefault(entry[0].event_id, entry)
    text = "\n\n".join(text for _, text in entries.values())
    return Result(text or "Nothing found.", [source for source, _ in entries.values()])


def _hits(tx: Tx, query: str, limit: int, *, thorough: bool = True) -> list[Hit]:
    return list(search(tx, Query(query[:1000], thorough=thorough), Paging(limit=limit)).items)


def _search_knowledge(tx: Tx, arguments: OneQuery, origin: Origin) -> Result:
    return _listing(tx, _hits(tx, arguments.query, HITS))


def _search_multi(tx: Tx, arguments: Queries, origin: Origin) -> Result:
    each = max(2 * HITS // len(arguments.queries), 3)
    ranks = zip_longest(*(_hits(tx, query, each) for query in arguments.queries))
    return _listing(tx, filter(None, chain.from_iterable(ranks)))


def _get_recent(tx: Tx, arguments: Recent, origin: Origin) -> Result:
    query = select(Event).where(col(Event.kind).not_in(_NOT_NEWS), Event.occurred_at <= clock.now())
    query = query.order_by(col(Event.occurred_at).desc())
    return _listing(tx, tx.exec(query.limit(min(arguments.limit, 30))).all(), characters=400)


def _read_event(tx: Tx, arguments: OneEvent, origin: Origin) -> Result:
    event = tx.need(Event, arguments.id)
    end = arguments.offset + PART_CHARACTERS
    source, text = _entry(tx, event, event.text[arguments.offset : end])
    return Result(
        text + (f"\nThere is more: read on at offset {end}." if end < len(event.text) else ""),
        [source],
    )


def _prefetch(tx: Tx, arguments: Question, origin: Origin) -> Result:
    hits = (
        _hits(tx, arguments.question, PREFETCHED_HITS, thorough=False) if arguments.question else []
    )
    earlier = select(Event).where(col(Event.id).in_(arguments.earlier[:3]))
    return _listing(tx, [*hits, *(tx.exec(earlier).all() if arguments.earlier else [])])


def _read_attachment(tx: Tx, arguments: Attachment, origin: Origin) -> Result:
    deadline = time.monotonic() + READ_WAIT_SECONDS
    with tx.app.transaction(tx.user_id) as at_once:
        views.watch_upload(at_once, arguments.upload_id)
    while not (upload := views.view_upload(tx, arguments.upload_id)).event_ids:
        if upload.status != "pending" or time.monotonic() > deadline:
            return Result(
                f"The file could not be read: {upload.error or 'it is still in the queue.'}"
            )
        time.sleep(0.1)
        tx.expire_all()
    result = _read_event(tx, OneEvent(id=upload.event_ids[0]), origin)
    screenshot = tx.get(Screenshot, upload.id)
    return Result(
        result.text, result.sources, screenshot.read_pages(tx, ATTACHED_PAGES) if screenshot else ()
    )


TOOLS: list[Tool[Any]] = [
    Tool(
        "search_knowledge",
        "Search the user's screenshots, messages and documents, by words or meaning.",
        OneQuery,
        _search_knowledge,
        Level.READ,
        "light",
        EVERY_DOOR,
    ),
    Tool(
        "search_multi",
        "Run several searches of the user's data at once, for a question with several parts.",
        Queries,
        _search_multi,
        Level.READ,
        "standard",
        EVERY_DOOR,
    ),
    Tool(
        "get_recent",
        "List the user's latest screenshots and other items.",
        Recent,
        _get_recent,
        Level.READ,
        "light",
        EVERY_DOOR,
        cue=re.compile(
            r"\b(recent|latest|newest|last)\b.{0,20}\b(screenshots?|uploads?|items?|photos?|files?)\b"
            r"|\b(sav|upload|captur|screenshott?)\w*\b.{0,20}\b(recently|lately|today|yesterday)\b"
            r"|(最近|最新|今天|昨天|刚才).{0,10}(截图|截了|截屏|上传|保存|存了|照片)",
            re.I,
        ),
    ),
    Tool(
        "read_event",
        "Read one item in full.",
        OneEvent,
        _read_event,
        Level.READ,
        "standard",
        EVERY_DOOR,
    ),
    Tool(
        "prefetch",
        "Matches for a question, before the model is asked.",
        Question,
        _prefetch,
        Level.READ,
        None,
    ),
    Tool(
        "read_attachment",
        "A file attached to a message.",
        Attachment,
        _read_attachment,
        Level.READ,
        None,
    ),
]
