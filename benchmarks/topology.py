"""Two APIs and three workers, as plain processes on one PostgreSQL and one Temporal.

python -m benchmarks.topology
"""

import json
import random
import re
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import urlsplit

import httpx2
import psutil

from benchmarks import faults_operations as operations
from benchmarks.faults import verdict
from benchmarks.faults_world import User, World, link, new_word
from benchmarks.measure import report
from lifeloom.core.metrics import FLUSH_SECONDS
from tests.chat_apps.fake_slack import FakeSlack
from tests.chat_apps.fake_wecom import FakeBot
from tests.harness.fake_model import FakeModel, Say
from tests.harness.instance import LEAN, Instance, Person
from tests.harness.mailbox import Mailbox
from tests.harness.servers import Sink, wait_until
from tests.proofs.cluster import another_api, another_worker

MESSAGES = 5


@contextmanager
def hearing(person):
    """Yields the topics that an open page is told of."""
    topics = []

    def listen():
        with suppress(httpx2.TransportError), client.stream("GET", "/live", timeout=None) as live:
            topics.extend(json.loads(x[5:]) for x in live.iter_lines() if x.startswith("data:"))

    with Person(person.instance, person.token) as client:
        threading.Thread(target=listen, daemon=True).start()
        wait_until(lambda: topics)
        topics.clear()
        yield topics


def talks_to(process, url):
    port = urlsplit(url).port
    return any(each.raddr and each.raddr.port == port for each in process.net_connections())


def pages_on_both_apis_hear_of_work_and_other_users_do_not(t):
    stranger = Person(t.apis[1], t.apis[0].new_person().token)
    with hearing(t.people[0]) as here, hearing(t.people[1]) as there, hearing(stranger) as others:
        operations.reminder(t.users[0], "heard", t.chance)
        wait_until(lambda: "notes" in here and "notes" in there)
    assert "notes" not in others, others


def either_api_gives_the_metrics_of_both(t):
    def counted(person):
        text = person.get("/metrics").text
        found = re.search(r'_count{method="GET",route="/api/v1/logins",status="200"} (.+)', text)
        return float(found[1]) if found else 0

    for person, times in zip(t.people, (3, 4), strict=True):
        for _ in range(times):
            person.read("/logins")
    wait_until(lambda: counted(t.people[0]) == 7, 2 * FLUSH_SECONDS, "the other API's counts")
    assert counted(t.people[1]) == 7


def a_reply_from_one_api_is_stopped_through_the_other(t):
    usual, t.model.chat = t.model.chat, lambda asked: Say("word " * 2000, pause=0.1)
    request = {"json": {"message": "Go on"}, "headers": {"Accept": "text/event-stream"}}
    with t.people[0].stream("POST", "/chat", **request) as reply:
        data = (json.loads(line[5:]) for line in reply.iter_lines() if line.startswith("data:"))
        conversation_id, _ = next(data)["conversation_id"], next(data)
        t.people[1].write(f"/conversations/{conversation_id}/stop")
        *_, done = data
    t.model.chat = usual
    assert done["state"] == "stopped", done


def a_request_sent_to_both_apis_acts_once(t):
    def approve(user, word):
        [asked] = user.chat(f"please mail {word}", "approvals")["approvals"]
        path = f"/approvals/{asked['id']}/decision"
        return user.person.post(path, json={"decision": "approve"}).status_code

    words = [new_word(t.chance) for _ in range(10)]
    with ThreadPoolExecutor(2) as pool:
        for word in words:
            assert sorted(pool.map(approve, t.users, [word, word])) == [200, 409]
    t.users[0].settle()
    assert t.world.mails() == dict.fromkeys(words, 1), t.world.mails()


