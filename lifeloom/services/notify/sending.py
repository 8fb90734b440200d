"""Queues a push, and delivers it through the first receiver that takes it."""

from uuid import UUID
from zoneinfo import ZoneInfo

from sqlmodel import select

from lifeloom.core import clock, outbox
from lifeloom.core.accounts import preferences
from lifeloom.core.accounts.users import language_for, local_now, localise
from lifeloom.core.app import App, Tx
from lifeloom.core.columns import new_id
from lifeloom.core.errors import ConflictError, LifeloomError, TryAgainError, UncertainError
from lifeloom.core.jobs import Job
from lifeloom.core.language import explain, translate
from lifeloom.core.outbox import Task
from lifeloom.services.events.withholding import withheld
from lifeloom.services.notify import receivers, rules
from lifeloom.services.notify.models import Push, PushStatus
from lifeloom.services.notify.receivers import Message, Target

TOPIC = "notes"  # a note shows the state of its push
MAX_BODY_CHARACTERS = 1200


def push(
    tx: Tx,
    rule: str | None,
    subject: object,
    title: str,
    body: str,
    data: dict[str, str],
    note_id: UUID | None = None,
) -> None:
    """`rule` is None for what the user asked for, which is never held back.

    `data` has the `type` of the message, and the `url` of its page as a path.
    """
    label = tx.label("push subject", str(subject))
    verdict = rules.judge(tx, rule, label) if rule else ("queued", clock.now())
    if verdict is None or not (receivers.list_receivers(tx) or receivers.list_outlets(tx)):
        return
    title, body = map(withheld(tx).mask, (title, body))
    row = Push(
        user_id=tx.user_id,
        rule=rule,
        subject=label,
        note_id=note_id,
        message=_message(tx, rule, title, body, data),
        status=verdict[0],
        send_at=verdict[1],
    )
    tx.flush()  # the note first
    tx.add(row)
    if row.status == "queued":
        outbox.enqueue(tx, DELIVER.kind, [row.id], row.send_at)


def follow_zone(tx: Tx, old: ZoneInfo) -> None:
    """What waits for the end of the quiet hours waits for their end in the new zone."""
    send_at = rules.after_quiet_hours(local_now(tx), preferences.load(tx, rules.PushOptions))
    waiting = select(Push).where(Push.status == "queued", Push.send_at >= clock.now())
    for row in tx.exec(waiting.with_for_update()):
        row.send_at = send_at
        outbox.enqueue(tx, DELIVER.kind, [row.id], send_at)


def forget_subject(tx: Tx, subject: object) -> None:
    """Its pushes lose their text, and those that wait are not sent."""
    label = tx.label("push subject", str(subject))
    tx.sql("UPDATE pushes SET message = NULL WHERE subject = %s", label)


def withdraw(row: Push) -> None:
    if row.status in ("queued", "retrying"):
        row.status = "withdrawn"


def resend(tx: Tx, push_id: UUID) -> Push:
    """On the user's word, under the same message id."""
    row = tx.need(Push, push_id, lock=True)
    if row.message is None or row.status == "delivered" or "sending" in row.targets.values():
        raise ConflictError("That was delivered already, or is being sent. Reload the page.")
    row.status, row.rounds, row.targets = "queued", 0, {}
    outbox.cancel(tx, [row.id])  # and with it the wait for the next attempt
    outbox.enqueue(tx, DELIVER.kind, [row.id])
    return row


def send_test(app: App, user_id: int, receiver_id: UUID) -> None:
    """Raises what went wrong."""
    with app.transaction(user_id) as tx:
        targets = receivers.targets_named(tx, receiver_id)
        text = localise(tx, "This is a test. Notifications reach you here.")
        message = _message(tx, None, "Lifeloom", text, {"type": "test", "url": "/feed"})
    for target in targets:
        target.send(message, f"msg_{new_id().hex}")


