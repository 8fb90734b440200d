"""Approval cards: keeping them in step with their requests, and a press of their buttons."""

import contextlib
from uuid import UUID

from sqlmodel import col, select

from lifeloom.core import clock
from lifeloom.core.accounts.users import language_for
from lifeloom.core.app import SYSTEM, App, Tx
from lifeloom.core.errors import ConflictError
from lifeloom.core.language import marked, translate
from lifeloom.features.chat_apps import outgoing
from lifeloom.features.chat_apps.models import Bot, CardStage, Chat, Outgoing, shared_label
from lifeloom.features.chat_apps.outgoing import Route
from lifeloom.features.chat_apps.wire.chat_app import Address, Card, Content, Press
from lifeloom.features.chat_apps.wire.kinds import KINDS
from lifeloom.features.chat_apps.wire.markup import BLOCK, joined, literal, utf16_length
from lifeloom.services.chat.outcomes import verdict
from lifeloom.services.gateway import approvals
from lifeloom.services.gateway.approvals import UNSETTLED
from lifeloom.services.gateway.models import Approval

_DECISIONS = {"rejected": marked("Rejected"), "expired": marked("Expired")}
_VERDICT_CHARACTERS = 500
_SUBJECT_CHARACTERS = 80


def card_of(tx: Tx, kind: str, approval: Approval) -> Card:
    language, is_pending = language_for(tx), approval.status == "pending"
    card = Card(
        title=translate(language, "Lifeloom asks for your approval"),
        text=approval.preview,
        url=f"{tx.app.settings.url}/inbox",
    )
    if not _fits(kind, approval):
        card.text = translate(language, "The full request is in the message above.")
    if is_pending and approval.expires_at > clock.now():
        card.buttons = translate(language, "Approve"), translate(language, "Reject")
    elif KINDS[kind].card_updates == "always" and approval.status not in UNSETTLED:
        card.status = _cut(verdict(language, approval), _VERDICT_CHARACTERS)
    else:
        status = "expired" if is_pending else approval.status
        card.status = translate(language, _DECISIONS.get(status, marked("Approved")))
    return card


def queue_card(tx: Tx, route: Route, approval: Approval) -> int:
    """A chat gets one card for a request, whether its answer or the push comes first."""
    contents = [Content(kind="card", card=card_of(tx, route.kind, approval))]
    if not _fits(route.kind, approval):
        contents[:0] = outgoing.parts_of(tx, route, literal(approval.preview, BLOCK))
    return outgoing.queue(tx, route, f"card {approval.id}", contents, approval.id)


def follow_decisions(app: App, bot: Bot) -> None:
    """Bring a bot's cards up to date, wherever their requests were decided."""
    query = select(Outgoing.user_id, Outgoing.id).where(
        Outgoing.bot_id == bot.id,
        col(Outgoing.stage).in_(["pending", "decided"]),
        col(Outgoing.state).in_(["sent", "uncertain"]),
    )
    with app.transaction(SYSTEM) as system:
        cards = system.exec(query).all()
    for user_id, card_id in cards:
        with app.transaction(user_id) as tx:
            if row := tx.get(Outgoing, card_id, with_for_update=True):
                refresh(tx, bot.kind, row, tx.get_one(Approval, row.approval_id))


def refresh(tx: Tx, kind: str, row: Outgoing, approval: Approval) -> None:
    if approval.status == "pending":
        return
    stage: CardStage = "decided" if approval.status in UNSETTLED else "settled"
    is_news, updates = stage != row.stage, KINDS[kind].card_updates
    route = Route(row.bot_id, kind, Address.model_validate(row.address), row.chat_id)
    if row.handle and (is_news or updates == "once"):
        update = Content(kind="update", card=card_of(tx, kind, approval), handle=row.handle)
        outgoing.queue(tx, route, f"{stage} {row.id} {row.handle}", [update])
        row.handle = "" if updates == "once" else row.handle
    if is_news and stage == "settled" and updates != "always":  # the card cannot tell it
        subject = _cut(" ".join(approval.preview.split()), _SUBJECT_CHARACTERS)
        lines = [literal(verdict(language_for(tx), approval)), literal(f"“{subject}”")]
        outgoing.say(tx, route, f"verdict {row.id}", joined(lines, "\n"))
    row.stage = stage


def _fits(kind: str, approval: Approval) -> bool:
    return 0 < utf16_length(approval.preview) <= KINDS[kind].card_characters


def _cut(text: str, characters: int) -> str:
    return text if len(text) <= characters else f"{text[:characters]}…"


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
                    refresh(tx, bot.kind, row, approval)
                return card_of(tx, bot.kind, approval), True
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
