"""After a restore, nothing that may have happened since the backup happens again unasked."""

from collections.abc import Callable
from datetime import datetime, timedelta

from sqlmodel import col, select

from lifeloom.core import backlog, clock, once, outbox
from lifeloom.core.accounts.users import all_user_ids, day_of, language_for, zone_of
from lifeloom.core.app import App, Tx
from lifeloom.core.database import Lock, alone
from lifeloom.core.language import translate
from lifeloom.core.offers import offered
from lifeloom.core.outbox import Job
from lifeloom.services.feed import notes
from lifeloom.services.gateway import approvals
from lifeloom.services.gateway.models import Approval
from lifeloom.services.hooks import AfterRestore
from lifeloom.services.notify.models import Push

CATCHING_UP = timedelta(hours=3)  # sources bring again what came after the backup
LEAST_TIME_TO_DECIDE = timedelta(hours=1)


def finish_restore(app: App, write_due_reports: Callable[[int], None]) -> None:
    """Runs before any worker does, and again at the next start if it is interrupted."""
    with alone(app.database_url, Lock.RESTORE) as connection:
        [(taken_at,)] = connection.execute("SELECT restored_from FROM instance")
        if taken_at is None:
            return
        for user_id in all_user_ids(app):
            # What fell due meanwhile reaches the feed now, while its pushes can still be stopped.
            _run_due_notices(app, user_id)
            write_due_reports(user_id)
            with app.transaction(user_id) as tx:
                doubtful = _ask_again(tx, taken_at) + _hold_pushes(tx, taken_at)
                for hook in offered(AfterRestore):
                    hook.run(tx)
                for moment in (clock.now(), clock.now() + CATCHING_UP):
                    once.first_time(tx, f"restored {day_of(tx, moment)[0].date()}")
                if doubtful:
                    _explain(tx, taken_at)
        connection.execute("UPDATE instance SET restored_from = NULL")


def _run_due_notices(app: App, user_id: int) -> None:
    for job in (job for job in offered(Job) if job.is_notice):
        while True:
            with app.transaction(user_id) as tx:
                batches, _ = backlog.plan(tx, job, [], 1)
            if not batches:
                break
            backlog.work(app, job, user_id, batches[0])


def _ask_again(tx: Tx, taken_at: datetime) -> int:
    """An approved action goes back to waiting. The time since the backup expires no request."""
    query = select(Approval).where(col(Approval.status).in_(["pending", "approved"]))
    now, asked = clock.now(), 0
    for approval in tx.exec(query).all():
        if approval.status == "approved":
            approval.decided_at = None
            approvals.move(tx, approval, "pending")
            asked += 1
        if approval.expires_at <= now:
            approval.expires_at = now + max(approval.expires_at - taken_at, LEAST_TIME_TO_DECIDE)
        outbox.enqueue_own(tx, approvals.TASK_KIND, approval.id, approval.expires_at)
    return asked


def _hold_pushes(tx: Tx, taken_at: datetime) -> int:
    could_be_sent = (col(Push.send_at) <= clock.now()) | (col(Push.created_at) > taken_at)
    query = select(Push).where(col(Push.status).in_(["queued", "retrying"]), could_be_sent)
    pushes = tx.exec(query).all()
    for push in pushes:
        push.status, push.targets = "uncertain", {}
    outbox.cancel(tx, [push.id for push in pushes])
    return len(pushes)


def _explain(tx: Tx, taken_at: datetime) -> None:
    language = language_for(tx)
    when = f"{taken_at.astimezone(zone_of(tx)):%Y-%m-%d %H:%M}"
    title = translate(language, "Restored from the backup of $when", when=when)
    summary = translate(
        language,
        "Some notifications or approved actions may have gone out after that backup, so they now "
        "wait for you. Check before you send or approve one again.",
    )
    notes.add_note(tx, notes.Draft("note", title, summary, ""))
