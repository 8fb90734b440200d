import uuid

import pytest

from infra.restoring import restore
from lifeloom.core import bucket as buckets
from lifeloom.core.bucket import Bucket, BucketError
from lifeloom.core.errors import LifeloomError, NotFoundError, SetupError
from lifeloom.core.settings import Settings
from lifeloom.features.backups import account_deletion
from lifeloom.features.backups.backup import write_backup
from lifeloom.services.events.orphaned_files import delete_orphaned_files
from lifeloom.services.events.stream import delete_upload
from tests.backups.conftest import PASSPHRASE, invite, upload
from tests.backups.seaweed import seaweedfs
from tests.backups.test_backups import stored_files
from tests.backups.test_rotation import (
    rotate,
)
from tests.harness.servers import Sink


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with seaweedfs(tmp_path_factory.mktemp("s3")) as settings:
        yield settings


@pytest.fixture
def s3(server):
    return server | {"s3_prefix": f"homes/{uuid.uuid4().hex}/"}


def changed(settings, **changes):
    return Settings(**settings.model_dump() | changes)


def test_files_move_to_the_bucket_and_are_read_rotated_deleted_and_restored_there(
    machines, owner, s3, tmp_path, time_travel
):
    local = owner.app.settings
    ids = [upload(owner, "from before the bucket")]
    owner = machines.open(changed(local, **s3))
    ids += [upload(owner, "下周去桂林"), upload(owner, "deleted")]
    owner.work("read")
    files, storage = owner.app.files, owner.app.files.storage
    assert not [path for path in (local.home / "files").rglob("*") if path.is_file()]
    assert not any("桂林".encode() in storage.get(file.name) for file in storage.list())

    neighbours = [uuid.UUID(int=ids[2].int + step * 256) for step in (-1, 1)]  # the same folder
    for each in neighbours:
        files.write(owner.user_id, each, "original", b"an orphan")
    with owner.transaction() as tx:
        delete_upload(tx, ids[2])
    with pytest.raises(NotFoundError):
        files.read(owner.user_id, ids[2], "original")
    assert len(list(storage.list(str(owner.user_id)))) == 4
    time_travel.advance(hours=2)
    delete_orphaned_files(owner.app, owner.user_id)
    assert rotate(owner).file_count == 2

    write_backup(owner.app, path := tmp_path / "one.backup", PASSPHRASE)
    with pytest.raises(LifeloomError, match=r"s3://lifeloom/homes.*--force"):
        restore(machines.bare(**s3), path, PASSPHRASE, force=False, report=print)
    elsewhere = machines.bare(**s3 | {"s3_prefix": uuid.uuid4().hex})
    restore(elsewhere, path, PASSPHRASE, force=False, report=print)
    copy = machines.open(elsewhere).app.files
    read = [copy.read(owner.user_id, each, "original").decode() for each in ids[:2]]
    assert read == ["from before the bucket", "下周去桂林"]

    with pytest.raises(SetupError, match="keeps its files in a bucket"):
        machines.open(local)


def test_deleting_an_account_empties_its_part_of_the_bucket(machines, s3):
    owner = machines.new(**s3)
    leaver, *others = [invite(owner) for _ in range(20)]  # user 21's name starts like user 2's
    for account in (owner, leaver, leaver, others[-1]):
        upload(account, uuid.uuid4().hex)
    account_deletion.close_account(owner.app, leaver.user_id)
    owner.work(account_deletion.KIND)
    assert top_folders(owner) == ["1", "21", "instance"]


def test_a_forced_restore_sets_the_bucket_s_files_aside(machines, s3, tmp_path, monkeypatch):
    upload(owner := machines.new(**s3), "in the backup")
    write_backup(owner.app, path := tmp_path / "one.backup", PASSPHRASE)
    upload(invite(owner), "of a user who came later")
    upload(owner, "added later")
    before, settings = stored_files(owner.app), machines.bare(**s3)

    def broken(bucket, files):
        bucket.put(next(files)[0], b"half")
        raise OSError("No space left on device")

    with monkeypatch.context() as patch, pytest.raises(SetupError, match="nothing was changed"):
        patch.setattr(Bucket, "fill", broken)
        restore(settings, path, PASSPHRASE, force=True, report=print)
    assert stored_files(owner.app) == before
    restore(settings, path, PASSPHRASE, force=True, report=print)
    copy = machines.open(settings)
    after = stored_files(copy.app)
    aside = {name.partition("/")[2]: after[name] for name in after if name.startswith("replaced-")}
    assert aside == before and top_folders(copy)[: -len(aside)] == ["1", "instance"]


def top_folders(account):
    return [file.name.partition("/")[0] for file in account.app.files.storage.list()]


def test_two_instances_cannot_share_a_place(machines, s3):
    machines.new(**s3)
    with pytest.raises(SetupError, match="LIFELOOM_S3_PREFIX"):
        machines.new(**s3)


def test_only_the_given_address_and_keys_are_used(s3, monkeypatch):
    with pytest.raises(SetupError, match="LIFELOOM_S3_SECRET_ACCESS_KEY"):
        Settings(**s3 | {"s3_secret_access_key": None})
    with Sink() as decoy:
        for name in ("AWS_ENDPOINT_URL_S3", "AWS_METADATA_ENDPOINT", "AWS_SESSION_TOKEN"):
            monkeypatch.setenv(name, decoy.origin)
        Bucket(Settings(**s3)).put("a", b"b")
        with pytest.raises(BucketError, match="SignatureDoesNotMatch"):
            Bucket(Settings(**s3 | {"s3_secret_access_key": "wrong"})).get("a")
    assert decoy.received == [] and Bucket(Settings(**s3)).get("a") == b"b"


def test_work_waits_while_the_bucket_is_down(machines, s3, monkeypatch, time_travel):
    owner = machines.new(**s3)
    upload(owner, "read later")
    monkeypatch.setattr(buckets, "RETRIES", 0)
    with Sink() as broken, monkeypatch.context() as patch:
        broken.answers = [(503, b"")] * 5
        down = Bucket(Settings(**s3 | {"s3_endpoint": broken.origin}))
        patch.setattr(owner.app.files, "storage", down)
        for _ in range(4):  # more attempts than a faulty task gets
            owner.work("read")
            time_travel.advance(minutes=1)
    owner.work("read")
    with owner.transaction() as tx:
        assert (len(broken.received), tx.sql("SELECT count(*) FROM events").scalar()) == (4, 1)
