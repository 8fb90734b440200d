"""Keeps weekly reports and digests true. A trigger names those that a change may concern."""

from functools import partial
from uuid import UUID

from lifeloom.core import outbox
from lifeloom.core.app import Tx
from lifeloom.core.jobs import Job
from lifeloom.features.health import digest, weekly_report
from lifeloom.services.feed.models import Note
from lifeloom.services.feed.revising import revise_section


def _revise(tx: Tx, note_ids: set[UUID]) -> None:
    for note_id in sorted(note_ids):
        if (note := tx.get(Note, note_id, with_for_update=True)) is None:
            continue
        if monday := weekly_report.week_of(tx, note_id):
            weekly_report.revise(tx, note, monday)
        else:
            revise_section(tx, note, digest.SECTION, partial(digest.lines, tx))


REVISE = Job("revise_health_notes", outbox.claiming(_revise, locks_events=True), batch=10)
