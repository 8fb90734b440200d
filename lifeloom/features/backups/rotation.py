"""Key rotation: add a key, encrypt everything anew while the service runs, drop the old key.

Each step can be repeated, and a value names its key, so an interrupted rotation only goes on.
"""

import os
import time
from collections.abc import Callable
from itertools import batched
from typing import Any

from psycopg import Connection
from sqlmodel import col, select

from lifeloom.core import clock, failures, outbox
from lifeloom.core.accounts.users import all_user_ids, require_owner
from lifeloom.core.app import KEY_CHECK_SECONDS, App, Tx
from lifeloom.core.database import Lock, alone, unless_backing_up
from lifeloom.core.durable_files import write_durably
from lifeloom.core.errors import PostponedError, SetupError
from lifeloom.core.jobs import Job
from lifeloom.core.key_holders import other_holders
from lifeloom.core.keyring import KEY_ID_BYTES, Keys, read_keys
from lifeloom.core.outbox import Task
from lifeloom.core.storage import overlapped
from lifeloom.core.tables import user_tables
from lifeloom.features.backups.models import TOPIC, Rotation
from lifeloom.features.backups.resealing import reseal_rows

KIND = "rotate_keys"
PATIENCE_SECONDS = 20
# A session that waits for one of our advisory locks may be waiting for this very rotation.
_OPEN_TRANSACTIONS = f"""
    SELECT virtualxid FROM pg_locks JOIN pg_stat_activity a USING (pid)
    WHERE locktype = 'virtualxid' AND datname = current_database() AND usesysid IS NOT NULL
    AND pid <> pg_backend_pid() AND pid NOT IN (
        SELECT pid FROM pg_locks
        WHERE locktype = 'advisory' AND objid = {Lock.ROTATION:d} AND pid IS NOT NULL
    )
"""


def latest(tx: Tx) -> Rotation | None:
    return tx.exec(select(Rotation).order_by(col(Rotation.id).desc()).limit(1)).first()


def start(tx: Tx) -> Rotation:
    """Begin a rotation, or go on with the one that is unfinished."""
    require_owner(tx)
    tx.serialise(KIND)
    rotation = latest(tx)
    if rotation is None or rotation.finished_at:
        number = max(read_keys(tx.app.settings.key_file).keys) + 1
        tx.add(rotation := Rotation(user_id=tx.user_id, key_number=number))
        outbox.enqueue(tx, KIND, [rotation.id])
    else:
        failures.retry(tx, rotation.id)
    tx.announce(TOPIC)
    return rotation


def failure(tx: Tx, rotation: Rotation) -> dict[str, str] | None:
    return failures.errors_of(tx, KIND).get(rotation.id)


def _rotate(app: App, due: list[Task]) -> None:
    [task] = due
    with alone(app.database_url, Lock.ROTATION) as connection:
        with app.transaction(task.user_id) as tx:
            rotation = tx.need(Rotation, task.subject)
        if rotation.finished_at:
            return
        number = rotation.key_number
        keys = _change_keys(app, lambda keys: {number: os.urandom(32)} | keys)
        old_ids = [each.to_bytes(KEY_ID_BYTES) for each in keys if each < max(keys)]
        # From this new proof every process learns of the key, or stops if it cannot.
        connection.execute("UPDATE instance SET key_proof = %s", [app.keyring.seal(b"lifeloom")])
        time.sleep(KEY_CHECK_SECONDS)
        is_clean = False
        while not is_clean:
            _outlast_transactions(connection)
            is_clean = _reseal_everything(app, connection, rotation, old_ids)
        _count(app, rotation)  # durable, unlike the commits before it
        if not (kept_for := other_holders(app.settings)):
            _change_keys(app, lambda keys: {n: key for n, key in keys.items() if n >= number})
        with app.transaction(task.user_id) as tx:
            outbox.finish(tx, due)
            done = tx.need(Rotation, rotation.id)
            done.finished_at, done.kept_for = clock.now(), kept_for
            tx.announce(TOPIC)


def _change_keys(
    app: App, change: Callable[[dict[int, bytes]], dict[int, bytes]]
) -> dict[int, bytes]:
    from filelock import FileLock

    path = app.settings.key_file
    with unless_backing_up(app.engine) as is_free:
        if not is_free:
            raise _busy()
        try:
            with FileLock(path.with_name(f"{path.name}.lock")):  # another instance may share it
                stored = read_keys(path)
                keys = dict(sorted(change(stored.keys).items()))
                write_durably(path, Keys(keys, stored.hash_key).text().encode())
        except OSError as error:
            raise SetupError(
                "The key file $path cannot be replaced ($reason). Let the worker write to its "
                "folder, then rotate again.",
                path=path,
                reason=error.strerror,
            ) from None
    app.keyring.refresh()
    return keys


def _busy() -> PostponedError:
    return PostponedError("The rotation waits for a backup or another long task to end.")


def _outlast_transactions(connection: Connection[Any]) -> None:
    """One that is open now could still commit a value under the old key."""
    waiting = set(connection.execute(_OPEN_TRANSACTIONS))
    deadline = time.monotonic() + PATIENCE_SECONDS
    while waiting := waiting & set(connection.execute(_OPEN_TRANSACTIONS)):
        if time.monotonic() > deadline:
            raise _busy()
        time.sleep(0.05)


def _reseal_everything(
    app: App, connection: Connection[Any], rotation: Rotation, old_ids: list[bytes]
) -> bool:
    """One pass. Whether it found nothing under an old key."""
    is_clean, tables = True, user_tables(connection)
    for user_id in all_user_ids(app):
        for table in tables:
            for steps in batched(reseal_rows(app, user_id, table, old_ids), 10):
                _count(app, rotation, rows=sum(step.resealed for step in steps))
                is_clean &= not any(step.resealed or step.missed for step in steps)
        files = app.files.storage.list(str(user_id))
        outcomes = overlapped(lambda file: app.files.reseal(file.name), files, lambda f: f.size)
        for group in batched(outcomes, 200):
            if resealed := sum(group):
                _count(app, rotation, files=resealed)
                is_clean = False
    return is_clean


def _count(app: App, rotation: Rotation, rows: int = 0, files: int = 0) -> None:
    with app.transaction(rotation.user_id) as tx:
        add = "row_count = row_count + %s, file_count = file_count + %s"
        tx.sql(f"UPDATE key_rotations SET {add} WHERE id = %s", rows, files, rotation.id)
        tx.announce(TOPIC)


ROTATE = Job(KIND, _rotate)
