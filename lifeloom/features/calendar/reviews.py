"""The question about a change that was mailed by someone other than the organiser."""

from functools import partial
from uuid import UUID

from lifeloom.core.accounts.users import language_for, localise, zone_of
from lifeloom.core.app import Tx
from lifeloom.core.errors import InvalidError
from lifeloom.core.language import marked
from lifeloom.features.calendar import organisers, store, wording
from lifeloom.features.calendar.copies import copies_of, series_of
from lifeloom.features.calendar.models import Appointment, Standing
from lifeloom.features.calendar.parts import read_moment
from lifeloom.services.events.stream import carriers_of
from lifeloom.services.review import queue


def _describe(tx: Tx, row_id: UUID) -> queue.Doubt:
    copies = copies_of(tx, tx.need(Appointment, row_id).event_id)
    copy = next(each for each in copies if each.row.id == row_id)
    counting = [each for each in copies if each.counts]
    mails = carriers_of(tx, copy.event.upload_id, 1) if copy.event.upload_id else []

    def worded(*, is_applied: bool) -> str:
        series = series_of([*counting, copy] if is_applied else counting)
        slots = (p.replaces and series.clock.wall(read_moment(p.replaces)) for p in copy.parts)
        held = filter(None, (series.at(slot) if slot else series.master for slot in slots))
        return "; ".join(wording.in_full(language_for(tx), h.part, zone_of(tx)) for h in held)

    content = localise(
        tx,
        "$change\nMailed by $sender, who could not be confirmed as its organiser.",
        change=worded(is_applied=True),
        sender=(mails[0].author if mails else copy.row.sender) or "?",
    )
    event_ids = [copy.event.id, *(mail.id for mail in mails)]
    return queue.Doubt(content, event_ids, list(filter(None, [worded(is_applied=False)])))


def _decide(standing: Standing, tx: Tx, row_id: UUID) -> None:
    row = tx.need(Appointment, row_id)
    row.standing = standing
    store.restate(tx, [row.uid_label])


def _edit(tx: Tx, row_id: UUID, content: str) -> None:
    raise InvalidError("Confirm or reject this change. You can edit the appointment afterwards.")


KIND = queue.ReviewKind(
    organisers.REVIEW,
    marked("Change this appointment?"),
    _describe,
    partial(_decide, "confirmed"),
    _edit,
    partial(_decide, "refused"),
)
