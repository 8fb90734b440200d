"""Sends a push to a chat: it joins the outbox, and its sender waits to hear how that went."""

import time
from functools import partial
from typing import Any
from uuid import UUID

from sqlmodel import col, select

from lifeloom.core.app import SYSTEM, App, Tx
from lifeloom.core.errors import LifeloomError, gone
from lifeloom.features.chat_apps import cards, outgoing
from lifeloom.features.chat_apps.models import UNSENT, Bot, Chat, Outgoing
from lifeloom.features.chat_apps.outgoing import Route
from lifeloom.features.chat_apps.wire.chat_app import lost
from lifeloom.features.chat_apps.wire.kinds import KINDS
from lifeloom.features.chat_apps.wire.markup import BOLD, joined, literal
from lifeloom.services.gateway.models import Approval
from lifeloom.services.notify.receivers import Outlet, Target
from lifeloom.services.remote.calls import unanswered

WAIT_SECONDS = 25


def outlets(tx: Tx) -> list[Outlet]:
    chats = tx.exec(select(Chat).where(col(Chat.notifies)).order_by(col(Chat.id)))
    return [Outlet(c.id, c.name, Target(c.id.hex, partial(send, tx.app, c))) for c in chats]


def mute(tx: Tx, chat_id: UUID) -> bool:
    if chat := tx.get(Chat, chat_id):
        chat.notifies = False
    return chat is not None


def send(app: App, chat: Chat, message: dict[str, Any], message_id: str) -> None:
    """A part that arrived is not sent again under the same `message_id`."""
    with app.transaction(SYSTEM) as system:
        bot = system.need(Bot, chat.bot_id)
    if bot.error:
        raise LifeloomError(**bot.error)
    with app.transaction(chat.user_id) as tx:
        if not tx.need(Chat, chat.id, lock=True).notifies:
            raise gone()
        if (series := _queue(tx, Route.to(chat, is_push=True), message, message_id)) is None:
            return
        outgoing.try_again(tx, series)
    missing = select(Outgoing).where(Outgoing.series == series, Outgoing.state != "sent")
    deadline, pause = time.monotonic() + WAIT_SECONDS, 0.02
    while True:
        time.sleep(pause := min(pause * 1.5, 0.5))
        with app.transaction(chat.user_id) as tx:
            rows = tx.exec(missing.order_by(col(Outgoing.id)).with_for_update()).all()
            if any(row.state in UNSENT for row in rows) and time.monotonic() < deadline:
                continue
            for row in rows:  # the push decides whether it is tried again
                if row.is_push and row.state == "queued" and not row.is_repeat:
                    tx.delete(row)
        break
    service = KINDS[chat.kind].title.split()[0]
    if any(row.is_repeat or row.state in ("sending", "uncertain") for row in rows):
        raise unanswered(service)
    if rows:
        raise LifeloomError(**rows[0].error) if rows[0].error else lost(service)


def _queue(tx: Tx, route: Route, message: dict[str, Any], message_id: str) -> int | None:
    data = message["data"]
    if data["type"] == "approval" and KINDS[route.kind].card_characters:
        approval = tx.get(Approval, UUID(data["approval_id"]))
        if approval is None or approval.status != "pending":
            return None
        return cards.queue_card(tx, route, approval)
    body = message.get("whole_body", message["body"])
    lines = [literal(message["title"], BOLD), literal(body), literal(data["url"])]
    return outgoing.say(tx, route, message_id, joined(lines, "\n"))
