"""A press of Approve or Reject."""

import contextlib
from uuid import UUID

from sqlmodel import col, select

from lifeloom.core.accounts.users import language_for
from lifeloom.core.app import SYSTEM, App
from lifeloom.core.errors import ConflictError
from lifeloom.core.language import translate
from lifeloom.features.chat_apps import cards, outgoing
from lifeloom.features.chat_apps.bot_models import Bot, Chat, Outgoing, shared_label
from lifeloom.features.chat_apps.wire.chat_app import Card, Content, Press
from lifeloom.features.chat_apps.wire.kinds import KINDS
from lifeloom.services.gateway import approvals
from lifeloom.services.gateway.models import Approval


def decide(app: App, bot: Bot, press: Press) -> tuple[Card, bool]:
    """Only an account that is linked to the request's user decides."""
    account = shared_label(app, bot.id, press.address.asker)
    with app.transaction(SYSTEM) as system:
        linked = select(Chat.user_id).where(Chat.account == account, ~col(Chat.is_group))
        user_id = system.exec(linked).first()
    if user_id and (card_id := _as_id(press.card_id)):
        with app.transaction(user_id) as tx:
            row = tx.get(Outgoing, card_id, with_for_update=True)
            if row and row.bot_id == bot.id and row.stage and row.approval_id:
                with contextlib.suppress(ConflictError):  # decided already, as the card will say
                    if press.approves:
                        approvals.approve(tx, {}, row.approval_id)  # only edits need tools
                    else:
                        approvals.reject(tx, row.approval_id)
                approval = tx.need(Approval, row.approval_id)
                if press.handle:
                    row.handle = press.handle
                    cards.refresh(tx, bot.kind, row, approval)
                return cards.card_of(tx, bot.kind, approval), True
    return _refuse(app, bot, press), False


def _refuse(app: App, bot: Bot, press: Press) -> Card:
    with app.transaction(bot.user_id) as tx:
        language = language_for(tx)
        text = translate(language, "Only the linked account that this was sent for can decide it.")
        if KINDS[bot.kind].card_updates != "on press":  # or else the card itself says so
            route = outgoing.Route(bot.id, bot.kind, press.address)
            key = f"refusal {press.card_id} {press.address.asker}"
            outgoing.queue(tx, route, key, [Content(kind="aside", text=text)])
    status = translate(language, "Refused")
    return Card(title=status, text=text, url=f"{app.settings.url}/inbox", status=status)


def _as_id(text: str) -> UUID | None:
    try:
        return UUID(text)
    except ValueError:
        return None
