"""After a restore, whatever the backup shows as unfinished may have been done since."""

from sqlmodel import col, update

from lifeloom.core import outbox
from lifeloom.core.app import Tx
from lifeloom.core.errors import UncertainError
from lifeloom.features.chat_apps.models import UNSENT, Outgoing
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
