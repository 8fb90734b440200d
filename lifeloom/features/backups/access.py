"""A restore gives nobody access that was taken away after the backup.

Over a home that can still be read, access stays as it was in that home. Anywhere else nothing says
what was revoked, so every credential is void, and each user is told what to make again.
"""

from dataclasses import dataclass
from datetime import datetime
from uuid import UUID

from sqlmodel import col, delete, select

from lifeloom.core import once
from lifeloom.core.accounts import users
from lifeloom.core.accounts.models import Token, User
from lifeloom.core.accounts.users import localise
from lifeloom.core.app import SYSTEM, App, Tx
from lifeloom.core.offers import offered
from lifeloom.services.feed import notes
from lifeloom.services.hooks import Grants


@dataclass(frozen=True)
class Access:
    """One user's, in the home that a restore replaces."""

    password_hash: str | None
    tokens: list[Token]
    grants: set[UUID]


type Known = dict[tuple[int, datetime], Access]  # by a user's id, and when they were added


def read_access(app: App) -> Known:
    """The home may be an earlier release's, so this names the few columns that it needs."""
    query = select(User.id, User.created_at, User.password_hash).where(~col(User.is_closed))
    with app.transaction(SYSTEM) as system:
        found = system.exec(query).all()
    known: Known = {}
    for user_id, added_at, password_hash in found:
        with app.transaction(user_id) as tx:
            grants = {each for hook in offered(Grants) for each in hook.held(tx)}
            known[user_id, added_at] = Access(password_hash, list(tx.exec(select(Token))), grants)
    return known


def settle_access(
    app: App, taken_at: datetime, known: Known | None = None
) -> tuple[bool, list[str]]:
    """Once for a restore. Whether the home was known, and which invited users need a link."""
    with app.transaction(SYSTEM) as system:
        everyone = system.exec(
            select(User).where(~col(User.is_closed)).order_by(col(User.id))
        ).all()
    access = {user.id: (known or {}).get((user.id, user.created_at)) for user in everyone}
    is_known = any(access.values())  # instances that share a key file share no user
    locked_out = [user.name for user in everyone if not (user.is_owner or access[user.id])]
    for user in everyone:
        with app.transaction(user.id) as tx:
            if not once.first_time(tx, f"access after the restore of {taken_at.timestamp()}"):
                continue
            lines = _replace(tx, access[user.id])
            if user.is_owner and locked_out:
                lines.append(_about_others(tx, locked_out, are_deleted=is_known))
            if lines:
                title = localise(tx, "What to set up again after the restore")
                summary = localise(
                    tx, "A restore brings back no access that may have been revoked."
                )
                content = "\n".join(f"- {line}" for line in lines)
                notes.add_note(tx, notes.Draft("note", title, summary, content))
    return is_known, locked_out


def _replace(tx: Tx, access: Access | None) -> list[str]:
    """Returns what the user has to make again."""
    user, lines = users.current_user(tx), []
    names = ", ".join(
        tx.exec(select(Token.name).where(Token.kind == "api").order_by(col(Token.id)))
    )
    if access is None and user.password_hash:
        lines.append(localise(tx, "Choose a password under Settings, Account."))
    if access is None and names:
        lines.append(localise(tx, "Create these tokens, or add these phones: $names", names=names))
    user.password_hash = access.password_hash if access else None
    tx.exec(delete(Token).where(col(Token.user_id) == tx.user_id))
    for token in access.tokens if access else ():
        tx.insert(token)
    for hook in offered(Grants):
        lines += hook.keep_only(tx, access.grants if access else None)
    return lines


def _about_others(tx: Tx, names: list[str], *, are_deleted: bool) -> str:
    listed = ", ".join(names)
    if are_deleted:
        return localise(
            tx,
            "These users were not in the replaced home. Their data is back, but they cannot sign "
            "in. Delete or invite them under Settings, Account, Users: $names",
            names=listed,
        )
    return localise(
        tx,
        "Send these users a new sign-in link under Settings, Account, Users, or delete any that "
        "had left: $names",
        names=listed,
    )
