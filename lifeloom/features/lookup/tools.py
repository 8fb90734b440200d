"""Tools that search, list and read the user's stored events."""

import re
import time
from dataclasses import replace
from typing import Annotated
from uuid import UUID

from pydantic import Field
from sqlmodel import col

from lifeloom.core import clock
from lifeloom.core.app import Tx
from lifeloom.core.clock import DayOrMoment
from lifeloom.core.paging import Paging, slice_of
from lifeloom.core.rows import by_id
from lifeloom.features.lookup import arithmetic, matches, reading, threads
from lifeloom.features.lookup.differences import differences
from lifeloom.features.lookup.entries import excerpt, heading, joined, source_of
from lifeloom.services.events.models import Event
from lifeloom.services.gateway.tool import (
    CHAT_ONLY,
    PART_CHARACTERS,
    Arguments,
    Result,
    ToolList,
    go_on,
)
from lifeloom.services.intake import views
from lifeloom.services.llm.prompts import fence
from lifeloom.services.memory import profiles
from lifeloom.services.pictures.models import Screenshot
from lifeloom.services.search.filters import Query
from lifeloom.services.search.listing import Grouping, Listing
from lifeloom.services.search.snippets import snippet

EXCERPT_BYTES, SEARCH_BYTES = 600, 4000
PREFETCHED_BYTES = 450
LISTED, LISTED_CHARACTERS, GROUPS = 30, 110, 100
REFERRED = 3  # of the last answer's sources, shown again
ATTACHED_PAGES = 3
READ_WAIT_SECONDS = 60

_NOT_NEWS = ("chat", profiles.STORY_KIND, profiles.NOTE_KIND)
_RECENT_CUE = re.compile(
    r"\b(recent|latest|newest|last)\b.{0,20}\b(screenshots?|uploads?|items?|photos?|files?)\b"
    r"|\b(sav|upload|captur|screenshott?)\w*\b.{0,20}\b(recently|lately|today|yesterday)\b"
    r"|(最近|最新|今天|昨天|刚才).{0,10}(截图|截了|截屏|上传|保存|存了|照片)",
    re.I,
)

# How a message asks, which says nothing of its subject.
_ASKING = re.compile(
    r"\A\W*(?:(?:please|can you|could you) )?(?:list|show|tell|give|find|remind)(?: me| all)*\b"
    r"|\bhow (?:many(?: times)?|much|often)\b|\A(?:请|帮我)?(?:列出|告诉我|[查找]一?下)",
    re.I,
)

Words = Annotated[str, Field(min_length=1, max_length=1000)]
Name = Annotated[str, Field(max_length=1000)]
Offset = Annotated[int, Field(ge=0, le=10**8)]

TOOLS = ToolList()


class Search(Arguments):
    query: Words
    kind: Name = ""
    author: Name = ""
    start: DayOrMoment | None = None
    end: DayOrMoment | None = None

    def asked(self, tx: Tx) -> Query:
        kinds = (self.kind.lower(),) if self.kind else ()
        return Query(self.query, kinds, author=self.author).during(tx, self.start, self.end)


class Selection(Search):
    query: Name = ""
    person: Name = Field(default="", description="author or recipient")
    thread: UUID | None = None
    group_by: Grouping | None = None
    cursor: Name = ""


def _found(tx: Tx, *queries: Query) -> Result:
    best = matches.best(tx, [replace(query, thorough=True) for query in queries])
    words, room = " ".join(query.text for query in queries), SEARCH_BYTES * min(len(queries), 2)
    return joined(matches.shown(tx, best, words, EXCERPT_BYTES, room))


def _kinds(tx: Tx) -> str:
    return ", ".join(group.name for group in Listing(tx, Query()).groups("kind"))


@TOOLS.read("light")
def search_knowledge(tx: Tx, search: Search) -> Result:
    """Search all that the user has stored, by words or meaning."""
    result = _found(tx, search.asked(tx))
    if search.kind and not result.sources:
        return Result(f"Nothing found. The kinds are: {_kinds(tx)}.")
    return result


@TOOLS.read("standard")
def search_multi(
    tx: Tx, queries: Annotated[list[str], Field(min_length=1, max_length=8)]
) -> Result:
    """Run several searches at once, for a question with several parts."""
    return _found(tx, *map(Query, queries))


