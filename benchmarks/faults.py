"""1,000 seeded operations by three users, while parts are killed, the model fails, the disk fills
and Temporal's state is deleted. Then everything that was acknowledged is looked for.

python -m benchmarks.faults [OPERATIONS] [SEED]
"""

import contextlib
import random
import shutil
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil

from benchmarks.faults_operations import OF_THE_OWNER, OPERATIONS
from benchmarks.faults_world import UnansweredError, User, World, link, new_word
from benchmarks.measure import PARTS, report
from infra.layout import Layout
from tests.chat_apps.fake_slack import FakeSlack
from tests.harness.fake_model import Fail, FakeModel
from tests.harness.instance import LEAN, Instance
from tests.harness.mailbox import Mailbox
from tests.harness.servers import Sink, wait_until
from tests.proofs.isolation import SmallDisk, isolate

CLIENTS = 8
OPERATIONS_A_FAULT = 20
MAX_TRIES = 400
DISK_MEGABYTES = 700


class Faults:
    def __init__(self, instance, model, disk):
        self._instance, self._model, self._disk = instance, model, disk
        self.done = Counter()

    def plan(self, chance, count):
        """The fault to start with each of some operations."""
        moments = chance.sample(range(count), max(count // OPERATIONS_A_FAULT, 7))
        kinds = [*PARTS, "model", "disk"]
        more = chance.choices(kinds, [4, 4, 4, 4, 2, 1], k=len(moments) - len(kinds) - 1)
        return dict(zip(moments, ["history", *kinds, *more], strict=True))

    def cause(self, kind, chance):
        if kind == "model":
            self._model.outage = chance.choice([Fail(500), Fail(503), Fail(429)])
            time.sleep(chance.uniform(2, 10))
            self._model.outage = None
        elif kind == "disk":
            with self._disk.filled() as top_up:
                for _ in range(chance.randrange(40, 100)):
                    time.sleep(0.1)
                    top_up()
        elif kind == "history":
            temporal = self._running("Temporal")
            temporal.suspend()
            shutil.rmtree(Layout(self._instance.home).temporal)
            temporal.kill()
        else:
            with contextlib.suppress(psutil.NoSuchProcess):
                self._running(kind).kill()
        self.done[kind] += 1

    def _running(self, part):
        return wait_until(lambda: self._instance.part(part), 120, f"{part} to be started again")


def perform(user, operation, number, refusals):
    """Try until it is acknowledged, each time with a new word. Returns its check."""
    for attempt in range(MAX_TRIES):
        chance = random.Random(f"try {attempt} of {number}")
        try:
            return operation(user, new_word(chance), chance)
        except UnansweredError as error:
            refusals[str(error)] += 1
            time.sleep(min(0.5 + attempt / 4, 2))
    raise AssertionError(f"operation {number} was never acknowledged")


def run(users, faults, count, seed):
    chance, refusals = random.Random(seed), Counter()
    planned = faults.plan(chance, count)
    weights = OPERATIONS | OF_THE_OWNER
    operations = chance.choices(list(weights), list(weights.values()), k=count)
    caused = []

    def step(number):
        own = random.Random(f"{seed} {number}")
        time.sleep(own.uniform(0, 2))
        user = own.choice(users)
        if kind := planned.get(number):
            caused.append((filler if kind == "disk" else striker).submit(faults.cause, kind, own))
        return operations[number].__name__, perform(user, operations[number], number, refusals)

    with (
        ThreadPoolExecutor(4) as striker,
        ThreadPoolExecutor(1) as filler,
        ThreadPoolExecutor(CLIENTS) as clients,
    ):
        checks = list(clients.map(step, range(count)))
    for fault in caused:
        fault.result()
    return checks, refusals


def verdict(name, check):
    try:
        check()
    except (AssertionError, ValueError) as error:
        return f"{name}: {error}"
    return None


def main(count=1000, seed=1):
    isolate()
    with (
        tempfile.TemporaryDirectory() as folder,
        SmallDisk(Path(folder) / "home", DISK_MEGABYTES) as disk,
        FakeModel(delay=0.3) as model,
        Mailbox() as mailbox,
        Sink() as sink,
        FakeSlack() as slack,
        Instance(
            Path(folder), TIMEZONE="UTC", SLACK_URL=f"{slack.origin}/api/", **LEAN
        ) as instance,
    ):
        world, faults = World(model, mailbox, sink), Faults(instance, model, disk)
        people = [instance.owner, instance.new_person(), instance.new_person()]
        users = [User(person, world) for person in people]
        world.owner, world.slack = users[0], slack
        link(instance.owner, slack)
        backups = {"folder": folder, "passphrase": "a passphrase for the fault run"}
        instance.owner.ok("PATCH", "/settings/backups", json=backups)
        try:
            checks, refusals = run(users, faults, count, seed)
            ended = time.monotonic()
            wait_until(lambda: not slack.unacknowledged, 300, "Slack's messages to be taken")
            failed = [failure for user in users for failure in user.settle()]
            settled = time.monotonic() - ended
            lost = list(filter(None, (verdict(*each) for each in checks)))
        finally:
            logs = shutil.copytree(
                Layout(instance.home).logs, tempfile.mkdtemp(), dirs_exist_ok=True
            )
            print(f"Logs: {logs}\nFaults: {dict(faults.done)}")
    print(f"Operations: {dict(Counter(name for name, _ in checks))}")
    print(f"Tries that were not acknowledged: {dict(refusals)}")
    print(f"Outside: {len(mailbox.mails)} mails, {len(sink.received)} pushes")
    print(f"Slack: {len(slack.bubbles)} messages; outcomes: {dict(world.outcomes)}")
    report("All work was finished", f"{settled:.0f} s after the last operation")
    unexplained = sum(n for answer, n in refusals.items() if answer.startswith("500"))
    report("Answers of 500", unexplained, "none", not unexplained)
    report("Tasks that failed", failed or 0, "none", not failed)
    report("Acknowledged, then lost or doubled", "\n  ".join(lost) or 0, "none", not lost)
    report("Outside actions done twice", world.repeated() or 0, "none", not world.repeated())
    return bool(lost or failed or unexplained or world.repeated())


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:])))
