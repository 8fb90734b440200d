"""Stores what a bot hears. It runs before the acknowledgement, so it only uses the database."""

from dataclasses import dataclass

from sqlalchemy.dialects.postgresql import insert
from sqlmodel import col, func, select

from lifeloom.core import outbox
from lifeloom.core.app import SYSTEM, App, Tx
from lifeloom.core.language import marked, translate
from lifeloom.features.chat_apps import cards, linking, outgoing
from lifeloom.features.chat_apps.answering import ANSWER_KIND
from lifeloom.features.chat_apps.arrivals import Arrival, language_in
from lifeloom.features.chat_apps.attachments import FETCH
from lifeloom.features.chat_apps.models import TOPIC, Bot, Chat, Thread, shared_label
from lifeloom.features.chat_apps.wire.chat_app import Card, Content, Heard, Press
from lifeloom.features.chat_apps.wire.kinds import KINDS

MAX_GROUPS = 100
NAME_CHARACTERS = 40
# Updating a column to itself locks the row that is already there, and returns it.
_THREAD = (
    insert(Thread)
    .on_conflict_do_update(index_elements=["chat_id", "label"], set_={"label": Thread.label})
    .returning(col(Thread.id))
)


@dataclass(frozen=True)
class Reception:
    """A bot's `Listener`."""

    app: App
    bot: Bot

    def hear(self, heard: Heard) -> None:
        arrival, typed = Arrival(self.app, self.bot, heard), linking.code_in(heard.text)
        is_relevant = ~col(Chat.is_group) | (col(Chat.label) == arrival.chat_label)
        with self.app.transaction(SYSTEM) as system:
            known = system.exec(select(Chat).where(Chat.account == arrival.account, is_relevant))
            by_is_group = {chat.is_group: chat for chat in known}
            code = linking.find_code(system, self.bot.id, typed) if typed else None
        direct, chat = by_is_group.get(False), by_is_group.get(heard.address.is_group)
        if code or (typed and not direct):
            linking.try_code(arrival, code)
        elif direct is None:
            linking.greet_stranger(arrival)
        else:
            with self.app.transaction(direct.user_id) as tx:
                if chat and chat.is_allowed:
                    _queue(tx, arrival, chat)
                elif arrival.store(tx, "other"):
                    _offer_group(tx, arrival, direct)

    def press(self, press: Press) -> tuple[Card, bool]:
        return cards.decide(self.app, self.bot, press)


def _queue(tx: Tx, arrival: Arrival, chat: Chat) -> None:
    heard, label = arrival.heard, shared_label(tx.app, chat.id, arrival.heard.address.thread)
    thread = Thread(user_id=tx.user_id, chat_id=chat.id, label=label)
    thread_id = tx.connection().execute(_THREAD, thread.model_dump()).scalar_one()
    row = arrival.store(
        tx,
        "question",
        thread_id=thread_id,
        address=heard.address.model_dump(mode="json"),
        content={"text": heard.text, "files": heard.files, "faults": []},
    )
    if row is None:
        return
    if heard.files:
        outbox.enqueue(tx, FETCH.kind, [row.id])
    # A thread's task ends only under the lock that is held here, and with no message left.
    if thread_id not in outbox.waiting(tx, ANSWER_KIND):
        outbox.enqueue(tx, ANSWER_KIND, [thread_id])
    if KINDS[chat.kind].shows_wait:
        wait = Content(kind="wait", text=translate(language_in(tx, heard.text), "Working on it…"))
        outgoing.queue(tx, outgoing.Route.to(chat, heard.address), f"wait {row.id}", [wait])


def _offer_group(tx: Tx, arrival: Arrival, direct: Chat) -> None:
    """The services give no group's name, so it is listed by what its user wrote there."""
    if tx.exec(select(func.count()).select_from(Chat)).one() >= MAX_GROUPS:
        oldest = "SELECT id FROM chats WHERE NOT is_allowed ORDER BY id LIMIT 1"
        tx.sql(f"DELETE FROM chats WHERE id = ({oldest})")
    words = " ".join(arrival.heard.text.split())[:NAME_CHARACTERS]
    group = arrival.new_chat(tx, f"“{words}”" if words else arrival.heard.address.chat, direct)
    tx.insert_new(group)
    tx.announce(TOPIC)
    arrival.notify(
        tx,
        marked(
            "Everyone here would see my answer. To allow that, choose this group under Settings → "
            "Chat apps and ask again. Or ask me in a direct message."
        ),
    )
