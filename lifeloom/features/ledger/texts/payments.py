"""The job that looks for payments in each new message, mail and screenshot."""

import re
from collections import Counter
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from email.utils import parseaddr
from uuid import UUID

from sqlmodel import col, select

from lifeloom.core import outbox
from lifeloom.core.accounts.users import zone_of
from lifeloom.core.app import App, Tx
from lifeloom.core.jobs import Job
from lifeloom.core.language import language_of
from lifeloom.core.outbox import Task
from lifeloom.features.ledger.booking import Found, book, changed
from lifeloom.features.ledger.merchants import key_of, tidy
from lifeloom.features.ledger.money import MAX_AMOUNT, currency_in, home_currency
from lifeloom.features.ledger.nearby import evidence_from
from lifeloom.features.ledger.sighting import Sighting, Timing, direction_of, on_local_clock
from lifeloom.features.ledger.statements.dates import NOON
from lifeloom.features.ledger.texts import details, shapes
from lifeloom.features.ledger.texts.amounts import mentions, occurs_in
from lifeloom.features.ledger.texts.mail import read_mail
from lifeloom.features.ledger.texts.rules import Reading, plain, read_text
from lifeloom.services.events.models import Event
from lifeloom.services.pictures.findings import PAYMENTS_SEEN, Payment
from lifeloom.services.pictures.models import Screenshot

MAX_ON_A_SCREEN = 50
_ROUTING = re.compile(r"^[A-Z]{2}-|-[A-Z]$|^\+?[\d -]+$")  # one bank writes from many of these
_ROUTE = re.compile(r"^[A-Z]{2}-|-[A-Z]$|^106\d+$")  # the same, but no person's number
_UNREPEATABLE = re.compile(r"余额|\bbal|\bref\b|\brrn\b", re.I)


def reading_of(tx: Tx, event: Event, earlier: Sighting | None = None) -> Reading | None:
    """Of a message or mail. One that is read again keeps its clock, wherever the user is now."""
    if event.own_words:
        return None
    received, home = _local_time(tx, event, earlier), home_currency(tx)
    sender, title = event.author or "", event.title
    if event.kind in ("mail", "email"):
        reading = read_mail(title, sender, event.text, received, home)
        sender = parseaddr(sender)[1].rpartition("@")[2]
    else:
        reading = read_text(event.text, received, home, sender, "" if title == sender else title)
    if reading is None:
        return None
    found, is_notification = reading.sighting, event.kind == "notification"
    found.channel = (
        "mail" if "mail" in event.kind else "notification" if is_notification else "text"
    )
    found.origin = f"{found.channel} {event.source} {_ROUTING.sub('', sender).casefold()}"
    # A text with a balance or a reference is the same payment however often it is forwarded.
    when = found.day if _UNREPEATABLE.search(event.text) else received.astimezone(UTC)
    found.identity = f"{found.channel} {when} {title} {event.text[:2000]}"
    return replace(reading, shape=f"{_ROUTE.sub('', sender).casefold()}\n{reading.shape}")


def _local_time(tx: Tx, event: Event, earlier: Sighting | None) -> datetime:
    return event.occurred_at.astimezone(earlier.occurred_at.tzinfo if earlier else zone_of(tx))


def _on_screen(tx: Tx, event: Event, earlier: Sighting | None) -> list[Sighting]:
    taken, home = _local_time(tx, event, earlier), home_currency(tx)
    screenshot, text = tx.get(Screenshot, event.upload_id), plain(event.text[:20_000])
    stated = (screenshot.analysis or {}).get("payments", []) if screenshot else []
    payments = [Payment.model_validate(each) for each in stated[:MAX_ON_A_SCREEN]]
    card = details.card_of(text) if len(payments) == 1 else ""
    found, repeats = [], Counter[str]()
    for payment in payments:
        amount = round(payment.amount, 3) if payment.amount < MAX_AMOUNT else None
        if not amount:
            continue
        moment, timing = _time(payment.when, taken)
        shown = (m.currency for m in mentions(text, home) if m.amount == amount and m.currency)
        currency = currency_in(payment.currency, home) or next(shown, None)
        what = f"{payment.kind} {amount} {key_of(payment.merchant)} {moment}"
        repeats[what] += 1
        found.append(
            Sighting(
                amount,
                moment,
                currency or ("CNY" if language_of(text) == "zh" else home),
                payment.kind,
                direction_of(payment.kind),
                timing,
                tidy(payment.merchant),
                account=details.account_of("", card),
                card=card,
                standing="sure" if occurs_in(amount, text) else "unsure",
                channel="screenshot",
                origin=f"screenshot {event.id}",
                identity=f"screenshot {what} {repeats[what]}",
            )
        )
    return found


def _time(stated: str, taken: datetime) -> tuple[datetime, Timing]:
    with suppress(ValueError):
        moment = on_local_clock(datetime.fromisoformat(stated), taken.tzinfo or UTC)
        if 1990 <= moment.year <= taken.year + 1:
            if len(stated) > len("2000-01-01"):
                return moment, "exact"
            return datetime.combine(moment, NOON, taken.tzinfo), "day"
    return taken, "near"


def _read(tx: Tx, event_ids: Collection[UUID]) -> tuple[dict[UUID, Reading], list[Found]]:
    """The readings of texts, and the payments on screens."""
    earlier = {each.event_id: each.sighting for each in evidence_from(tx, event_ids)}
    readings, on_screens = {}, list[Found]()
    for event in tx.exec(select(Event).where(col(Event.id).in_(event_ids))).all():
        if event.kind == "screenshot" and event.upload_id and not event.own_words:
            on_screens += [(event.id, s) for s in _on_screen(tx, event, earlier.get(event.id))]
        elif reading := reading_of(tx, event, earlier.get(event.id)):
            readings[event.id] = reading
    return readings, on_screens


def read_again(tx: Tx, event_ids: Collection[UUID]) -> None:
    """After an answer about these texts. Hold the lock on events."""
    book(tx, shapes.sort(tx, _read(tx, event_ids)[0], event_ids), reread=event_ids)


def _find(app: App, due: list[Task]) -> None:
    with app.transaction(due[0].user_id) as tx:
        readings, on_screens = _read(tx, [task.subject for task in due])
        # Changing an event takes the lock and then its task; deleting it, the other way round.
        tx.lock_events()
        free = select(Task).where(col(Task.id).in_([task.id for task in due]))
        ours = outbox.finish(tx, tx.exec(free.with_for_update(skip_locked=True)).all())
        readings = {event_id: each for event_id, each in readings.items() if event_id in ours}
        found = shapes.sort(tx, readings, ours) + [each for each in on_screens if each[0] in ours]
        book(tx, found, reread=ours)
        if any(each.verdict == "unclear" for each in readings.values()):
            changed(tx)  # a statement may have confirmed it already


FIND = Job(
    "find_payments",
    _find,
    batch=200,
    follows=("message", "notification", "sms", "mail", PAYMENTS_SEEN),
)
