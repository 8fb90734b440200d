"""Messages through each chat app, with repeats, broken connections, a slow model and a kill.

python -m benchmarks.messaging [MESSAGES] [KIND...]
"""

import random
import re
import sys
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import partial
from pathlib import Path

import httpx2

from benchmarks.measure import milliseconds, report, spread
from lifeloom.core.app import SYSTEM
from tests.chat_apps.fake_slack import FakeSlack
from tests.chat_apps.fake_wecom import FakeApp, FakeBot, environment
from tests.harness.fake_model import FakeModel
from tests.harness.instance import LEAN, Instance
from tests.harness.servers import wait_until

USERS, ACCOUNTS_EACH = 5, 10
A_SECOND = 20
SLOW_SECONDS, SLOW_EVERY, USUAL_SECONDS = 8, 21, 0.2
REPEATED = 0.1
MARKER = "Quokka"


def answer(asked):
    number = int(re.findall(rf"{MARKER} (\d+)", asked.question)[-1])
    if "at once" not in asked.question[-20:]:
        time.sleep(USUAL_SECONDS if number % SLOW_EVERY else SLOW_SECONDS)
    return f"{MARKER} answer {number}."


def set_up(instance, fake, people):
    bot_id = instance.owner.write("/chat-apps", **fake.credentials)["id"]
    client = httpx2.Client(verify=False, timeout=60)  # so that a late answer is counted

    def call_back(query, body):
        return client.post(f"{instance.url}/hooks/wecom/{bot_id}", params=query, content=body)

    fake.call_back = call_back
    wait_until(lambda: instance.owner.items("/chat-apps")[-1]["state"] == "connected")
    members = []
    for person in people * ACCOUNTS_EACH:
        members.append(member := f"member{len(members)}")
        fake.write(member, person.write(f"/chat-apps/{bot_id}/codes")["code"])
        wait_until(lambda member=member: fake.texts(fake.direct(member)))
    return members


def time_replies(fake, members, person):
    """One question at a time, with a model that answers at once."""
    shown, samples, direct = threading.Event(), [], []
    fake.on_shown = lambda bubble: bubble.is_finished and shown.set()
    for number, member in enumerate(members[:16], 900_000):
        question = f"What is {MARKER} {number}, at once?"
        shown.clear()
        began = time.perf_counter()
        fake.write(member, question)
        assert shown.wait(60)
        samples.append((time.perf_counter() - began) * 1000)
        direct.append(milliseconds(lambda text=question: person.write("/chat", message=text)))
        time.sleep(0.6)
    report("  question to answer", spread(samples[1:]))
    report("  the same through POST /chat", spread(direct[1:]))


def storm(instance, fake, members, total):
    chance, written = random.Random(1), []

    def deliver(action):
        """WeCom calls an app back up to three more times. Here it outwaits the restart."""
        while True:
            with suppress(httpx2.TransportError, AssertionError):
                return action()
            wait_until(instance.is_healthy, 120)

    def write(number):
        member, text = members[number % len(members)], f"What is {MARKER} {number}?"
        if fake.kind == "wecom_app":
            message = {"FromUserName": member, "MsgId": f"m{number}", "Content": text}
            deliver(lambda: fake.repeat(message))
        else:
            wait_until(lambda: fake.kind == "slack" or fake.socket, 120)
            message = fake.write(member, text)
        written.append(message)

    with ThreadPoolExecutor(8) as pool:
        for number in range(total):
            if number == total // 2:
                instance.kill_all()
                fake.drop()
                instance.start()
            elif number % (total // 10) == total // 20:
                fake.faults += ["lose answer", "lose request", "busy"]
                fake.drop()
                getattr(fake, "tokens", []).clear()
            if fake.kind == "wecom_bot":  # its members wait, as nothing is kept for it
                wait_until(lambda: fake.socket, 120)
            pool.submit(write, number)
            if written and chance.random() < REPEATED:
                pool.submit(deliver, partial(fake.repeat, chance.choice(written)))
            time.sleep(1 / A_SECOND)


def count(instance, rows):
    with instance.app.transaction(SYSTEM) as system:
        return system.sql(f"SELECT count(*) FROM {rows}").scalar()


def stress(instance, fake, members, total):
    questions = "incoming WHERE kind = 'question'"
    fake.ack_seconds.clear()
    before, opened, began = count(instance, questions), fake.connections, time.monotonic()
    storm(instance, fake, members, total)
    wait_until(lambda: not getattr(fake, "unacknowledged", None), 60)
    for rows in (f"{questions} AND content IS NOT NULL", "outgoing WHERE state ~ 'queued|sending'"):
        wait_until(lambda rows=rows: time.sleep(0.5) or not count(instance, rows), 900, rows)
    stored = count(instance, questions) - before
    answers = Counter(
        (int(found[1]), bubble.chat)
        for bubble in fake.bubbles
        if (found := re.match(rf"{MARKER} answer (\d+)", bubble.text)) and int(found[1]) < total
    )
    once = sum(answers[n, fake.direct(members[n % len(members)])] == 1 for n in range(total))
    twice, slowest = sum(times > 1 for times in answers.values()), max(fake.ack_seconds)
    report("  answered once", f"{once} of {total}", "all", once == total)
    report("  answered twice", twice, "0", not twice)
    report("  cut off on the way in", total - stored)
    acknowledged = f"{spread([1000 * each for each in fake.ack_seconds])}, most {slowest:.2f} s"
    if fake.kind == "wecom_bot":  # WeCom asks it for no acknowledgement, and a reply within a day
        report(f"  {len(fake.ack_seconds)} placeholders shown", acknowledged)
    else:
        name = f"  {len(fake.ack_seconds)} acknowledged"
        report(name, acknowledged, f"{fake.deadline} s", slowest < fake.deadline)
    report("  reconnections", fake.connections - opened)
    report("  the service's rules broken", Counter(fake.violations) or 0)
    report("  took", f"{time.monotonic() - began:.0f} s")


def main(total=1000, *kinds):
    with (
        tempfile.TemporaryDirectory() as folder,
        FakeModel() as model,
        FakeSlack() as slack,
        FakeBot() as bot,
        FakeApp() as app,
    ):
        model.chat = answer
        addresses = {name.upper(): url for name, url in environment(slack, bot, app).items()}
        with Instance(Path(folder), **LEAN, **addresses) as instance:
            people = [instance.new_person() for _ in range(USERS)]
            for person in people:
                person.use(model)
            for fake in (slack, bot, app):
                if fake.kind in kinds or not kinds:
                    print(fake.kind, flush=True)
                    members = set_up(instance, fake, people)
                    time_replies(fake, members, people[0])
                    stress(instance, fake, members, int(total))
            secrets = [MARKER, "member1", slack.secret, bot.secret, app.secret]
            report("files with a message or a secret in clear", instance.files_holding(*secrets))


if __name__ == "__main__":
    main(*sys.argv[1:])
