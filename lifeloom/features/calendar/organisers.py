"""Decides which mailed copies of an appointment count: those from its organiser.

A mail's ORGANIZER line proves nothing, so its sender is compared with what was known before it.
"""

from collections.abc import Sequence

from lifeloom.core import clock
from lifeloom.core.app import Tx
from lifeloom.features.calendar.copies import Copy, series_of
from lifeloom.features.calendar.entries import address_in
from lifeloom.services.events.models import Upload
from lifeloom.services.review import queue

REVIEW = "appointment_change"
# They send for any of their users, and write the ORGANIZER line themselves.
SERVICES = ("calendar-notification@google.com", "noreply@email.apple.com")


def judge(tx: Tx, copies: Sequence[Copy]) -> None:
    """A copy that does not count is put to the user, if it would change anything still to come."""
    copies = [copy for copy in copies if copy.row.standing != "answer"]
    for copy in copies:
        if copy.row.sender is not None and copy.event.upload_id:
            _try_later_senders(tx, copy, copies, tx.need(Upload, copy.event.upload_id))
    copies = [copy for copy in copies if copy.row.standing != "refused"]
    if not (mailed := [c for c in copies if c.row.sender is not None]):
        return
    accepted = _accepted(copies)
    for copy in mailed:
        if copy.row.standing != "confirmed":
            copy.row.standing = "applied" if copy in accepted else "doubted"
    counting = [copy for copy in copies if copy.counts]
    is_over = all(not copy.row.ends_at or copy.row.ends_at < clock.now() for copy in copies)
    as_it_is = series_of(counting).substance
    for copy in mailed:
        if copy.counts or is_over or series_of([*counting, copy]).substance == as_it_is:
            queue.withdraw(tx, copy.row.id, REVIEW)
        else:
            queue.ask(tx, REVIEW, copy.row.id)


def _try_later_senders(tx: Tx, copy: Copy, copies: Sequence[Copy], file: Upload) -> None:
    """The same file is stored once, whoever sends it. It counts if any of them may."""
    row, first = copy.row, copy.row.sender
    others = [each for each in copies if each is copy or each.row.standing != "refused"]
    later: Sequence[str | None] = file.senders[1:] if file.is_attachment else [None]
    if not later or row.standing == "confirmed" or copy in _accepted(others):
        return
    for sender in later:
        row.sender = sender
        if sender is None or copy in _accepted(others):
            row.standing = "applied"
            queue.withdraw(tx, row.id, REVIEW)
            return
    row.sender = first


def organiser_of(copy: Copy) -> str:
    return address_in(copy.event.author or "")


def _invites(copy: Copy) -> bool:
    return not (copy.parts[0].is_cancellation or copy.parts[0].replaces)


def _accepted(copies: Sequence[Copy]) -> list[Copy]:
    """The organiser is named by the user's own calendars or, failing that, by the first copy."""
    first = min(copies, key=lambda copy: copy.parts[0].is_cancellation)
    confirmed = [copy for copy in copies if copy.row.standing == "confirmed"]
    known = {organiser_of(copy) for copy in copies if copy.row.sender is None} - {""}
    # Each pair is a sender, and an organiser for whom they may speak.
    agents = {(copy.row.sender, organiser_of(copy)) for copy in confirmed}
    accepted = []
    if not known:
        known = {organiser_of(first)} - {""}
        if not any(copy.row.sender in known and _invites(copy) for copy in copies):
            # The organiser has not invited directly, so a service did it for them.
            agents.add((first.row.sender, organiser_of(first)))
            accepted.append(first)
    agents |= {(service, organiser) for service in SERVICES for organiser in known}
    return accepted + [
        copy
        for copy in copies
        if (sender := copy.row.sender)
        and (sender in known or (sender, organiser_of(copy)) in agents)
    ]
