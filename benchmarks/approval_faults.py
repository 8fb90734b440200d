"""200 seeded approvals under kills and racing decisions, twenty at a time on one instance.

Each run proposes a mail, sends up to four decisions at once, and kills one part of Lifeloom at one
point of its own. It also suffers its neighbours' kills, and between waves everything is killed.

python -m benchmarks.approval_faults [RUNS]
"""

import contextlib
import random
import re
import sys
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from itertools import batched
from pathlib import Path

import httpx2
import psutil

from benchmarks.measure import PARTS, report
from tests.harness.fake_model import FakeModel, Say
from tests.harness.instance import LEAN, Instance
from tests.harness.mailbox import Mailbox
from tests.harness.servers import wait_until

WAVE = 20
POINTS = ("proposing", "waiting", "deciding", "decided", "sending", "resuming")


@dataclass
class Run:
    seed: int
    approval: dict | None = None
    accepted: list = field(default_factory=list)  # the decisions that were answered with 200

    def __post_init__(self):
        chance = random.Random(self.seed)
        self.point, self.victim = chance.choice(POINTS), chance.choice(PARTS)
        self.pause = chance.random() * 3
        kinds = chance.choices(["approve", "reject"], [3, 1], k=chance.choice([0, 1, 1, 2, 3, 4]))
        self.decisions = [
            {"decision": kind, "arguments": {"body": f"edit {n}"}} for n, kind in enumerate(kinds)
        ]


class Trial:
    def __init__(self, instance, model, mailbox, count):
        self.instance, self.owner, self.mailbox = instance, instance.owner, mailbox
        self.runs = [Run(seed) for seed in range(count)]
        self.kills = Counter()
        model.chat = self._chat
        mailbox.on_mail = lambda server: self._strike(
            self.runs[int(mailbox.mails[-1]["Subject"])], "sending"
        )

    def _chat(self, asked):
        seed = int(re.findall(r"run (\d+)", asked.question)[-1])
        self._strike(self.runs[seed], "resuming" if asked.results else "proposing")
        mail = {"to": ["ann@example.com"], "subject": str(seed), "body": "unedited"}
        return "Done." if asked.results else Say(calls=[("send_email", mail)])

    def _strike(self, run, point):
        if run.point == point and (process := self.instance.part(run.victim)):
            run.point = None
            with contextlib.suppress(psutil.Error):
                process.kill()
                self.kills[run.victim] += 1

    def _persist(self, method, path, **options):
        """As a client would: again until the server answers."""

        def attempt():
            with contextlib.suppress(httpx2.TransportError):
                answer = self.owner.request(method, path, **options)
                return answer if answer.status_code < 500 else time.sleep(0.3)
            return time.sleep(0.3)

        return wait_until(attempt, 300)

    def _decide(self, run, decision):
        if self._persist(
            "POST", f"/approvals/{run.approval['id']}/decision", json=decision
        ).is_success:
            run.accepted.append(decision)

    def propose(self, run):
        time.sleep(run.pause)
        while not run.approval:
            reply = self._persist("POST", "/chat", json={"message": f"run {run.seed}"}).json()
            run.approval = next(iter(reply["approvals"]), None)
        self._strike(run, "waiting")

    def decide(self, run):
        time.sleep(run.pause)
        with ThreadPoolExecutor(4) as pool:
            for decision in run.decisions:
                pool.submit(self._decide, run, decision)
            self._strike(run, "deciding")
        self._strike(run, "decided")

    def restart_everything(self):
        self.instance.kill_all()
        self.kills["everything"] += 1
        while True:
            wait_until(lambda: not any(map(self.instance.part, PARTS)))
            kills = self.kills.total()
            try:
                return self.instance.start()
            except AssertionError:  # `up` gives up on a part that is killed as it starts
                if self.kills.total() == kills:
                    raise

    def settle(self):
        wait_until(
            lambda: not self._persist("GET", "/status").json()["pending"] or time.sleep(0.5), 600
        )

    def faults(self, run):
        now = self.owner.read(f"/approvals/{run.approval['id']}")
        bodies = [
            mail.get_content().strip()
            for mail in self.mailbox.mails
            if mail["Subject"] == str(run.seed)
        ]
        told = self.owner.items(f"/conversations/{now['conversation_id']}/messages")
        was_approved = now["status"] in ("executed", "unknown")
        wanted = {decision["decision"] for decision in run.accepted or run.decisions}
        allowed = {"approve": {"executed", "unknown"}, "reject": {"rejected"}}
        return now["status"], {
            "without approval": bool(bodies)
            and (
                not was_approved or "approve" not in wanted or bodies[0] != now["arguments"]["body"]
            ),
            "twice": len(bodies) > 1 or len(run.accepted) > 1,
            "lost": now["status"]
            not in ({s for kind in wanted for s in allowed[kind]} or {"pending"})
            or (now["status"] == "executed" and not bodies)
            or sum(message["role"] == "notice" for message in told) != bool(run.decisions),
        }


def main(count):
    with (
        tempfile.TemporaryDirectory() as folder,
        FakeModel() as model,
        Mailbox() as mailbox,
        Instance(Path(folder), **LEAN, **model.environment) as instance,
        ThreadPoolExecutor(WAVE) as pool,
    ):
        instance.owner.ok("PATCH", "/settings/agent", json=mailbox.settings)
        trial = Trial(instance, model, mailbox, count)
        for wave in batched(trial.runs, WAVE):
            list(pool.map(trial.propose, wave))
            list(pool.map(trial.decide, wave))
            time.sleep(wave[0].pause * 3)
            trial.restart_everything()
        trial.settle()
        statuses, faults = zip(*map(trial.faults, trial.runs), strict=True)
    print(f"Kills: {dict(trial.kills)}")
    print(f"Outcomes: {dict(Counter(statuses))}; {len(mailbox.mails)} mails")
    for kind in faults[0]:
        seeds = [seed for seed, found in enumerate(faults) if found[kind]]
        report(f"Runs with an action or approval {kind}", seeds or 0, "none", not seeds)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
