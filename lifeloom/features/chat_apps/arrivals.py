"""A message as it comes in: storing it once, and answering it with a fixed notice."""

from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import Any

from sqlmodel import func, select

from lifeloom.core import clock
from lifeloom.core.accounts.users import language_for
from lifeloom.core.app import App, Tx
from lifeloom.core.language import Language, language_of, translate
from lifeloom.features.chat_apps import outgoing
from lifeloom.features.chat_apps.models import Bot, Chat, Incoming, IncomingKind, shared_label
from lifeloom.features.chat_apps.wire.chat_app import Heard
from lifeloom.features.chat_apps.wire.markup import literal


def language_in(tx: Tx, text: str) -> Language:
    """For notices, which often answer a code or a picture: Chinese if anything suggests it."""
    return "zh" if language_of(text) == "zh" else language_for(tx)


@dataclass(frozen=True)
class Arrival:
    app: App
    bot: Bot
    heard: Heard

    @cached_property
    def account(self) -> int:
        return shared_label(self.app, self.bot.id, self.heard.address.asker)

    @cached_property
    def chat_label(self) -> int:
        return shared_label(self.app, self.bot.id, self.heard.address.chat)

    def store(self, tx: Tx, kind: IncomingKind, **fields: Any) -> Incoming | None:
        """None if it is a repeat."""
        row = Incoming(
            user_id=tx.user_id,
            bot_id=self.bot.id,
            label=shared_label(self.app, self.bot.id, self.heard.id),
            account=self.account,
            kind=kind,
            written_at=self.heard.written_at,
            **fields,
        )
        return row if tx.insert_new(row) else None

    def count(self, tx: Tx, kind: IncomingKind, within: timedelta) -> int:
        """How many messages of this kind the same account has sent."""
        query = select(func.count()).where(Incoming.account == self.account, Incoming.kind == kind)
        return tx.exec(query.where(Incoming.created_at > clock.now() - within)).one()

    def notify(self, tx: Tx, template: str, **values: object) -> None:
        text = translate(language_in(tx, self.heard.text), template, **values)
        route = outgoing.Route(self.bot.id, self.bot.kind, self.heard.address)
        outgoing.say(tx, route, f"notice {self.heard.id}", literal(text))

    def new_chat(self, tx: Tx, name: str, direct: Chat | None = None) -> Chat:
        """A direct chat is allowed from the start, and a group only once its user chooses it."""
        return Chat(
            user_id=tx.user_id,
            bot_id=self.bot.id,
            kind=self.bot.kind,
            account=self.account,
            direct_id=direct.id if direct else None,
            label=self.chat_label,
            remote_id=self.heard.address.chat,
            name=name,
            is_group=direct is not None,
            is_allowed=direct is None,
            notifies=direct is None,
        )
