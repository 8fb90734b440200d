"""What the user mentions in chat, and the model does not log, goes to the review queue."""

import re
from datetime import datetime, timedelta
from typing import Any
from uuid import UUID

from sqlmodel import col, delete

from lifeloom.core import once, outbox
from lifeloom.core.accounts.users import zone_of
from lifeloom.core.app import Tx
from lifeloom.core.jobs import Job
from lifeloom.core.language import marked
from lifeloom.features.health import logs, mentions
from lifeloom.features.health.models import Log
from lifeloom.services.chat.models import ChatMessage
from lifeloom.services.chat.statements import SAID
from lifeloom.services.review import queue

_USUAL_HOURS = {
    8: r"breakfast|this morning|早[饭餐上]|今早",
    12: r"lunch|[午中][饭餐]|中午",
    19: r"dinner|supper|last night|晚[饭餐上]|昨晚",
}
_YESTERDAY = re.compile(r"yesterday|last night|昨[天晚]", re.I)
_DOSE = re.compile(r"(\d{1,5}(?:\.\d+)?) ?(mg|mcg|µg|iu|g\b|毫克|微克|克)", re.I)
_COUNTS = {"a": 1, "one": 1, "two": 2, "three": 3, "four": 4, "five": 5}
_COUNTS |= {"一": 1, "两": 2, "二": 2, "三": 3, "四": 4, "五": 5}
_DRINKS = re.compile(
    rf"(?<![a-z\d.])(\d\d?|{'|'.join(_COUNTS)})"
    r"(?: ?[杯瓶罐]| (?:glass|beer|pint|drink|shot|cocktail))",
    re.I,
)


def mark_as_logged(tx: Tx, message_id: UUID) -> None:
    """The model logged from this message, so nothing in it needs review."""
    tx.lock_events()
    once.first_time(tx, f"logged from {message_id}")
    tx.exec(delete(Log).where(col(Log.noticed_in) == message_id))


def _when(text: str, written: datetime) -> datetime:
    moment = written - timedelta(days=1) if _YESTERDAY.search(text) else written
    for hour, words in _USUAL_HOURS.items():
        if re.search(words, text, re.I) and (moment != written or written.hour > hour + 2):
            return moment.replace(hour=hour, minute=0, second=0, microsecond=0)
    return moment


def _quantity(kind: str, text: str) -> dict[str, Any]:
    if kind == "supplement" and (dose := _DOSE.search(text)):
        return {"amount": float(dose[1]) or None, "unit": dose[2]}
    if kind == "alcohol" and (drinks := _DRINKS.findall(text)):
        return {"amount": sum(_COUNTS.get(each.casefold()) or int(each) for each in drinks) or None}
    return {}


def _notice(tx: Tx, message_ids: set[UUID]) -> None:
    for message_id in message_ids:
        message = tx.get(ChatMessage, message_id)
        if message is None or not once.first_time(tx, f"logged from {message_id}"):
            continue
        written = message.created_at.astimezone(zone_of(tx))
        for mention in mentions.mentions(message.content):
            log = Log(
                user_id=tx.user_id,
                occurred_at=_when(mention.text, written),
                noticed_in=message.id,
                **vars(mention) | _quantity(mention.kind, mention.text),
            )
            tx.insert(logs.completed(tx, log))
            queue.ask(tx, REVIEW_KIND.name, log.id)


def _describe(tx: Tx, log_id: UUID) -> queue.Doubt:
    return queue.Doubt(tx.need(Log, log_id).text, [])


def _edit(tx: Tx, log_id: UUID, text: str) -> Log:
    return logs.change(tx, log_id, {"text": text} | _quantity(tx.need(Log, log_id).kind, text))


REVIEW_KIND = queue.ReviewKind(
    "health_log",
    marked("Add this to your health log?"),
    _describe,
    lambda tx, log_id: logs.change(tx, log_id, {}),
    _edit,
    logs.remove,
)
NOTICE = Job(
    "notice_consumption",
    outbox.claiming(_notice, locks_events=True),
    batch=10,
    follows=(SAID,),
    wants=lambda text: bool(mentions.mentions(text)),
)
