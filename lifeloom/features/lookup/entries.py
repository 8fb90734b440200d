"""How a stored item is shown to a model."""

import re
from collections.abc import Iterable, Sequence
from typing import NamedTuple
from uuid import UUID

from lifeloom.core.accounts.users import zone_of
from lifeloom.core.app import Tx
from lifeloom.services.events.models import Event
from lifeloom.services.gateway.tool import Result, Source
from lifeloom.services.llm.prompts import fence
from lifeloom.services.search.query import Hit
from lifeloom.services.search.snippets import snippet

type Item = Hit | Event

_QUOTED = re.compile(r"(?m)^(?:(?:On|在) .*(?:wrote|写道)[:：]\s*\n)?>.*\n?")
_SEAL_BYTES = 40  # by which a stored text is longer than its passage


class Entry(NamedTuple):
    source: Source
    text: str
    mentioned: Sequence[Source] = ()


def id_of(item: Item) -> UUID:
    return item.event_id if isinstance(item, Hit) else item.id


def source_of(item: Item) -> Source:
    start = item.snippet if isinstance(item, Hit) else item.text[:200]
    return Source(id_of(item), " ".join(": ".join(filter(None, [item.title, start])).split()))


def heading(tx: Tx, item: Item) -> str:
    local = item.occurred_at.astimezone(zone_of(tx))
    moment = f"{local:%a %F %R}".removesuffix(" 00:00")  # it is dated by a day
    return f"{source_of(item).mark} {'advert' if item.is_advert else item.kind}, {moment}"


def entry(tx: Tx, item: Item, text: str, *remarks: str) -> Entry:
    lines = [item.author and f"From: {item.author}", item.title, item.summary, text]
    # Even the user's own earlier words are data here: only the current message instructs.
    body = fence("\n".join(filter(None, lines)))
    return Entry(source_of(item), f"{', '.join([heading(tx, item), *remarks])}\n{body}")


def excerpt(tx: Tx, item: Item, words: str, size: int, *remarks: str) -> Entry:
    """About `size` bytes of the item, around the words. The heading says if there is more."""
    text, is_whole = (
        (item.passage, item.size <= len(item.passage.encode()) + _SEAL_BYTES)
        if isinstance(item, Hit)
        else (item.text[:20_000], len(item.text) <= 20_000)
    )
    own = " ".join((_QUOTED.sub("", text).strip() or text).split())
    shown = snippet(own, words, size * len(own) // max(len(own.encode()), 1))
    return entry(tx, item, shown, *remarks, *([] if is_whole and shown == own else ["in part"]))


def joined(entries: Iterable[Entry], closing: str = "") -> Result:
    """Each item once."""
    kept: dict[UUID, Entry] = {}
    for each in entries:
        kept.setdefault(each.source.event_id, each)
    text = "\n".join(filter(None, [*(each.text for each in kept.values()), closing]))
    sources = [source for each in kept.values() for source in (each.source, *each.mentioned)]
    return Result(text if kept else "Nothing found.", sources)