@TOOLS.read("light")
def list_items(tx: Tx, chosen: Selection) -> Result:
    """Count and list ALL items with every word of `query` (or: a OR b), newest first."""
    thread = str(chosen.thread) if chosen.thread else None
    query = replace(chosen.asked(tx), person=chosen.person, thread=thread)
    listing = Listing(tx, query, *([] if chosen.kind else [Event.kind != "chat"]))
    count = listing.count()
    opening = "1 item matches." if count == 1 else f"{count} items match."
    if not count:
        return Result(opening + (f"\nThe kinds are: {_kinds(tx)}." if chosen.kind else ""))
    if chosen.group_by:
        groups = slice_of(listing.groups(chosen.group_by), Paging(chosen.cursor, GROUPS))
        lines = [f"{' '.join(each.name.split()) or '-'}: {each.count}" for each in groups.items]
        sources, rest = [], go_on(groups)
    else:
        page = listing.page(Paging(chosen.cursor, LISTED))
        lines = [_line(tx, event, chosen.query) for event in page.items]
        sources, rest = [source_of(event) for event in page.items], go_on(page)
    return Result(f"{opening}\n{fence('\n'.join(lines))}{rest}", sources)


def _line(tx: Tx, event: Event, words: str) -> str:
    start = snippet(event.text[:5000] or event.summary, words, LISTED_CHARACTERS)
    parts = [heading(tx, event), (event.author or "")[:80], event.title[:120], start]
    return " ".join(" | ".join(filter(None, parts)).split())


@TOOLS.read("light", cue=_RECENT_CUE)
def get_recent(tx: Tx, limit: Annotated[int, Field(ge=1, description="at most 30")] = 10) -> Result:
    """List the user's latest screenshots and other items."""
    listing = Listing(tx, Query(end=clock.now()), col(Event.kind).not_in(_NOT_NEWS))
    events = listing.page(Paging(limit=min(limit, LISTED))).items
    return joined(excerpt(tx, event, "", PREFETCHED_BYTES) for event in events)


@TOOLS.read("light")
def read_event(tx: Tx, id: UUID, find: Name = "", offset: Offset = 0) -> Result:
    """Read an item in full, or its passages with the words of `find`."""
    event = tx.need(Event, id)
    is_searched = find and len(event.text) > PART_CHARACTERS // 4
    return reading.places(tx, event, find) if is_searched else reading.part(tx, event, offset)


@TOOLS.read("standard", topic=r"\b(?:say|said|agree|thread|end up|decide|discuss)|[说聊谈讲]|商量")
def read_thread(tx: Tx, id: UUID, start: Annotated[Offset, Field(ge=1)] | None = None) -> Result:
    """Read the whole thread of a mail or message."""
    return threads.read(tx, tx.need(Event, id), start)


@TOOLS.read(
    "standard", topic=r"what.*chang|differ|compar|versus|\bvs\b|变化|区别|不同|[对比]比|比较|改了"
)
def compare_items(tx: Tx, old: UUID, new: UUID, offset: Offset = 0) -> Result:
    """Every difference between two documents."""
    events = tx.need(Event, old), tx.need(Event, new)
    changes = differences(*(event.text for event in events))
    text, end = "\n".join(changes), offset + PART_CHARACTERS
    sources = [source_of(event) for event in events]
    opening = f"Changes from {sources[0].mark} to {sources[1].mark}: {len(changes)}."
    rest = f"\nThere is more: read on at offset {end}." if end < len(text) else ""
    return Result(f"{opening} [-was-] {{+is now+}}\n{fence(text[offset:end])}{rest}", sources)


@TOOLS.read("light", topic=r"how (?:long|many (?:days|weeks))|total|多久|[少几]天|一共")
def calculate(tx: Tx, expression: Annotated[str, Field(max_length=4000)]) -> Result:
    """Exact arithmetic, also with dates: 2027-03-01 - 2027-01-04"""
    return Result(arithmetic.calculate(expression))


@TOOLS.read(None, doors=CHAT_ONLY)
def prefetch(
    tx: Tx, question: str, earlier: tuple[UUID, ...] = (), follows: str = "", room: int = 2000
) -> Result:
    """Matches before the model is asked, after the `earlier` sources that a follow-up is about."""
    question = _ASKING.sub("", question).strip() or question
    questions = [f"{question} {follows}", question] if follows else [question]
    words, known = questions[0][:1000], by_id(tx, Event, earlier[:REFERRED])
    referred = [
        excerpt(tx, known[each], words, PREFETCHED_BYTES, "cited in your last answer")
        for each in earlier
        if each in known
    ]
    best = matches.best(tx, [Query(each) for each in questions if each])
    room -= sum(len(each.text.encode()) for each in referred) // 2
    return joined([*matches.shown(tx, best, words, PREFETCHED_BYTES, room), *referred])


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
    result = reading.part(tx, tx.need(Event, upload.event_ids[0]))
    screenshot = tx.get(Screenshot, upload.id)
    return replace(result, images=screenshot.read_pages(tx, ATTACHED_PAGES) if screenshot else ())
