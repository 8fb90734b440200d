"""Tools that read the user's stored events."""

import re
import time
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain, zip_longest
from typing import Annotated
from uuid import UUID

from pydantic import Field
from sqlmodel import col, select

from lifeloom.core import clock
from lifeloom.core.accounts.users import zone_of
from lifeloom.core.app import Tx
from lifeloom.core.paging import Paging
from lifeloom.services.events.models import Event
from lifeloom.services.gateway.tool import CHAT_ONLY, PART_CHARACTERS, Result, Source, ToolList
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
_RECENT_CUE = re.compile(
    r"\b(recent|latest|newest|last)\b.{0,20}\b(screenshots?|uploads?|items?|photos?|files?)\b"
    r"|\b(sav|upload|captur|screenshott?)\w*\b.{0,20}\b(recently|lately|today|yesterday)\b"
    r"|(最近|最新|今天|昨天|刚才).{0,10}(截图|截了|截屏|上传|保存|存了|照片)",
    re.I,
)

Words = Annotated[str, Field(min_length=1, max_length=1000)]
Queries = Annotated[list[str], Field(min_length=1, max_length=8)]
EventId = Annotated[UUID, Field(description="the id shown beside a result")]
Offset = Annotated[int, Field(ge=0, description="to read on in a long text")]

TOOLS = ToolList()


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
        text = item.passage if isinstance(item, Hit) else item.text
        entry = _entry(tx, item, text[:characters])
        entries.setdefault(entry[0].event_id, entry)
    text = "\n\n".join(text for _, text in entries.values())
    return Result(text or "Nothing found.", [source for source, _ in entries.values()])


def _hits(tx: Tx, query: str, limit: int, *, thorough: bool = True) -> list[Hit]:
    return list(search(tx, Query(query[:1000], thorough=thorough), Paging(limit=limit)).items)


@TOOLS.read("light")
def search_knowledge(tx: Tx, query: Words) -> Result:
    """Search the user's screenshots, messages and documents, by words or meaning."""
    return _listing(tx, _hits(tx, query, HITS))


@TOOLS.read("standard")
def search_multi(tx: Tx, queries: Queries) -> Result:
    """Run several searches of the user's data at once, for a question with several parts."""
    each = max(2 * HITS // len(queries), 3)
    ranks = zip_longest(*(_hits(tx, query, each) for query in queries))
    return _listing(tx, filter(None, chain.from_iterable(ranks)))


@TOOLS.read("light", cue=_RECENT_CUE)
def get_recent(tx: Tx, limit: Annotated[int, Field(ge=1, description="at most 30")] = 10) -> Result:
    """List the user's latest screenshots and other items."""
    query = select(Event).where(col(Event.kind).not_in(_NOT_NEWS), Event.occurred_at <= clock.now())
    query = query.order_by(col(Event.occurred_at).desc())
    return _listing(tx, tx.exec(query.limit(min(limit, 30))).all(), characters=400)


@TOOLS.read("standard")
def read_event(tx: Tx, id: EventId, offset: Offset = 0) -> Result:
    """Read one item in full."""
    event = tx.need(Event, id)
    end = offset + PART_CHARACTERS
    source, text = _entry(tx, event, event.text[offset:end])
    return Result(
        text + (f"\nThere is more: read on at offset {end}." if end < len(event.text) else ""),
        [source],
    )


@TOOLS.read(None, doors=CHAT_ONLY)
def prefetch(tx: Tx, question: str, earlier: tuple[UUID, ...] = ()) -> Result:
    """Matches for a question, before the model is asked."""
    hits = _hits(tx, question, PREFETCHED_HITS, thorough=False) if question else []
    cited = select(Event).where(col(Event.id).in_(earlier[:3]))
    return _listing(tx, [*hits, *(tx.exec(cited).all() if earlier else [])])


@TOOLS.read(None, doors=CHAT_ONLY)
def read_attachment(tx: Tx, upload_id: UUID) -> Result:
    """A file attached to a message."""
    deadline = time.monotonic() + READ_WAIT_SECONDS
    with tx.app.transaction(tx.user_id) as at_once:
        views.watch_upload(at_once, upload_id)
    while not (upload := views.view_upload(tx, upload_id)).event_ids:
        if upload.status != "pending" or time.monotonic() > deadline:
            return Result(
                f"The file could not be read: {upload.error or 'it is still in the queue.'}"
            )
        time.sleep(0.1)
        tx.expire_all()
    result = read_event(tx, upload.event_ids[0])
    screenshot = tx.get(Screenshot, upload.id)
    return replace(result, images=screenshot.read_pages(tx, ATTACHED_PAGES) if screenshot else ())
