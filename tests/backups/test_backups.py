import errno
from datetime import UTC, datetime, time, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlmodel import select

from infra import restoring
from lifeloom.core import clock, outbox
from lifeloom.core.errors import LifeloomError
from lifeloom.core.keyring import create_key_file
from lifeloom.core.storage import Folder
from lifeloom.core.upload_limits import MAX_UPLOAD_BYTES
from lifeloom.features.backups import backup, schedule
from lifeloom.features.backups.backup import write_backup
from lifeloom.features.backups.models import Backup
from lifeloom.services.events.stream import delete_upload
from lifeloom.services.feed.digest import is_due
from lifeloom.services.feed.models import Note
from lifeloom.services.gateway import approvals
from lifeloom.services.gateway.models import Approval
from lifeloom.services.notify import sending
from lifeloom.services.notify.models import Push, Receiver
from lifeloom.services.todos.models import Todo
from lifeloom.services.todos.timing import REMIND_KIND
from tests.backups.conftest import PASSPHRASE, everything, invite, large_upload, upload
from tests.conftest import Account
from tests.harness.servers import Sink

CHANGED = {"instance", "marks", "notes"}  # a note says who needs a new sign-in link


def restore(settings, path, passphrase=PASSPHRASE, force=False, **options):
    return restoring.restore(settings, path, passphrase, force=force, report=print, **options)


def stored_files(app):
    return {file.name: app.files.storage.get(file.name) for file in app.files.storage.list()}


def test_a_backup_is_of_one_moment_while_uploads_and_deletions_go_on(
    machines, owner, tmp_path, monkeypatch, time_travel
):
    guest = invite(owner)
    doomed = upload(owner, "deleted during the backup")
    upload(guest, "下周去桂林")
    for account in (owner, guest):
        account.work("read")
    with guest.transaction() as tx:
        vector = str([0.25] * 384)
        tx.sql(
            "INSERT INTO passage_vectors SELECT user_id, number, 1, 384, %s::halfvec FROM passages",
            vector,
        )
    rows, files = everything(owner.app, but=CHANGED), stored_files(owner.app)
    act_as, interruptions = backup.act_as, []

    def interrupted(connection, user_id):
        act_as(connection, user_id)
        if user_id == owner.user_id and not interruptions:
            interruptions.append(upload(guest, "added during the backup"))
            with owner.transaction() as tx:
                delete_upload(tx, doomed)

    monkeypatch.setattr(backup, "act_as", interrupted)
    contents = write_backup(owner.app, path := tmp_path / "one.backup", PASSPHRASE)
    assert (contents.users, contents.files, contents.unreadable) == (2, 2, 0)
    assert path.stat().st_mode & 0o777 == 0o600 and b"hash_key" not in path.read_bytes()

    restore(settings := machines.bare(), path)
    copy = machines.open(settings)
    assert everything(copy.app, but=CHANGED) == rows
    assert stored_files(copy.app) == files
    assert definitions(copy) == definitions(owner)
    assert invite(copy).user_id == guest.user_id + 1

    time_travel.advance(hours=2)
    schedule.clear_up(owner.app)
    assert [doomed.hex in name for name in stored_files(owner.app)] == [False, False]


def definitions(account):
    queries = (
        "SELECT indexdef FROM pg_indexes WHERE schemaname = 'public'",
        "SELECT conname, pg_get_constraintdef(oid) FROM pg_constraint",
        "SELECT tgname, tgenabled FROM pg_trigger WHERE NOT tgisinternal",
        "SELECT relname FROM pg_class WHERE relforcerowsecurity",
    )
    with account.transaction() as tx:
        return [sorted(tx.sql(query)) for query in queries]


def test_a_failed_restore_leaves_nothing_and_nothing_is_overwritten_unasked(
    machines, owner, tmp_path, monkeypatch
):
    upload(owner, "kept")
    lost = upload(owner, "lost before the backup")
    owner.app.files.delete(owner.user_id, lost)
    path = tmp_path / "one.backup"
    assert write_backup(owner.app, path, PASSPHRASE).unreadable == 1
    (cut := tmp_path / "cut").write_bytes(path.read_bytes()[:-1])
    settings = machines.bare()
    for file, passphrase, words in ((path, "not the one", "wrong"), (cut, PASSPHRASE, "damaged")):
        with pytest.raises(LifeloomError, match=words):
            restore(settings, file, passphrase)
        assert not settings.home.parent.exists()

    create_key_file(settings.key_file)
    other_key = settings.key_file.read_text()
    with pytest.raises(LifeloomError, match=r"key\.json.*--force"):
        restore(settings, path)

    def full_disk(*_):
        raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patch, pytest.raises(LifeloomError, match="No space left"):
        patch.setattr(Folder, "fill", full_disk)
        restore(settings, path, force=True)
    assert [each.read_text() for each in settings.key_file.parent.glob("key*")] == [other_key]

    restore(settings, path, force=True)
    [aside] = settings.key_file.parent.glob("key.json.replaced-*")
    assert aside.read_text() == other_key
    files = stored_files(machines.open(settings).app)
    with monkeypatch.context() as patch, pytest.raises(LifeloomError, match="never overwritten"):
        patch.delattr(Path, "rename")  # that Lifeloom may be serving from these files
        restore(settings, path, force=True)
    assert stored_files(machines.open(settings).app) == files == stored_files(owner.app)


