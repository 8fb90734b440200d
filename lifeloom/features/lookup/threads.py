"""A thread from its first item to its last, without what each repeats of the earlier ones."""

from sqlalchemy import func
from sqlmodel import col, select

from lifeloom.core.app import Tx
from lifeloom.features.lookup.entries import Entry, entry, joined
from lifeloom.features.lookup.reading import attached
from lifeloom.services.events.models import Event
from lifeloom.services.gateway.tool import PART_CHARACTERS, Result
from lifeloom.services.search.filters import Query, conditions

ITEMS = 60
ITEM_CHARACTERS = 4000
LEAD = 10  # in a long thread, items shown before the one that was named
_SHORT_LINE = 12  # "Yes" or "Thanks" may be said twice


def read(tx: Tx, named: Event, start: int | None) -> Result:
    """`start` counts from 1."""
    within = conditions(tx, Query(thread=str(named.id)))
    earlier = func.count().filter(col(Event.occurred_at) < named.occurred_at)
    total, before = tx.exec(select(func.count(col(Event.id)), earlier).where(*within)).one()
    start = start or (1 if total <= ITEMS else max(before - LEAD, 0) + 1)
    query = select(Event).where(*within).order_by(col(Event.occurred_at), col(Event.id))
    entries, said, room, last = list[Entry](), set[str](), PART_CHARACTERS, start - 1
    for event in tx.exec(query.offset(start - 1).limit(ITEMS)).all():
        text = _new_lines(event.text, said) if event.kind == "mail" else event.text
        remarks = ["in part"] if len(text) > ITEM_CHARACTERS else []
        item = entry(tx, event, text[:ITEM_CHARACTERS], *remarks)
        if (room := room - len(item.text)) < 0 and entries:
            break
        entries += [item, *attached(tx, event)]
        last += 1
    rest = f" Go on with start={last + 1}." if last < total else ""
    return joined(entries, f"Items {start} to {last} of the thread's {total}.{rest}")


def _new_lines(text: str, said: set[str]) -> str:
    """Leaves out a line that an earlier item had, if it is quoted or long."""
    lines = [(line, " ".join(line.lstrip("> ").split())) for line in text.splitlines()]
    kept = [
        line
        for line, plain in lines
        if plain and not (plain in said and (line[0] == ">" or len(plain) > _SHORT_LINE))
    ]
    said.update(plain for _, plain in lines)
    return "\n".join(kept)
