"""Maintenance that deletes half of 100,000 events, while someone chats.

python -m benchmarks.maintenance [EVENTS]
"""

import sys
import tempfile
import time
from datetime import UTC, datetime, timedelta
from itertools import batched
from pathlib import Path

from benchmarks.measure import milliseconds, report, spread
from tests.harness.fake_model import FakeModel
from tests.harness.instance import LEAN, Instance


def fill(owner, count):
    now = datetime.now(UTC)
    for numbers in batched(range(count), 1000):
        events = [
            {
                "source": "benchmark",
                "external_id": str(n),
                "kind": "message",
                "text": f"Order {n} of item{n % 997} ships from depot{n % 53} 订单已发货",
                "occurred_at": (now - timedelta(days=730 * n / count)).isoformat(),
            }
            for n in numbers
        ]
        owner.write("/events", events=events)


def main(count):
    with (
        tempfile.TemporaryDirectory() as folder,
        FakeModel() as model,
        Instance(Path(folder), **LEAN, **model.environment) as instance,
    ):
        owner, worker = instance.owner, instance.part("worker")

        def turn():
            return milliseconds(lambda: owner.write("/chat", message="Where is item7 from depot3?"))

        fill(owner, count)
        report("Chat before", spread([turn() for _ in range(20)]))
        doomed = owner.ok("PATCH", "/settings/retention", json={"keep_days": 365})["events"]
        before, started, turns, sizes = worker.memory_info().rss, time.monotonic(), [], []
        owner.write("/runs/maintenance")
        while (status := owner.read("/status"))["pending"] or len(turns) < 2:
            turns.append(turn())
            sizes.append(worker.memory_info().rss)
            time.sleep(0.5)
        assert not status["failed"]
        assert owner.read("/settings/retention/preview", keep_days=366)["events"] == 0
        report("Deleted", f"{doomed:,} of {count:,} events in {time.monotonic() - started:.0f} s")
        report("Growth of the worker's memory", f"{(max(sizes) - before) / 1e6:.0f} MB")
        report("Chat meanwhile", spread(turns))


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100_000)