def test_a_lost_part_of_a_large_file_is_counted(owner, tmp_path):
    with owner.transaction() as tx:
        large_upload(tx, bytes(MAX_UPLOAD_BYTES + 1))
    path, storage = tmp_path / "one.backup", owner.app.files.storage
    assert write_backup(owner.app, path, PASSPHRASE).unreadable == 0
    storage.delete(next(storage.list()).name)
    assert write_backup(owner.app, path, PASSPHRASE).unreadable == 1


def test_a_restore_repeats_no_action_or_push_and_loses_no_request(
    machines, owner, tmp_path, time_travel
):
    time_travel.moment = (clock.now() + timedelta(1)).replace(hour=2)
    later = clock.now() + timedelta(days=5)
    with Sink() as sink:
        with owner.transaction() as tx:
            tx.add(Receiver(user_id=tx.user_id, kind="webhook", address=sink.origin))
            tx.flush()
            sending.push(tx, None, "a", "Queued at the backup", "", {"url": "/"})
            for title, due in (("Meanwhile", clock.now() + timedelta(hours=1)), ("Later", later)):
                tx.add(todo := Todo(user_id=tx.user_id, title=title, due_at=due, remind_at=due))
                outbox.enqueue(tx, REMIND_KIND, [todo.id], due)
            for status in ("pending", "approved"):
                shown = {"tool": "send_email", "arguments": {}, "preview": status, "door": "chat"}
                expiry = clock.now() + timedelta(days=1)
                tx.add(Approval(user_id=tx.user_id, status=status, expires_at=expiry, **shown))
        write_backup(owner.app, path := tmp_path / "one.backup", PASSPHRASE)
        restore(settings := machines.bare(), path)
        time_travel.advance(days=3, hours=10)  # in which the old instance is still running
        copy = machines.open(settings)
        copy.work(REMIND_KIND, "push")
        assert sink.received == []
        with copy.transaction() as tx:
            assert not is_due(tx)
            assert [push.status for push in tx.exec(select(Push))] == ["uncertain"] * 3
            titles = " ".join(note.title for note in tx.exec(select(Note)))
            assert all(each in titles for each in ("Meanwhile", "digest", "Restored from"))
            for approval in tx.exec(select(Approval)).all():
                assert approval.expires_at == clock.now() + timedelta(days=1)
                assert approvals.reject(tx, approval.id)  # possible only while it is pending
        time_travel.moment = later
        copy.work(REMIND_KIND, "push")
        assert [b"Later" in body for _, _, body in sink.received] == [True]


def test_scheduled_backups_keep_the_newest_and_report_a_failure_once(owner, tmp_path, time_travel):
    (folder := tmp_path / "disk").mkdir()
    (by_hand := folder / "lifeloom-2001-01-01-000000.backup").touch()
    options = {"every": "day", "folder": str(folder), "keep": 1, "passphrase": PASSPHRASE}
    refused = {
        "exists": {"folder": "relative"},
        "outside": {"folder": str(owner.app.settings.home)},
        "at least 8": {"passphrase": "short"},
    }
    owner.app.settings.home.mkdir(exist_ok=True)
    for words, change in refused.items():
        with pytest.raises(LifeloomError, match=words), owner.transaction() as tx:
            schedule.change_options(tx, options | change)
    guest = Account(owner.app, invite(owner).user_id)
    with pytest.raises(LifeloomError, match="Only the owner"), guest.transaction() as tx:
        schedule.change_options(tx, options)
    with owner.transaction() as tx:
        schedule.change_options(tx, options)

    def after(**duration):
        time_travel.advance(**duration)
        owner.work(schedule.KIND)
        with owner.transaction() as tx:
            rows = tx.exec(select(Backup).order_by(Backup.id)).all()
            return [bool(row.error) for row in rows], len(tx.exec(select(Note)).all())

    assert after(days=3) == ([False], 0)  # the missed days collapse into one
    away = folder.rename(tmp_path / "unplugged")
    assert after(days=1) == after(hours=1) == ([False, True], 1)
    away.rename(folder)
    assert after(hours=1) == ([False], 1)
    assert sorted(folder.iterdir()) == [by_hand, folder / backup.dated_name()]


@given(
    st.datetimes(datetime(2026, 1, 1), datetime(2028, 1, 1), timezones=st.just(UTC)),  # noqa: DTZ001
    st.sampled_from(["Europe/Warsaw", "Asia/Shanghai", "America/Santiago"]),
    st.sampled_from([("day", 1), ("week", 7)]),
)
def test_the_next_backup_is_at_the_local_hour_and_within_its_period(now, zone, period):
    options = schedule.BackupOptions(every=period[0], at=time(2, 30))
    due = schedule.following(options, now.astimezone(ZoneInfo(zone)))
    assert due.time() == options.at
    assert now < due.astimezone(UTC) <= now + timedelta(days=period[1], hours=1)
