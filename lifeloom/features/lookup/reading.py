"""One item: a part of its text, or the places where it speaks of something."""

from lifeloom.core.app import Tx
from lifeloom.features.lookup.entries import Entry, entry, excerpt, joined
from lifeloom.services.events import stream
from lifeloom.services.events.models import Event
from lifeloom.services.gateway.tool import PART_CHARACTERS, Result
from lifeloom.services.search.query import passages_about

PLACES = 5
ATTACHMENTS = 10
ATTACHMENT_BYTES = 200


def part(tx: Tx, event: Event, offset: int = 0) -> Result:
    end, length = offset + PART_CHARACTERS, len(event.text)
    rest = f"There is more, {length} characters in all: read on at offset {end}, or use `find`."
    entries = [entry(tx, event, event.text[offset:end]), *attached(tx, event)]
    return joined(entries, rest if end < length else "")


def places(tx: Tx, event: Event, words: str) -> Result:
    passages, count = passages_about(tx, event.id, words, PLACES)
    closing = f"The best {len(passages)} of {count} passages that hold some of these words."
    return joined([entry(tx, event, "\n…\n".join(passages), "in part")], closing)


def attached(tx: Tx, event: Event) -> list[Entry]:
    uploads = [upload.id for upload in stream.attachments_of(tx, [event.id])[:ATTACHMENTS]]
    firsts = [ids[0] for ids in stream.event_ids_of(tx, uploads).values() if ids] if uploads else []
    files = (tx.need(Event, event_id) for event_id in firsts)
    return [excerpt(tx, file, "", ATTACHMENT_BYTES, "attached to it") for file in files]
