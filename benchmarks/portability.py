"""Backup, restore, export and key rotation through the command line, beside pg_dump and tar.

python -m benchmarks.portability [EVENTS ...]
"""

import os
import random
import statistics
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from benchmarks.measure import milliseconds, report
from infra.programs import POSTGRES
from lifeloom.core.database import connect_as_given
from lifeloom.services.events.models import Upload
from lifeloom.services.intake.originals import ORIGINAL
from tests.harness.instance import LEAN, Instance

EVENTS_FOR_A_FILE = 25
FILE_BYTES = 400_000
WORDS = [f"word{number}" for number in range(5000)]


def fill(instance, events):
    chance, owner = random.Random(1), instance.owner
    weights = [1 / rank for rank in range(1, len(WORDS) + 1)]
    for start in range(0, events, 1000):
        texts = (" ".join(chance.choices(WORDS, weights, k=40)) for _ in range(1000))
        owner.add(*texts, occurred_at=f"{2000 + start // 1000 % 25}-03-01T09:00:00Z")
    with owner.transaction() as tx:
        for number in range(events // EVENTS_FOR_A_FILE):
            upload = Upload(
                user_id=tx.user_id,
                digest=chance.randbytes(16),
                filename=f"{number}.png",
                media_type="image/png",
                size=FILE_BYTES,
                occurred_at=tx.sql("SELECT now()").scalar(),
            )
            tx.insert(upload)
            tx.app.files.write(tx.user_id, upload.id, ORIGINAL, chance.randbytes(FILE_BYTES))
    owner.settle()


def timed(name, instance, *arguments):
    """Runs a command. Its memory is the peak of its largest process."""
    started = time.perf_counter()
    process = subprocess.Popen(
        [*instance.command, *arguments], env=instance.environment, stdout=subprocess.DEVNULL
    )
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    assert status == 0, name
    report(name, f"{seconds:.1f} s, {usage.ru_maxrss / 1000:.0f} MB of memory")
    return seconds


def by_hand(instance, folder):
    """What the manuals of similar products prescribe. It neither encrypts nor verifies."""
    programs = POSTGRES.prefix(instance.app.settings.cache) / "bin"
    dump, archive, files = folder / "dump", folder / "files.tar", folder / "unpacked"
    files.mkdir()
    with connect_as_given(instance.superuser_url()) as connection:
        connection.execute("CREATE DATABASE restored")
    with connect_as_given(instance.superuser_url("restored")) as connection:
        connection.execute("CREATE EXTENSION vector")  # pg_dump takes the embedded one as built in

    def seconds(*commands):
        return milliseconds(lambda: [subprocess.run(each, check=True) for each in commands]) / 1000

    backup = seconds(
        [programs / "pg_dump", "-Fc", "-f", dump, instance.superuser_url()],
        ["tar", "-cf", archive, "-C", instance.home, "files"],
        ["sync", dump, archive],
    )
    restore = seconds(
        [programs / "pg_restore", "-1", "-d", instance.superuser_url("restored"), dump],
        ["tar", "-xf", archive, "-C", files],
        ["sync", "-f", files],
    )
    return backup, restore


def searching_during(instance, action):
    samples, done = [], threading.Event()

    def search():
        while not done.wait(0.1):
            samples.append(milliseconds(lambda: instance.owner.search("word300")))

    (thread := threading.Thread(target=search)).start()
    action()
    done.set()
    thread.join()
    return f"median {statistics.median(samples):.0f} ms, slowest {max(samples):.0f} ms"


def measure(folder, events):
    settings = LEAN | {"BACKUP_PASSPHRASE": "for the benchmark"}
    path = folder / "home.backup"
    with Instance(folder / "old", **settings) as old:
        fill(old, events)
        print(f"\n{events:,} events, {events // EVENTS_FOR_A_FILE:,} files")
        backup = timed("backup", old, "backup", path)
        report("size", f"{path.stat().st_size / 1e6:.0f} MB")
        restore = timed("restore", Instance(folder / "new", **settings), "restore", path)
        for name, ours, theirs in zip(
            ("pg_dump and tar", "pg_restore and tar"),
            (backup, restore),
            by_hand(old, folder),
            strict=True,
        ):
            ratio = theirs / ours
            report(name, f"{theirs:.1f} s; we are {ratio:.2f} times as fast", "2", ratio >= 2)
        timed("export", old, "export", folder / "export")
        report("search at rest", searching_during(old, lambda: time.sleep(2)))
        rotating = searching_during(old, lambda: timed("keys rotate", old, "keys", "rotate"))
        report("search during the rotation", rotating)


if __name__ == "__main__":
    for size in map(int, sys.argv[1:] or [5000, 50_000]):
        with tempfile.TemporaryDirectory() as temporary:
            measure(Path(temporary), size)
