"""The owner's management of users, and leaving."""

from datetime import datetime
from typing import Annotated

from fastapi import Path
from pydantic import BaseModel, ByteSize, Field

from api.access import IMPARTIAL, Full, Owner
from api.routing import ReaderTx, Router
from api.v1.common import Changes, Paged, View
from lifeloom.core import outbox
from lifeloom.core.accounts import credentials, passwords, quota, users
from lifeloom.core.accounts.models import User
from lifeloom.core.accounts.quota import DEFAULT_BYTES, Storage
from lifeloom.core.app import SYSTEM, App
from lifeloom.core.errors import ForbiddenError, InvalidError
from lifeloom.core.paging import Page
from lifeloom.features.backups.account_deletion import close_account
from lifeloom.services.llm import sharing
from lifeloom.services.sources import syncing

router = Router(tags=["users"])
UserId = Annotated[int, Path(ge=1, lt=2**31)]
Allowance = Annotated[
    int | None,
    Field(ge=0, le=10**12, description="tokens a day of the owner's model; null lends none"),
]
Quota = Annotated[
    Annotated[ByteSize, Field(le=10**15)] | None,
    Field(description="bytes of storage, or a size such as `20 GB`; null is no limit"),
]


class Named(BaseModel):
    name: str = Field(max_length=200)


class NewUser(Named):
    allowance: Allowance = None
    quota: Quota = ByteSize(DEFAULT_BYTES)


class UserChanges(Changes):
    allowance: Allowance = None
    quota: Quota = None


class UserView(View):
    id: int
    name: str
    is_owner: bool
    created_at: datetime
    seen_at: datetime | None = Field(description="to the hour; null until the first sign-in")
    allowance: int | None
    tokens_today: int = Field(default=0, description="of the allowance")
    storage: Storage = Field(description="in bytes")


class Invitation(UserView):
    sign_in_link: str


def _view(app: App, user: User) -> UserView:
    with app.transaction(user.id) as tx:
        view = UserView(**user.model_dump(), storage=quota.storage_of(tx))
    if user.allowance is not None:
        view.tokens_today = sharing.borrowed_today(app, user.id)
    return view


def _invitation(app: App, user: User) -> Invitation:
    link = credentials.sign_in_link(app, user.id)
    return Invitation(**_view(app, user).model_dump(), sign_in_link=link)


@router.get("/users")
def list_users(caller: Owner, paging: Paged) -> Page[UserView]:
    """Owner only. The oldest first."""
    return users.list_users(caller.app, paging).map(lambda user: _view(caller.app, user))


@router.post("/users", status_code=201)
def add_user(caller: Owner, body: NewUser) -> Invitation:
    """Owner only. The new user signs in with the link, which works once, within a day."""
    with caller.app.transaction(SYSTEM) as system:
        user = users.add_user(system, body.name, allowance=body.allowance)
    with caller.app.transaction(user.id) as tx:
        quota.set_quota(tx, body.quota)
        outbox.settings_changed(tx)  # creates their schedules
    return _invitation(caller.app, user)


@router.post("/users/{user_id}/invitation", status_code=201)
def invite_again(caller: Owner, user_id: UserId) -> Invitation:
    """Owner only. A new link in place of their earlier ones."""
    with caller.app.transaction(user_id) as tx:
        user = users.invited_user(tx, user_id)
        credentials.void_links(tx)
    return _invitation(caller.app, user)


@router.post("/users/{user_id}/password-reset", status_code=201, dependencies=[IMPARTIAL])
def reset_password(caller: Owner, user_id: UserId) -> Invitation:
    """Owner only. Removes a forgotten password, ends the user's logins and gives a sign-in link.

    The owner's own needs the server's credential: the key file's, or LIFELOOM_OWNER_TOKEN.
    """
    is_own = user_id == caller.user_id
    if is_own and not credentials.is_from_server(caller.app, caller.credential):
        raise ForbiddenError("To reset your own, run `lifeloom user reset owner` on the server.")
    with caller.app.transaction(user_id) as tx:
        user = users.current_user(tx) if is_own else users.invited_user(tx, user_id)
        passwords.remove_password(tx)
    return _invitation(caller.app, user)


@router.patch("/users/{user_id}")
def change_user(caller: Owner, user_id: UserId, changes: UserChanges) -> UserView:
    """Owner only. The allowance applies while the user has no model of their own."""
    with caller.app.transaction(user_id) as tx:
        user = users.invited_user(tx, user_id, lock=True)
        if "allowance" in changes.model_fields_set:
            sharing.set_allowance(tx, changes.allowance)
        if "quota" in changes.model_fields_set:
            quota.set_quota(tx, changes.quota)
            syncing.resume_paused_for_room(tx)
    return _view(caller.app, user)


@router.delete("/users/{user_id}", status_code=202)
def delete_user(caller: Owner, user_id: UserId) -> None:
    """Owner only. The account closes at once; removing its data counts as the owner's `pending`."""
    close_account(caller.app, user_id)


@router.get("/me/storage")
def get_storage(tx: ReaderTx) -> Storage:
    """In bytes. The quota is null if there is no limit."""
    return quota.storage_of(tx)


@router.post("/me/deletion", status_code=202)
def delete_own_account(caller: Full, confirmation: Named) -> None:
    """Delete the caller's account with all that it holds. Send its name to confirm."""
    with caller.transaction() as tx:
        name = users.invited_user(tx, caller.user_id).name
    if confirmation.name.strip().casefold() != name.casefold():
        raise InvalidError("To delete your account, type its name: $name", name=name)
    close_account(caller.app, caller.user_id)
