"""What the hourly run has yet to read, in batches that fit a model. A long event fills several."""

from collections.abc import Sequence
from dataclasses import dataclass
from uuid import UUID

from lifeloom.core.app import Tx
from lifeloom.services.events.models import Event
from lifeloom.services.intake.reader import READ_KIND
from lifeloom.services.llm.endpoint import endpoint_of
from lifeloom.services.pictures.findings import ANALYSE_KIND

BATCH = 50
MAX_EVENTS, MAX_BYTES = 1000, 1_000_000  # in one run; the rest wait for the next
MAX_BACKFILL = 500  # of events that were a month old when they came, the latest are read
# How far an event is read: new mail with its attachments and messages; anything else; a backfill.
SENT_BYTES, OTHER_BYTES, OLD_BYTES = 500_000, 12_000, 600
# A model on the user's own hardware may have a window of 4,096 tokens, and cut the rest unseen.
HOSTED_BATCH_BYTES, LOCAL_BATCH_BYTES = 30_000, 4200
HEADING_BYTES = 64
OVERLAP = 200  # so that a sentence on the cut is whole in the next part
UPLOAD_STEPS = [READ_KIND, ANALYSE_KIND]

_SEAL = 30
_WAITING = f"""
    SELECT e.id, read_to, least(octet_length(text) - {_SEAL}, CASE
        WHEN is_backfill THEN {OLD_BYTES}
        WHEN kind IN ('mail', 'message', 'notification') OR EXISTS (
            SELECT FROM upload_links l WHERE l.upload_id = e.upload_id AND role = 'attachment'
        ) THEN {SENT_BYTES} ELSE {OTHER_BYTES} END
    ), {HEADING_BYTES - 2 * _SEAL} + octet_length(title) + octet_length(summary)
    FROM unreasoned u JOIN events e ON e.id = u.event_id
"""


@dataclass(frozen=True)
class Part:
    event: Event
    text: str
    start: int
    end: int  # in bytes
    is_last: bool  # that will be read

    @property
    def is_cut(self) -> bool:
        return self.end < len(self.event.text.encode())


def room(tx: Tx) -> int:
    """For the new text in one batch."""
    is_hosted = endpoint_of(tx).base_url.startswith("https:")
    return HOSTED_BATCH_BYTES if is_hosted else LOCAL_BATCH_BYTES


def batches(tx: Tx) -> list[list[UUID]]:
    """Of the latest events, oldest first. An upload waits for its analysis."""
    tx.sql(
        "DELETE FROM unreasoned WHERE event_id IN (SELECT event_id FROM unreasoned "
        "WHERE is_backfill ORDER BY occurred_at DESC OFFSET %s)",
        MAX_BACKFILL,
    )
    newest = tx.sql(
        f"{_WAITING} WHERE NOT EXISTS (SELECT FROM outbox WHERE kind = ANY(%s) "
        "AND subject = e.upload_id) ORDER BY u.occurred_at DESC, e.id DESC LIMIT %s",
        *(UPLOAD_STEPS, MAX_EVENTS),
    )
    size, total, chosen = room(tx), 0, []
    for event_id, start, end, heading in newest:
        if total < MAX_BYTES:
            chosen.append((event_id, max(end - start, 0), min(heading, size // 4)))
            total += end - start
    found, left = list[list[UUID]](), 0
    for event_id, length, heading in reversed(chosen):
        if length + heading <= left and len(found[-1]) < BATCH:
            found[-1].append(event_id)
            left -= length + heading
        else:
            whole_parts, rest = divmod(max(length - 1, 0), size - heading)
            found += [[event_id] for _ in range(whole_parts + 1)]
            left = size - heading - rest - 1
    return found


def parts(tx: Tx, batch: Sequence[UUID]) -> list[Part]:
    """The next part of each event that is still unread."""
    size, found = room(tx), []
    query = f"{_WAITING} WHERE e.id = ANY(%s) ORDER BY u.occurred_at, e.id"
    for event_id, start, last, heading in tx.sql(query, list(batch)).all():
        event, end = tx.need(Event, event_id), min(last, start + size - min(heading, size // 4))
        text = event.text.encode()[max(start - OVERLAP, 0) : end].decode(errors="ignore")
        found.append(Part(event, text, start, end, is_last=end == last))
    return found


def mark_read(tx: Tx, read: Sequence[Part]) -> None:
    done = [part.event.id for part in read if part.is_last]
    tx.sql("DELETE FROM unreasoned WHERE event_id = ANY(%s::uuid[])", done)
    for part in read:
        if not part.is_last:
            tx.sql(
                "UPDATE unreasoned SET read_to = %s WHERE event_id = %s", part.end, part.event.id
            )


def among(tx: Tx, event_ids: Sequence[UUID]) -> set[UUID]:
    query = "SELECT event_id FROM unreasoned WHERE event_id = ANY(%s::uuid[])"
    return set(tx.sql(query, list(event_ids)).scalars())
