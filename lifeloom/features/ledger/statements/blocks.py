"""A statement's rows become quiet events by the month, in blocks.

Search finds and cites every row, at a small part of what an event for each would cost.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from datetime import tzinfo
from itertools import batched
from uuid import UUID

from sqlmodel import col, update

from lifeloom.core.app import Tx
from lifeloom.features.ledger.booking import book, identified
from lifeloom.features.ledger.sighting import Sighting
from lifeloom.features.ledger.similarity import Seen
from lifeloom.features.ledger.statements.rebooking import carry_over
from lifeloom.features.ledger.statements.statement import Statement
from lifeloom.services.events.models import Event, Upload
from lifeloom.services.events.stream import Draft
from lifeloom.services.intake.reader import SOURCE
from lifeloom.services.search.index import record

KIND = "statement"
ROWS_AN_EVENT = 1000
ROWS_A_BATCH = 5000  # at most, in one transaction

type Block = tuple[Draft, Sequence[Sighting]]


def batches_of(upload: Upload, statements: list[Statement], zone: tzinfo) -> list[list[Block]]:
    """At least one, though it may be empty."""
    batches, rows = [list[Block]()], 0
    for block in _blocks(upload, statements, zone):
        if rows and rows + len(block[1]) > ROWS_A_BATCH:
            batches.append([])
            rows = 0
        batches[-1].append(block)
        rows += len(block[1])
    return batches


def _blocks(upload: Upload, statements: list[Statement], zone: tzinfo) -> Iterator[Block]:
    for index, statement in enumerate(statements):
        months = defaultdict[tuple[int, int], list[Sighting]](list)
        for each in sorted(statement.sightings, key=lambda each: each.occurred_at):
            months[each.occurred_at.year, each.occurred_at.month].append(each)
        for (year, month), rows in months.items():
            for part, block in enumerate(batched(rows, ROWS_AN_EVENT)):
                draft = Draft(
                    source=SOURCE,
                    external_id=f"{upload.id} {index} {year}-{month:02} {part}",
                    kind=KIND,
                    title=f"{statement.name or upload.filename} {year}-{month:02}",
                    text="\n".join(map(line_of, block)),
                    occurred_at=block[-1].occurred_at.replace(tzinfo=zone),
                    upload_id=upload.id,
                    quiet=True,
                    is_local=True,
                )
                yield draft, block


def line_of(row: Sighting) -> str:
    figure = f"{'+' if row.direction == 'in' else '-'}{row.amount} {row.currency}"
    state = "" if row.standing == "sure" else " ✕"
    return f"{row.day} {row.merchant} {figure}{state} {row.note}".rstrip()


def store_blocks(
    tx: Tx, blocks: list[Block], replaced: Sequence[UUID] = ()
) -> tuple[list[UUID], list[Seen]]:
    """Their events, and the evidence that is new. `replaced` are an earlier reading's events."""
    ids = record(tx, [draft for draft, _ in blocks]).ids
    # A statement is a record that people keep, so retention spares it.
    tx.exec(update(Event).where(col(Event.id).in_(ids)).values(pinned=True))
    rows = [(id_, row) for id_, (_, block) in zip(ids, blocks, strict=True) for row in block]
    if replaced:
        carry_over(tx, replaced, list(identified(tx, rows).values()))
    return ids, book(tx, rows, reread=[*ids, *replaced])
