"""A user's linked accounts, and what they allow in each group."""

from uuid import UUID

from sqlmodel import col, delete, select

from lifeloom.core.app import Tx
from lifeloom.core.errors import InvalidError
from lifeloom.features.chat_apps.models import TOPIC, Chat, Outgoing, Thread


def list_chats(tx: Tx) -> list[Chat]:
    return list(tx.exec(select(Chat).order_by(col(Chat.is_group), col(Chat.id))))


def change_chat(
    tx: Tx, chat_id: UUID, name: str | None, is_allowed: bool | None, notifies: bool | None
) -> Chat:
    chat = tx.need(Chat, chat_id, lock=True)
    if is_allowed is False and not chat.direct_id:
        raise InvalidError("Only a group can be disallowed. Unlink the account instead.")
    chat.name = name or chat.name
    chat.is_allowed = chat.is_allowed if is_allowed is None else is_allowed
    if notifies and not chat.is_allowed:
        raise InvalidError("Allow answers in that group first.")
    chat.notifies = chat.is_allowed and (chat.notifies if notifies is None else notifies)
    if not chat.is_allowed:  # nothing that is under way may still arrive
        tx.exec(delete(Thread).where(col(Thread.chat_id) == chat.id))
        tx.exec(delete(Outgoing).where(col(Outgoing.chat_id) == chat.id))
    tx.announce(TOPIC)
    return chat


def remove_chat(tx: Tx, chat_id: UUID) -> None:
    """Removing a direct chat unlinks its account, and so forgets that account's groups."""
    chat = tx.need(Chat, chat_id)
    if chat.is_group and not chat.direct_id:
        raise InvalidError("That is a robot's group. Remove the robot instead.")
    tx.delete(chat)
    tx.announce(TOPIC)
