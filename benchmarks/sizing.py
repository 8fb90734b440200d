"""What one user's day costs in CPU and storage, and so what 10,000 users need.

Items arrive one at a time, as they do in life, with the default settings. Needs Dovecot.

python -m benchmarks.sizing [TIMES]
"""

import asyncio
import random
import sys
import tempfile
import time
from collections import Counter
from pathlib import Path

from temporalio.client import Client
from temporalio.testing import ActivityEnvironment

from activities.sweep import SweepSteps
from benchmarks.measure import PARTS, cpu_by_part, megabytes_by_part, report
from lifeloom.core.app import SYSTEM
from lifeloom.core.offers import all_offers
from lifeloom.services.sources.syncing import TICK
from tests.harness.dovecot import Dovecot
from tests.harness.fake_model import FakeModel
from tests.harness.instance import Instance
from tests.harness.servers import wait_until
from tests.pictures import busy_screenshot
from tests.proofs import samples
from tests.sources.conftest import letter

USERS = 10_000
TIMES = int(sys.argv[1]) if sys.argv[1:] else 10
DAY = 86_400
SWEEPS = 288
WORDS = ["the", "invoice", "for", "March", "is", "due", "Friday", "meeting", "moved", "酒店"]


class Day:
    """One user, and each thing that happens in their day."""

    def __init__(self, instance, model, dovecot):
        self.instance, self.person, self.dovecot = instance, instance.owner, dovecot
        self.person.use(model)
        self.box, self.chance = dovecot.new_account(), random.Random(1)
        self.person.write("/sources", kind="imap", config=self.box)

    def screenshot(self):
        self.person.upload(busy_screenshot(self.chance.randrange(10**6)))

    def mail(self):
        text = " ".join(self.chance.choices(WORDS, k=300))
        self.dovecot.deliver(self.box, letter(f"Invoice {self.chance.random()}", text))
        self.poll()

    def poll(self):
        with self.person.transaction() as tx:
            tx.sql("UPDATE sources SET next_sync_at = now()")
        self._trigger("sync")

    def message(self):
        text = samples.payment_text("Shop", f"{self.chance.uniform(1, 900):.2f}").decode()
        self.person.write("/phone/messages", **{"from": "95555", "text": text})

    def chat(self):
        self.person.write("/chat", message="When is the invoice due?")

    def search(self):
        self.person.search("invoice for March")

    def reasoning(self):
        self.person.write("/runs/reasoning")

    def nightly(self):
        self.person.write("/runs/digest")
        self.person.write("/runs/maintenance")

    def _trigger(self, name):
        async def trigger():
            client = await Client.connect(self.instance.addresses.temporal_address)
            await client.get_schedule_handle(f"{name}-user-{self.person.user_id}").trigger()

        asyncio.run(trigger())

    def settle(self):
        def is_idle():
            with self.instance.app.transaction(SYSTEM) as system:
                return not system.sql("SELECT FROM outbox WHERE due_at <= now()").rowcount

        wait_until(lambda: time.sleep(0.7) or is_idle(), 300)

    def stored(self):
        with self.person.transaction() as tx:
            tables = tx.sql("SELECT pg_database_size(current_database())").scalar()
        return tables, sum(p.stat().st_size for p in (self.instance.home / "files").rglob("*.*"))


POLLS = DAY // TICK.seconds
# How often each happens in a day. A mail's cost includes the poll that finds it.
HABITS = {
    Day.screenshot: 10,
    Day.mail: 40,
    Day.poll: POLLS - 40,
    Day.message: 20,
    Day.chat: 10,
    Day.search: 10,
    Day.reasoning: 24,
    Day.nightly: 1,
}


def used_by(instance, action):
    """CPU seconds of each part, and the seconds that passed."""
    before, started = cpu_by_part(instance), time.monotonic()
    action()
    after = cpu_by_part(instance)
    return {part: after[part] - before[part] for part in PARTS}, time.monotonic() - started


def cost_of(day, habit, idle):
    def repeat(times=TIMES):
        for _ in range(times):
            habit(day)
            day.settle()

    repeat(1)
    stored = day.stored()
    used, seconds = used_by(day.instance, repeat)
    cost = {part: max(used[part] - idle[part] * seconds, 0) / TIMES for part in PARTS}
    tables, files = ((new - old) / TIMES for new, old in zip(day.stored(), stored, strict=True))
    return cost | {"tables": max(tables, 0), "files": files}


def sweep_seconds(instance):
    """For one user, in the worker."""
    all_offers()  # a worker has loaded them
    step, started = SweepSteps(instance.app).wake_users, time.process_time()
    for _ in range(100):
        ActivityEnvironment().run(step, 0)
    return (time.process_time() - started) / 100


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        FakeModel() as model,
        Dovecot() as dovecot,
        Instance(Path(folder)) as instance,
    ):
        day, daily = Day(instance, model, dovecot), Counter()
        day.settle()
        time.sleep(10)
        used, seconds = used_by(instance, lambda: [day.settle() for _ in range(20)])
        idle = {part: used[part] / seconds for part in PARTS}
        for habit, times in HABITS.items():
            cost = cost_of(day, habit, idle)
            daily.update({name: times * value for name, value in cost.items()})
            cpu = ", ".join(f"{part} {1000 * cost[part]:.0f} ms" for part in PARTS)
            sizes = f"{cost['tables'] / 1000:.0f} kB of tables, {cost['files'] / 1000:.0f} of files"
            report(f"{habit.__name__} × {times}", f"{cpu}; {sizes}")
        daily["worker"] += SWEEPS * (sweep := sweep_seconds(instance))
        report(f"sweep × {SWEEPS}", f"worker {1000 * sweep:.1f} ms")
        report("Memory", {name: round(mb) for name, mb in megabytes_by_part(instance).items()})
    for part in PARTS:
        report(f"{USERS:,} users, {part}", f"{daily[part] * USERS / DAY:.1f} cores on average")
    for kind in ("tables", "files"):
        report(f"{USERS:,} users, {kind}", f"{daily[kind] * USERS * 365 / 1e12:.1f} TB a year")


if __name__ == "__main__":
    main()