def _message(tx: Tx, rule: str | None, title: str, body: str, data: dict[str, str]) -> Message:
    base, language = tx.app.settings.url, language_for(tx)
    footer = ""
    if rule:
        name = translate(language, rules.RULES[rule].title)
        way_out = translate(
            language, "To turn off “$rule”: $url", rule=name, url=f"{base}/settings/notifications"
        )
        footer, data = f"\n\n{way_out}", data | {"rule": rule}
    message = {"title": title, "body": body + footer, "data": data | {"url": base + data["url"]}}
    if len(body) > MAX_BODY_CHARACTERS:  # a chat takes it whole, in parts
        message |= {"body": f"{body[:MAX_BODY_CHARACTERS]}…{footer}", "whole_body": body + footer}
    return message


def give_up(app: App, due: list[Task]) -> None:
    _deliver(app, due, is_over=True)


def _deliver(app: App, due: list[Task], *, is_over: bool = False) -> None:
    """Raises unless the push arrived or was withdrawn. Its row has the particulars."""
    [task] = due
    with app.transaction(task.user_id) as guard:
        guard.serialise(f"push {task.subject}")  # dies with its process, unlike the mark `sending`
        row = guard.get(Push, task.subject)
        routes = receivers.routes_of(guard)
        is_open = row is not None and row.status in ("queued", "retrying")
        if row and is_open and row.message and not (is_over or "sending" in row.targets.values()):
            for route in routes:
                for targets in route:  # the next only stands in for one that reached nobody
                    if "delivered" in [_attempt(app, row, row.message, each) for each in targets]:
                        break
        guard.expire_all()
        row = guard.get(Push, task.subject, with_for_update=True) if is_open else None
        is_ours = guard.get(Task, task.id, with_for_update=True) is not None
        status = _conclude(guard, row, routes, is_over) if row and is_ours else None
        if status != "retrying":
            outbox.finish(guard, due)
    if status == "retrying":
        raise TryAgainError("A receiver did not take it.")
    if status in ("undelivered", "uncertain") and not is_over:
        raise UncertainError("A receiver did not take it.")


def _attempt(app: App, row: Push, message: Message, target: Target) -> str:
    if (state := row.targets.get(target.key, "failed")) != "failed":
        return state
    _note(app, row, target, "sending")
    try:
        target.send(message, f"msg_{row.id.hex}")
    except LifeloomError as error:
        return _note(
            app, row, target, "uncertain" if isinstance(error, UncertainError) else "failed", error
        )
    return _note(app, row, target, "delivered")


def _note(
    app: App, row: Push, target: Target, state: str, error: LifeloomError | None = None
) -> str:
    with app.transaction(row.user_id) as tx:
        stored = tx.need(Push, row.id, lock=True)
        stored.targets = stored.targets | {target.key: state}
        if error:
            stored.error = explain(language_for(tx), error)
    return state


def _conclude(tx: Tx, row: Push, routes: list[list[list[Target]]], is_over: bool) -> PushStatus:
    was_cut_short = "sending" in row.targets.values()
    row.targets = {key: "uncertain" if s == "sending" else s for key, s in row.targets.items()}
    reached = owed = False
    for route in routes:
        states = [[row.targets.get(target.key) for target in targets] for targets in route]
        taker = next((each for each in states if "delivered" in each), None)
        reached |= taker is not None
        owed |= "failed" in (taker or [state for each in states for state in each])
    status: PushStatus
    if row.message is None or row.status == "withdrawn":
        status = "delivered" if reached else "withdrawn"
    elif owed and not (was_cut_short or is_over):
        status = "retrying"
    else:
        status = (
            "delivered"
            if reached
            else "uncertain"
            if "uncertain" in row.targets.values()
            else "undelivered"
        )
    row.status, row.rounds = status, row.rounds + (not is_over)
    tx.announce(TOPIC)
    return status


DELIVER = Job("push", _deliver, workflow="delivery", at_once=2)
