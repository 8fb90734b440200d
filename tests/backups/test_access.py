"""A restore revives no credential."""

from contextlib import contextmanager

import pytest
from sqlmodel import select

from infra import restoring
from infra.stopped import started_database
from lifeloom.core import clock, schema
from lifeloom.core.accounts import credentials, passwords, users
from lifeloom.core.accounts.credentials import authenticate, issue
from lifeloom.core.app import App
from lifeloom.core.errors import UnauthenticatedError
from lifeloom.features.backups.account_deletion import close_account
from lifeloom.features.backups.backup import write_backup
from lifeloom.features.chat_apps import chats
from lifeloom.features.chat_apps.models import Bot, Chat
from lifeloom.services.feed.models import Note
from tests.backups.conftest import PASSPHRASE, invite
from tests.backups.test_backups import restore
from tests.conftest import Account

OLD, NEW = "the old password", "the new password"


def grant(account):
    """A password, two linked accounts, and the kind and secret of each credential by its name."""
    kinds = {"kept": "api", "revoked": "api", "browser": "login", "invitation": "link"}
    with account.transaction() as tx:
        passwords.set_password(tx, OLD, None)
        own = {"user_id": tx.user_id, "kind": "slack"}
        bot = Bot(**own, identity=tx.user_id, name="", credentials={}, state_since=clock.now())
        tx.insert(bot)
        for number, name in enumerate(("Work", "Old job"), 10 * tx.user_id):
            where = {"bot_id": bot.id, "account": number, "label": number, "remote_id": name}
            tx.add(Chat(**own, **where, name=name, is_group=False, is_allowed=True, notifies=True))
        return {name: (issue(tx, kind, name)[1], kind) for name, kind in kinds.items()}


def working(app, granted):
    return [name for name, (secret, kind) in granted.items() if authenticate(app, secret, kind)]


def told(account):
    with account.transaction() as tx:
        return " ".join(tx.exec(select(Note.content)))


def linked(account):
    with account.transaction() as tx:
        return [chat.name for chat in chats.list_chats(tx)]


@pytest.mark.parametrize("is_interrupted", [False, True])
def test_in_an_empty_home_all_is_void_and_users_are_told(
    machines, owner, tmp_path, monkeypatch, is_interrupted
):
    granted = grant(guest := invite(owner))
    write_backup(owner.app, path := tmp_path / "one.backup", PASSPHRASE)
    if is_interrupted:
        monkeypatch.setattr(restoring, "settle_access", lambda *_: (False, []))
    restore(settings := machines.bare(), path)
    owner = machines.open(settings)
    guest = Account(owner.app, guest.user_id)
    with guest.transaction() as tx:
        user = users.current_user(tx)
    assert (working(owner.app, granted), linked(guest), user.password_hash) == ([], [], None)
    assert all(told(guest).count(each) == 1 for each in ("password", "kept, revoked", "Old job"))
    assert user.name in told(owner)


def test_a_move_to_another_machine_can_keep_all_access(machines, owner, tmp_path):
    granted = grant(guest := invite(owner))
    write_backup(owner.app, path := tmp_path / "one.backup", PASSPHRASE)
    restore(settings := machines.bare(), path, keep_access=True)
    guest = Account(machines.open(settings).app, guest.user_id)
    assert working(guest.app, granted) == list(granted)
    assert (linked(guest), told(guest)) == (["Work", "Old job"], "")


@contextmanager
def embedded(settings):
    with started_database(settings, print) as url:
        app = App.open(settings, url, schema.prepare_database(settings, url))
        yield Account(app, users.owner_id(app))
        app.engine.dispose()


def test_over_the_same_home_access_stays_as_it_was_there(machines, tmp_path):
    settings = machines.bare().model_copy(update={"database_url": None})
    restoring.Layout(settings.home).create()
    with embedded(settings) as owner:
        granted, of_leaver = grant(owner), grant(leaver := invite(owner))
        write_backup(owner.app, path := tmp_path / "one.backup", PASSPHRASE)
        with owner.transaction() as tx:
            credentials.revoke_secret(tx, granted["revoked"][0])
            passwords.set_password(tx, NEW, None)  # which ends the browser and the invitation
            granted["later"] = issue(tx, "api", "later")[1], "api"
            chats.remove_chat(tx, chats.list_chats(tx)[1].id)
        close_account(owner.app, leaver.user_id)
    restore(settings, path, force=True, keep_access=True)  # what the home knows comes first
    with embedded(settings) as owner:
        assert working(owner.app, granted) == ["kept", "later"] and linked(owner) == ["Work"]
        assert working(owner.app, of_leaver) == [] and "cannot sign in" in told(owner)
        assert passwords.check_password(owner.app, "owner", NEW, "", "") == owner.user_id
        with pytest.raises(UnauthenticatedError):
            passwords.check_password(owner.app, "owner", OLD, "", "")
