"""Chat apps: bots, linked accounts and groups."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated, Any
from uuid import UUID

from fastapi import Body, Request
from pydantic import Field

from api.access import Full
from api.routing import FullTx, ImpartialTx, Router
from api.v1.common import Trimmed, View
from lifeloom.core.accounts.users import language_for
from lifeloom.core.app import Tx
from lifeloom.core.language import explain_stored
from lifeloom.core.paging import Page
from lifeloom.features.chat_apps import bots, chats, linking, outgoing
from lifeloom.features.chat_apps.models import Bot, BotState, Outgoing, OutgoingState
from lifeloom.features.chat_apps.wire import slack
from lifeloom.features.chat_apps.wire.chat_app import Content
from lifeloom.features.chat_apps.wire.kinds import KINDS, AnyApp

router = Router(prefix="/chat-apps", tags=["chat apps"])
Credentials = Annotated[AnyApp, Body(discriminator="kind")]


class LinkedChat(View):
    id: UUID
    name: str
    remote_id: str
    is_group: bool
    is_allowed: bool
    notifies: bool


class ChatChanges(Trimmed):
    name: str | None = Field(default=None, min_length=1, max_length=100)
    is_allowed: bool | None = Field(default=None, description="whether a group gets answers")
    notifies: bool | None = Field(default=None, description="whether it gets notifications")


@dataclass(frozen=True)
class BotView:
    id: UUID
    kind: str
    name: str
    is_yours: bool
    can_link: bool
    state: BotState
    state_since: datetime
    error: str | None
    callback_url: str | None
    chats: list[LinkedChat]


@dataclass(frozen=True)
class UndeliveredAnswer:
    id: UUID
    created_at: datetime
    text: str
    state: OutgoingState
    error: str | None


def _view(tx: Tx, bot: Bot) -> BotView:
    is_yours = bot.user_id == tx.user_id
    is_called = is_yours and bot.kind == "wecom_app"
    return BotView(
        bot.id,
        bot.kind,
        bot.name,
        is_yours,
        KINDS[bot.kind].listens,
        bot.state,
        bot.state_since,
        explain_stored(language_for(tx), bot.error),
        f"{tx.app.settings.url}/hooks/wecom/{bot.id}" if is_called else None,
        [LinkedChat.model_validate(each) for each in chats.list_chats(tx) if each.bot_id == bot.id],
    )


@router.get("")
def list_bots(caller: Full) -> Page[BotView]:
    """Yours and the owner's, each with your own chats."""
    usable = bots.usable_bots(caller.app, caller.user_id)
    with caller.transaction() as tx:
        return Page([_view(tx, bot) for bot in usable])


@router.post("", status_code=201)
def add_bot(caller: Full, request: Request, body: Credentials) -> BotView:
    """The credentials are tried before they are saved, and are never shown again."""
    with caller.transaction() as tx:
        view = _view(tx, bots.add_bot(tx, body))
    request.app.state.keeper.wake()  # even if this process has just missed the news
    return view


@router.get("/slack-manifest")
def get_slack_manifest(caller: Full) -> dict[str, Any]:
    return slack.MANIFEST


@router.get("/undelivered")
def list_undelivered(tx: FullTx) -> Page[UndeliveredAnswer]:
    def view(row: Outgoing) -> UndeliveredAnswer:
        content = Content.model_validate(row.content)
        text = content.card.text if content.card else content.text
        return UndeliveredAnswer(
            row.id, row.created_at, text, row.state, explain_stored(language_for(tx), row.error)
        )

    return Page(outgoing.undelivered(tx)).map(view)


@router.post("/undelivered/{answer_id}/resend", status_code=204)
def resend_answer(tx: FullTx, answer_id: UUID) -> None:
    outgoing.try_again(tx, outgoing.series_of(tx, answer_id))


@router.delete("/undelivered/{answer_id}", status_code=204)
def discard_answer(tx: FullTx, answer_id: UUID) -> None:
    outgoing.discard(tx, outgoing.series_of(tx, answer_id))


@router.patch("/chats/{chat_id}")
def change_chat(tx: FullTx, chat_id: UUID, body: ChatChanges) -> LinkedChat:
    return LinkedChat.model_validate(chats.change_chat(tx, chat_id, **body.model_dump()))


@router.delete("/chats/{chat_id}", status_code=204)
def remove_chat(tx: FullTx, chat_id: UUID) -> None:
    """Unlink an account, or forget a group."""
    chats.remove_chat(tx, chat_id)


@router.put("/{bot_id}")
def renew_bot(tx: ImpartialTx, bot_id: UUID, body: Credentials) -> BotView:
    """New credentials for the same bot. Its linked accounts stay."""
    return _view(tx, bots.renew_bot(tx, bot_id, body))


@router.delete("/{bot_id}", status_code=204)
def remove_bot(tx: FullTx, bot_id: UUID) -> None:
    bots.remove_bot(tx, bot_id)


@router.post("/{bot_id}/codes", status_code=201)
def create_link_code(tx: ImpartialTx, bot_id: UUID) -> linking.NewCode:
    """The chat account that sends it to the bot within ten minutes becomes yours."""
    return linking.new_code(tx, bot_id)
