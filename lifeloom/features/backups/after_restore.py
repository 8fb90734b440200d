"""After a restore, nothing that may have happened since the backup happens again unasked."""

from datetime import datetime, timedelta

from sqlmodel import col, select

from lifeloom.core import clock, once, outbox, runs
from lifeloom.core.accounts.users import all_user_ids, day_of, language_for, zone_of
from lifeloom.core.app import App, Tx
from lifeloom.core.database import Lock, alone
from lifeloom.core.jobs import jobs
from lifeloom.core.language import translate
from lifeloom.core.offers import offered
from lifeloom.core.outbox import Task
from lifeloom.features.backups.access import settle_access
from lifeloom.services.feed import notes
from lifeloom.services.gateway import approvals
from lifeloom.services.gateway.models import Approval
from lifeloom.services.hooks import AfterRestore
from lifeloom.services.notify.models import Push

CATCHING_UP = timedelta(hours=3)  # sources bring again what came after the backup
LEAST_TIME_TO_DECIDE = timedelta(hours=1)


def finish_restore(app: App) -> None:
    """Runs before any worker does, and again at the next start if it is interrupted."""
    with alone(app.database_url, Lock.RESTORE) as connection:
        [(taken_at,)] = connection.execute("SELECT restored_from FROM instance")
        if taken_at is None:
            return
        settle_access(app, taken_at)  # unless the restore got that far itself
        for user_id in all_user_ids(app):
            # What fell due meanwhile reaches the feed now, while its pushes can still be stopped.
            _run_due_notices(app, user_id)
            with app.transaction(user_id) as tx:
                tx.sql("UPDATE outbox SET workflow_id = NULL")  # those are another history's
                doubtful = _ask_again(tx, taken_at) + _hold_pushes(tx, taken_at)
                for hook in offered(AfterRestore):
                    hook.run(tx)
                for moment in (clock.now(), clock.now() + CATCHING_UP):
                    once.first_time(tx, f"restored {day_of(tx, moment)[0].date()}")
                if doubtful:
                    _explain(tx, taken_at)
        connection.execute("UPDATE instance SET restored_from = NULL")


def _run_due_notices(app: App, user_id: int) -> None:
    """Here and not in workflows, since no worker may start before this has ended."""
    with app.transaction(user_id) as tx:
        runs.catch_up(tx)
    for job in jobs().values():
        while job.is_notice and job.run and (task := _first_due(app, user_id, job.kind)):
            job.run(app, [task])


def _first_due(app: App, user_id: int, kind: str) -> Task | None:
    due = select(Task).where(Task.kind == kind, Task.due_at <= clock.now())
    with app.transaction(user_id) as tx:
        return tx.exec(due.order_by(col(Task.due_at)).limit(1)).first()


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
        outbox.enqueue(tx, approvals.TASK_KIND, [approval.id], approval.expires_at)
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
