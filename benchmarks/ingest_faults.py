"""Kills everything with 100 analyses in flight, then takes the model away for a minute.

python -m benchmarks.ingest_faults
"""

import tempfile
import time
from collections import Counter
from pathlib import Path

from benchmarks.measure import report
from tests.harness.fake_model import Fail, FakeModel
from tests.harness.instance import Instance
from tests.harness.servers import wait_until
from tests.pictures import screenshot

COUNT = 100


def upload_and_wait_for_reading(owner, label):
    ids = [owner.upload(screenshot([f"{label} {n}"], (600, 400))) for n in range(COUNT)]
    wait_until(lambda: owner.read("/status")["pending_by_kind"].get("analyse") == COUNT, 120)
    return ids


def check(name, owner, ids):
    seconds = time.monotonic()
    owner.settle(600)
    events = owner.items("/events", kind="screenshot", limit=200)
    analysed = Counter(event["upload_id"] for event in events if event["summary"])
    lost, doubled = sum(not analysed[each] for each in ids), sum(analysed[each] > 1 for each in ids)
    figure = f"{lost} lost, {doubled} doubled; finished {time.monotonic() - seconds:.0f} s later"
    report(name, figure, "none", not (lost or doubled))


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        FakeModel(delay=120) as model,
        Instance(Path(folder), OCR="off", **model.environment) as instance,
    ):
        ids = upload_and_wait_for_reading(instance.owner, "killed")
        instance.kill_all()
        model.delay = 1
        check("Everything killed", instance.start().owner, ids)

        model.outage = Fail(503)
        ids = upload_and_wait_for_reading(instance.owner, "outage")
        time.sleep(60)
        model.outage = None
        check("Model down for a minute", instance.owner, ids)


if __name__ == "__main__":
    main()
