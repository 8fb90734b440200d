"""Sends oversized, deeply nested and highly compressed input to an instance under a memory cap.

Each must be refused with a reason, or read, within the limits below. Needs Linux.

python -m benchmarks.bombs [WORDS OF A DESCRIPTION...]
"""

import contextlib
import re
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import httpx2
import psutil

from benchmarks.measure import report
from tests.harness.instance import LEAN, Instance
from tests.harness.servers import wait_until
from tests.proofs import bombs, samples
from tests.proofs.isolation import isolate

MEMORY_CAP = 2 * 1024**3  # of each process's data, its threads' stacks included
MAX_MEGABYTES = 1000
MAX_CPU_SECONDS = 5


def upload(name, person, data):
    answer = person.post("/uploads", files={"file": (name, data)}, timeout=600)
    if not answer.is_success:
        return refusal(answer)
    wait_until(lambda: not person.read("/status")["pending"] or time.sleep(0.5), 600)
    failures = [failure["error"] for failure in person.items("/failures")]
    return f"failed: {failures[0]}" if failures else "read"


def post(path, media_type, person, data):
    return refusal(person.post(path, content=data, headers={"Content-Type": media_type}))


def refusal(answer):
    return f"{answer.status_code}: {answer.json().get('detail')}"


class Watch:
    """What the API, the worker and their children use from now on."""

    def __init__(self, instance):
        self._parts = [instance.part(name) for name in ("API", "worker")]
        for process in self._parts:
            process.rlimit(psutil.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
        self._before, self.seconds, self.megabytes = self._use(), 0, 0

    def _use(self):
        processes = [each for part in self._parts for each in (part, *part.children())]
        seconds = sum(sum(process.cpu_times()[:4]) for process in processes)
        return seconds, sum(process.memory_info().rss for process in processes) / 1e6

    def is_within_reason(self):
        with contextlib.suppress(psutil.Error):
            seconds, megabytes = (
                now - then for now, then in zip(self._use(), self._before, strict=True)
            )
            self.seconds, self.megabytes = seconds, max(megabytes, self.megabytes)
        is_alive = all(part.is_running() for part in self._parts)
        return is_alive and self.seconds < 3 * MAX_CPU_SECONDS


def attempt(instance, send, data):
    person = instance.new_person()
    watch = Watch(instance)
    with ThreadPoolExecutor(1) as pool:
        sending = pool.submit(send, person, data)
        while (is_sane := watch.is_within_reason()) and not sending.done():
            time.sleep(0.02)
        if is_sane and not sending.exception():
            return sending.result(), watch
        with person.transaction() as tx:
            tx.sql("DELETE FROM outbox; DELETE FROM failures")
        instance.kill_all()
        assert isinstance(sending.exception(), httpx2.TransportError | AssertionError | None)
    instance.start()
    return "stopped: it crashed, or went on too long", watch


def main(*wanted):
    isolate()
    trials = {key: (partial(upload, name), make) for key, (name, make) in bombs.FILES.items()}
    trials |= {key: (partial(post, *to), make) for key, (*to, make) in bombs.BODIES.items()}
    trials = {key: trials[key] for key in trials if not wanted or any(w in key for w in wanted)}
    watches, missed = [], []
    with tempfile.TemporaryDirectory() as folder, Instance(Path(folder), **LEAN) as instance:
        upload("warm.eml", instance.owner, samples.mail("warm"))
        for description, (send, make) in trials.items():
            outcome, watch = attempt(instance, send, make())
            is_broken = re.match(r"5\d\d|stopped|.*unexpected", outcome)
            if is_broken or watch.seconds > MAX_CPU_SECONDS or watch.megabytes > MAX_MEGABYTES:
                missed.append(description)
            watches.append(watch)
            figure = f"{watch.seconds:.1f} s, {watch.megabytes:.0f} MB; {outcome[:90]}"
            report(("MISSED " if description in missed else "") + description, figure)
    most = max(w.seconds for w in watches), max(w.megabytes for w in watches)
    figure = "{} of {}; at most {:.1f} s of CPU and {:.0f} MB more".format(
        len(trials) - len(missed), len(trials), *most
    )
    report("Dealt with", figure, f"{MAX_CPU_SECONDS} s, {MAX_MEGABYTES} MB", not missed)
    return bool(missed)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
