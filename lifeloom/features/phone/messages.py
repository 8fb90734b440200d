"""Stores a text or a notification as an event, unless it must not be kept."""

import hashlib
import re
from dataclasses import dataclass, replace
from datetime import UTC, datetime, timedelta
from typing import Literal
from uuid import UUID

from sqlmodel import select

from lifeloom.core import clock
from lifeloom.core.accounts.users import first_plausible
from lifeloom.core.app import Tx
from lifeloom.features.phone import apps
from lifeloom.features.phone.formats import PhoneMessage
from lifeloom.services.events.masking import has_one_time_code, mask_cards
from lifeloom.services.events.models import Event
from lifeloom.services.events.stream import Draft, source_label
from lifeloom.services.search.index import record

SOURCE = "phone"
RETRY_WINDOW = timedelta(minutes=1)  # for a message that does not say when it was received
_EARLIEST = datetime(2000, 1, 1, tzinfo=UTC)
_UNREAD_COUNT = re.compile(r"^\[\d+\s?(?:条|條|则|messages?)?]\s*")
_SPOKEN = re.compile(r"(?s)(?P<speaker>[^:：\n]{1,40})(?P<colon>: |：)(?P<words>.+)")
_PAYMENT_ACCOUNT = re.compile(
    r"微信(?:支付|收款助手|收款商业版)|WeChat Pay|Weixin Pay|服务通知|\w+(?:银行|信用卡)"
)


@dataclass(frozen=True)
class Receipt:
    outcome: Literal["stored", "duplicate", "one_time_code", "app_not_allowed"]
    event_id: UUID | None = None


def receive(tx: Tx, message: PhoneMessage) -> Receipt:
    package = apps.package_of(message.app)
    if package and not apps.admits(tx, package):
        return Receipt("app_not_allowed")
    if has_one_time_code(f"{message.title} {message.text}".strip()):
        return Receipt("one_time_code")
    received_at = first_plausible(tx, message.received_at, earliest=_EARLIEST)
    forwarded_at = first_plausible(tx, message.forwarded_at, earliest=_EARLIEST)
    moment = received_at or forwarded_at or clock.now()
    draft, is_chat = _draft(message, package, moment)
    tx.lock_events()
    if received_at is None and (earlier := _sent_lately(tx, draft)):
        return Receipt("duplicate", earlier)
    # What a friend says of a payment is none of the user's.
    stored = record(tx, [draft], followed_up=not is_chat)
    return Receipt("stored" if stored.added else "duplicate", stored.ids[0])


def _draft(message: PhoneMessage, package: str, moment: datetime) -> tuple[Draft, bool]:
    text = mask_cards(message.text)
    draft = Draft(source=SOURCE, external_id="", kind="message", text=text, occurred_at=moment)
    is_chat = False
    if not package:
        draft = replace(draft, author=message.sender, thread=message.sender)
    else:
        text, app = _UNREAD_COUNT.sub("", text) or text, apps.name_of(package)
        title = mask_cards(
            message.title or ("" if message.sender == message.app else message.sender)
        )
        is_chat = package in apps.CHAT_APPS and not _PAYMENT_ACCOUNT.fullmatch(title or text[:4])
        draft = replace(draft, title=title, text=text, author=app, thread=f"{app} {title}")
        spoken = _SPOKEN.fullmatch(text)  # in a group, whose name is the title
        if not is_chat:
            draft = replace(draft, kind="notification")
        # WeChat puts ": " after a speaker, so a full-width colon there is the writer's own.
        elif spoken and (package, spoken["colon"]) != (apps.WECHAT, "："):
            draft = replace(draft, author=spoken["speaker"], text=spoken["words"])
        else:
            draft = replace(draft, author=title or app)
    identity = ascii((draft.thread, draft.author, draft.text, int(moment.timestamp())))
    return replace(draft, external_id=hashlib.sha256(identity.encode()).hexdigest()[:32]), is_chat


def _sent_lately(tx: Tx, draft: Draft) -> UUID | None:
    query = select(Event).where(
        Event.source_label == source_label(tx, SOURCE),
        Event.occurred_at > draft.occurred_at - RETRY_WINDOW,
        Event.occurred_at <= draft.occurred_at,
    )
    said = (draft.thread, draft.author, draft.text)
    return next((e.id for e in tx.exec(query) if (e.thread, e.author, e.text) == said), None)