def all_workers_share_the_work_and_outlive_one_another(t):
    t.model.delay, checks = 2, []
    for number, operation in enumerate([operations.picture] * 60 + list(operations.OPERATIONS)):
        checks.append(operation(t.users[number % 2], new_word(t.chance), t.chance))
        t.model.delay = 2 if number < 59 else 0
        if number == 59:
            wait_until(lambda: all(talks_to(worker, t.model.origin) for worker in t.workers))
            t.workers[2].kill()
    assert not t.users[0].settle()
    for check in checks:
        check()
    assert not t.world.repeated()


def pages_and_chats_carry_on_after_postgresql_is_killed(t):
    with hearing(t.people[0]) as here, hearing(t.people[1]) as there:
        opened = [fake.connections for fake in t.chats]
        t.apis[0].part("PostgreSQL").kill()
        wait_until(lambda: "ready" in here and "ready" in there, 120)
    wait_until(lambda: all(f.connections > n for f, n in zip(t.chats, opened, strict=True)))
    converse(t)


def one_api_holds_each_chat_and_the_other_takes_over(t):
    for fake in t.chats:
        converse(t)
        apis = [t.apis[0].part("API"), psutil.Process(t.apis[1].process.pid)]
        holders = [
            api for api in apis if api.status() != "zombie" and talks_to(api, fake.socket_url)
        ]
        assert len(holders) == 1, f"{len(holders)} APIs hold {fake.kind}"
        opened = [each.connections for each in t.chats if talks_to(holders[0], each.socket_url)]
        total = sum(each.connections for each in t.chats) + len(opened)
        holders[0].kill()
        wait_until(lambda n=total: sum(each.connections for each in t.chats) >= n, 120)
        wait_until(t.apis[0].is_healthy, 120)
    converse(t)


def converse(t):
    """Each message is delivered twice, and must be answered once."""
    for fake in t.chats:
        chat = fake.direct("ann")
        fake.restart_minute()
        before, words = (
            len(fake.texts(chat)),
            [new_word(t.chance) for _ in range(MESSAGES)],
        )
        for word in words:
            fake.repeat(fake.write("ann", f"please answer {word}"))
            wait_until(lambda f=fake, c=chat, w=word: f"Done: {w}" in f.texts(c), 120, fake.kind)
        time.sleep(1)
        assert fake.texts(chat)[before:] == [f"Done: {word}" for word in words], fake.texts(chat)
        assert not fake.violations, fake.violations


TRIALS = [
    pages_on_both_apis_hear_of_work_and_other_users_do_not,
    either_api_gives_the_metrics_of_both,
    a_reply_from_one_api_is_stopped_through_the_other,
    a_request_sent_to_both_apis_acts_once,
    all_workers_share_the_work_and_outlive_one_another,
    pages_and_chats_carry_on_after_postgresql_is_killed,
    one_api_holds_each_chat_and_the_other_takes_over,
]


def main():
    with (
        tempfile.TemporaryDirectory() as folder,
        FakeModel() as model,
        Mailbox() as mailbox,
        Sink() as sink,
        FakeSlack() as slack,
        FakeBot() as wecom,
        Instance(
            Path(folder), **LEAN, SLACK_URL=f"{slack.origin}/api/", WECOM_BOT_URL=wecom.socket_url
        ) as first,
        another_api(first) as second,
        another_worker(first) as one,
        another_worker(first) as two,
    ):
        t = SimpleNamespace(apis=[first, second], model=model, chats=[slack, wecom])
        t.world, t.chance = World(model, mailbox, sink), random.Random(1)
        t.workers = [first.part("worker"), psutil.Process(one.pid), psutil.Process(two.pid)]
        t.people = [first.owner, second.owner]
        t.users = [User(person, t.world) for person in t.people]
        faults = []
        for trial in TRIALS:
            if trial is pages_and_chats_carry_on_after_postgresql_is_killed:
                for person, fake in zip(t.people, t.chats, strict=True):
                    link(person, fake)
            faults.append(verdict("no", lambda trial=trial: trial(t)))
            report(trial.__name__.replace("_", " ").capitalize(), faults[-1] or "yes")
    return any(faults)


if __name__ == "__main__":
    sys.exit(main())
