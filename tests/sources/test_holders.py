"""An item that several sources or files hold, and sources that are removed and added again."""

from itertools import permutations

import pytest

from lifeloom.services.events.stream import delete_event
from lifeloom.services.intake import uploads
from lifeloom.services.sources import holders, managing
from tests.calendar.conftest import agenda, ics, vevent
from tests.calendar.servers import Published
from tests.calendar.test_vault import owner  # noqa: F401
from tests.sources.conftest import Connected, events_of, letter


def titles(account, **equal):
    return sorted(event.title for event in events_of(account, **equal))


def remove(source, *, erase):
    with source.account.transaction() as tx:
        managing.remove(tx, source.id, erase)


def holder_of(account, dovecot, name, *mails):
    """Returns what removes it, with its data."""
    if name.startswith("imap"):
        dovecot.deliver(box := dovecot.new_account(), *mails)
        (source := Connected(account, "imap", box)).sync()
        return lambda: remove(source, erase=True)
    separator = b"From mei@example.org Sun Mar  1 09:00:00 2026\n"
    with account.transaction() as tx:
        upload = uploads.accept(tx, "all.mbox", b"".join(separator + mail for mail in mails))
    account.work("import")

    def remove_file():
        with account.transaction() as tx:
            holders.remove_upload(tx, upload.id)

    return remove_file


@pytest.mark.parametrize("first_out", [0, 1])
@pytest.mark.parametrize(
    "names", [("imap", "imap 2"), ("mbox", "mbox 2"), *permutations(["imap", "mbox"])]
)
def test_shared_mail_goes_with_its_last_holder(account, dovecot, names, first_out):
    shared = letter("shared")
    removals = [holder_of(account, dovecot, name, shared, letter(name)) for name in names]
    assert titles(account) == sorted([*names, "shared"])
    removals[first_out]()
    assert titles(account) == [names[1 - first_out], "shared"]
    removals[1 - first_out]()
    assert titles(account) == []
    holder_of(account, dovecot, "imap", shared)
    assert titles(account) == ["shared"]


def test_a_calendar_that_is_added_again_catches_up(account):
    kept, cancelled, deleted = (vevent(uid=name, title=name) for name in ("a", "b", "c"))
    with Published(ics(kept, cancelled, deleted)) as feed:
        (source := Connected(account, "ics", {"url": f"{feed.origin}/secret.ics"})).sync()
        first, _, last = events_of(account)
        with account.transaction() as tx:
            delete_event(tx, last.id)
        remove(source, erase=False)
        feed.body = ics(kept, deleted)
        Connected(account, "ics", {"url": f"{feed.origin}/secret.ics"}).sync()
    assert (agenda(account), events_of(account)[0].id) == (["01-07 09:00 a"], first.id)


def test_folders_share_notes_and_catch_up(owner, tmp_path):  # noqa: F811
    def left():
        return [title for title in titles(owner, kind="note") if title.startswith("Held")]

    (inner := tmp_path / "inner").mkdir()
    for path in (tmp_path / "Held outside.md", inner / "Held inside.md", inner / "Held once.md"):
        path.write_text(f"Words about {path.stem}")
    outer, nested = (Connected(owner, "vault", {"folder": str(at)}) for at in (tmp_path, inner))
    outer.sync(), nested.sync()
    remove(outer, erase=True)
    assert left() == ["Held inside", "Held once"]
    remove(nested, erase=False)
    (inner / "Held once.md").unlink()
    (nested := Connected(owner, "vault", {"folder": str(inner)})).sync()
    assert left() == ["Held inside"]
    remove(nested, erase=True)
    assert left() == []
