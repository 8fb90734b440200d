"""The job that looks for payments in each new message, mail and screenshot."""

import re
from collections import Counter
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parseaddr

from sqlmodel import col, select

from lifeloom.core import outbox
from lifeloom.core.accounts.users import zone_of
from lifeloom.core.app import App, Tx
from lifeloom.core.jobs import Job
from lifeloom.core.language import language_of
from lifeloom.core.outbox import Task
from lifeloom.features.ledger.booking import book
from lifeloom.features.ledger.merchants import key_of, tidy
from lifeloom.features.ledger.model_questions import SETTLE
from lifeloom.features.ledger.money import MAX_AMOUNT, currency_in, home_currency
from lifeloom.features.ledger.nearby import evidence_from
from lifeloom.features.ledger.sighting import Sighting, Timing, direction_of, on_local_clock
from lifeloom.features.ledger.statements.dates import NOON
from lifeloom.features.ledger.texts import details
from lifeloom.features.ledger.texts.amounts import mentions, occurs_in
from lifeloom.features.ledger.texts.mail import read_mail
from lifeloom.features.ledger.texts.rules import plain, read_text
from lifeloom.services.events.models import Event
from lifeloom.services.pictures.findings import PAYMENTS_SEEN, Payment
from lifeloom.services.pictures.models import Screenshot

MAX_ON_A_SCREEN = 50
_ROUTING = re.compile(r"^[A-Z]{2}-|-[A-Z]$|^\+?[\d -]+$")  # one bank writes from many of these
_UNREPEATABLE = re.compile(r"余额|\bbal|\bref\b|\brrn\b", re.I)


def sightings_in(tx: Tx, event: Event, earlier: Sighting | None = None) -> list[Sighting]:
    """An event that is read again keeps its clock, wherever the user is now."""
    zone = earlier.occurred_at.tzinfo if earlier else zone_of(tx)
    received, home = event.occurred_at.astimezone(zone), home_currency(tx)
    if event.own_words:
        return []
    if event.kind == "screenshot" and event.upload_id:
        return _on_screen(tx, event, received, home)
    sender, title = event.author or "", event.title
    if event.kind in ("mail", "email"):
        found = read_mail(title, sender, event.text, received, home)
        sender = parseaddr(sender)[1].rpartition("@")[2]
    else:
        found = read_text(event.text, received, home, sender, "" if title == sender else title)
    if found is None:
        return []
    is_notification = event.kind == "notification"
    found.channel = (
        "mail" if "mail" in event.kind else "notification" if is_notification else "text"
    )
    found.origin = f"{found.channel} {event.source} {_ROUTING.sub('', sender).casefold()}"
    # A text with a balance or a reference is the same payment however often it is forwarded.
    when = found.day if _UNREPEATABLE.search(event.text) else received.astimezone(UTC)
    found.identity = f"{found.channel} {when} {title} {event.text[:2000]}"
    return [found]


def _on_screen(tx: Tx, event: Event, taken: datetime, home: str) -> list[Sighting]:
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


def _find(app: App, due: list[Task]) -> None:
    with app.transaction(due[0].user_id) as tx:
        subjects = col(Event.id).in_([task.subject for task in due])
        earlier = {e.event_id: e.sighting for e in evidence_from(tx, [t.subject for t in due])}
        found = [
            (event.id, sighting)
            for event in tx.exec(select(Event).where(subjects)).all()
            for sighting in sightings_in(tx, event, earlier.get(event.id))
        ]
        # Changing an event takes the lock and then its task; deleting it, the other way round.
        tx.lock_events()
        free = select(Task).where(col(Task.id).in_([task.id for task in due]))
        ours = outbox.finish(tx, tx.exec(free.with_for_update(skip_locked=True)).all())
        added = book(tx, [each for each in found if each[0] in ours], reread=ours)
        unsure = [
            each.event_id
            for each in added
            if each.sighting.standing == "unsure" and each.sighting.channel != "screenshot"
        ]
        outbox.enqueue(tx, SETTLE.kind, filter(None, unsure))  # for the model to look at


FIND = Job(
    "find_payments",
    _find,
    batch=200,
    follows=("message", "notification", "sms", "mail", PAYMENTS_SEEN),
)
