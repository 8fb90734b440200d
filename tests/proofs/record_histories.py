"""Records workflow histories for test_replay.py. Keep the older ones: upgrades meet them.

python -m tests.proofs.record_histories
"""

import asyncio
import gzip
import json
import random
import tempfile
import time
from importlib.metadata import version
from pathlib import Path

from temporalio.client import Client

from benchmarks import faults_operations as operations
from benchmarks.faults_world import User, World, new_word
from tests.harness.fake_model import Fail, FakeModel
from tests.harness.instance import LEAN, Instance
from tests.harness.mailbox import Mailbox
from tests.harness.servers import Sink, wait_until
from tests.proofs import samples

FOLDER = Path(__file__).with_name("histories")
_OF_THE_MACHINE = ("identity", "stackTrace", "name")


def act(user, vault):
    """Takes every workflow through its timers and signals."""
    chance, person, model = random.Random(1), user.person, user.world.model
    for operation in (*[operations.picture] * 30, operations.reminder, *[operations.approval] * 3):
        operation(user, new_word(chance), chance)
    user.settle()
    person.upload(samples.mailbox("old", 3), "old.mbox")
    person.write("/todos", title="Later", due_at="2099-01-01T09:00:00Z")
    person.write("/sources", kind="vault", config={"folder": vault})
    user.chat("please mail undecided", "approvals")
    model.outage = Fail(503)
    person.add("Rent is due", occurred_at=time.time())
    operations.picture(user, "held", chance)
    person.write("/runs/reasoning")
    wait_until(lambda: person.read("/status")["model"]["state"] == "waiting")
    time.sleep(4)
    model.outage = None
    for kind in ("reasoning", "digest", "maintenance", "sync", "weekly"):
        person.write(f"/runs/{kind}")
    user.settle()


def anonymous(value):
    if isinstance(value, list):
        return list(map(anonymous, value))
    if not isinstance(value, dict):
        return value
    is_sticky = "normalName" in value  # such a queue is named after its worker's host
    private = _OF_THE_MACHINE if is_sticky else _OF_THE_MACHINE[:2]
    return {key: anonymous(each) for key, each in value.items() if key not in private}


async def fetch(address):
    """For each workflow and set of kinds of event, the longest history."""
    client, found = await Client.connect(address), {}
    await client.get_schedule_handle("sweep").trigger()
    await asyncio.sleep(10)
    async for run in client.list_workflows():
        history = await client.get_workflow_handle(run.id, run_id=run.run_id).fetch_history()
        shape = run.workflow_type, frozenset(event.event_type for event in history.events)
        found[shape] = max(found.get(shape, history), history, key=lambda each: len(each.events))
    return [
        {"type": name, "id": each.workflow_id, "history": anonymous(each.to_json_dict())}
        for (name, _), each in found.items()
    ]


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        tempfile.TemporaryDirectory() as vault,
        FakeModel(delay=0.3) as model,
        Mailbox() as mailbox,
        Sink() as sink,
        Instance(Path(folder), **LEAN) as instance,
    ):
        act(User(instance.owner, World(model, mailbox, sink)), vault)
        histories = asyncio.run(fetch(instance.addresses.temporal_address))
    FOLDER.mkdir(exist_ok=True)
    path = FOLDER / f"{version('lifeloom')}.json.gz"
    path.write_bytes(gzip.compress(json.dumps(histories).encode(), mtime=0))
    print(f"{path}: {[(each['type'], len(each['history']['events'])) for each in histories]}")


if __name__ == "__main__":
    main()
