"""The stored copies of one appointment, and what they say together."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from functools import cached_property
from uuid import UUID

from sqlmodel import col, select

from lifeloom.core.app import Tx
from lifeloom.core.errors import gone
from lifeloom.features.calendar import edits, parts
from lifeloom.features.calendar.models import Appointment
from lifeloom.features.calendar.series import Held, Series, joined
from lifeloom.services.events.models import Event


@dataclass(frozen=True, eq=False)
class Copy:
    row: Appointment
    event: Event

    @cached_property
    def parts(self) -> list[parts.Part]:
        return parts.codec().validate_python(self.row.parts)

    @property
    def counts(self) -> bool:
        return self.row.standing in ("applied", "confirmed")


def copies_by_label(tx: Tx, labels: Collection[int]) -> dict[int, list[Copy]]:
    """Each in the order of arrival."""
    tx.flush()
    query = select(Appointment, Event).where(
        Appointment.event_id == Event.id, col(Appointment.uid_label).in_(labels)
    )
    found = defaultdict[int, list[Copy]](list)
    pairs = tx.exec(query.execution_options(populate_existing=True))
    for row, event in sorted(pairs, key=lambda pair: pair[1].upload_id or pair[1].id):
        found[row.uid_label].append(Copy(row, event))
    return found


def copies_of(tx: Tx, event_id: UUID) -> list[Copy]:
    """Of the appointment that has this event."""
    query = select(Appointment.uid_label).where(Appointment.event_id == event_id)
    if (label := tx.exec(query).first()) is None:
        raise gone()
    return copies_by_label(tx, [label])[label]


def edits_of(copies: Iterable[Copy]) -> list[edits.Edit]:
    stored = next((copy.row.edits for copy in copies if copy.counts and copy.row.edits), [])
    return edits.codec().validate_python(stored)


def series_of(copies: Iterable[Copy]) -> Series:
    """Without the user's edits."""
    return joined(
        [
            Held(part, copy.event.id, copy.row.form is not None)
            for copy in copies
            for part in copy.parts
        ]
    )
