"""After a restore, whatever the backup shows as unfinished may have been done since.

And an account that it shows as linked may have been unlinked.
"""

from collections.abc import Collection
from uuid import UUID

from sqlmodel import col, delete, select, update

from lifeloom.core import outbox
from lifeloom.core.accounts.users import localise
from lifeloom.core.app import Tx
from lifeloom.core.errors import UncertainError
from lifeloom.features.chat_apps.models import UNSENT, Chat, Outgoing
from lifeloom.services.chat.conversations import RELAY_KIND


def set_aside_unfinished(tx: Tx) -> None:
    """Its answers are listed as uncertain, for the user to send again."""
    reason = UncertainError("It was waiting when the backup was made. It may have arrived since.")
    unsent = update(Outgoing).where(col(Outgoing.state).in_(UNSENT))
    tx.exec(unsent.values(state="uncertain", error=reason.stored()))
    tx.sql("UPDATE outgoing SET stage = 'settled' WHERE stage IS NOT NULL")
    tx.sql("UPDATE incoming SET content = NULL WHERE content IS NOT NULL")
    tx.sql("DELETE FROM link_codes")
    outbox.cancel_kind(tx, RELAY_KIND)


def allowed_chats(tx: Tx) -> Collection[UUID]:
    return tx.exec(select(Chat.id).where(col(Chat.is_allowed))).all()


def keep_only(tx: Tx, chat_ids: Collection[UUID] | None) -> list[str]:
    """A group goes with its account. A robot's cannot ask anything, so it stays unless removed."""
    doubtful = col(Chat.is_allowed) & col(Chat.id).not_in(chat_ids or ())
    if chat_ids is None:
        doubtful &= ~col(Chat.is_group)
    names = ", ".join(tx.exec(select(Chat.name).where(doubtful)))
    tx.exec(delete(Chat).where(doubtful))
    again = localise(tx, "Link these accounts under Settings, Chat apps: $names", names=names)
    return [again] if names and chat_ids is None else []
