"""Deleting a large account, while another user goes on writing.

python -m benchmarks.users [EVENTS ...]
"""

import random
import sys
import tempfile
import time
from itertools import accumulate
from pathlib import Path

from benchmarks.measure import report
from benchmarks.portability import EVENTS_FOR_A_FILE, WORDS
from lifeloom.core.columns import new_id
from lifeloom.core.tables import user_tables
from tests.harness.instance import LEAN, Instance


def delete_account(instance, events):
    leaver, owner, files = instance.new_person(), instance.owner, instance.app.files
    chance, ranks = random.Random(1), list(accumulate(1 / n for n in range(1, len(WORDS) + 1)))
    for _ in range(events // 1000):
        leaver.add(*(" ".join(chance.choices(WORDS, cum_weights=ranks, k=40)) for _ in range(1000)))
    for _ in range(events // EVENTS_FOR_A_FILE):
        files.write(leaver.user_id, new_id(), "original", bytes(4000))
    started, slowest = time.perf_counter(), 0
    owner.ok("DELETE", f"/users/{leaver.user_id}")
    report(f"{events:,} events: closed after", f"{time.perf_counter() - started:.2f} s")
    while "erase" in owner.read("/status")["pending_by_kind"]:
        before = time.perf_counter()
        owner.add("Meanwhile")
        slowest = max(slowest, time.perf_counter() - before)
        time.sleep(0.5)
    report("removed after", f"{time.perf_counter() - started:.1f} s")
    report("the owner's slowest write meanwhile", f"{slowest:.2f} s")
    with leaver.transaction() as tx:
        assert not any(tx.sql(f"SELECT FROM {t.name}").rowcount for t in user_tables(tx.driver()))
    assert not list(files.storage.list(str(leaver.user_id)))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, Instance(Path(folder), **LEAN) as running:
        for size in sys.argv[1:] or (10_000, 100_000):
            delete_account(running, int(size))
