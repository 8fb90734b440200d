"""Schemathesis over the API, the console's pages and the phones' routes, as a guest and the owner.

It generates addresses and commands, so it runs where there is no network but loopback.

python -m benchmarks.fuzz_api [EXAMPLES] [SEED] [PATH_PATTERN]
"""

import json
import os
import random
import re
import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

from fastapi import FastAPI

from api import console, hooks
from api.android import routers as android
from api.routing import routers_in
from benchmarks.faults_operations import OPERATIONS
from benchmarks.faults_world import STORY, User, World, new_word
from benchmarks.fuzz_api_fields import as_guest, as_owner
from benchmarks.fuzz_api_scenes import all_scenes
from benchmarks.measure import report
from infra.layout import Layout
from tests.calendar.servers import Published
from tests.chat_apps.fake_slack import FakeSlack
from tests.chat_apps.fake_wecom import FakeApp, FakeBot, environment
from tests.harness.fake_model import FakeModel
from tests.harness.instance import LEAN, Instance
from tests.harness.mailbox import Mailbox
from tests.harness.servers import Sink
from tests.mcp.workshop import Workshop
from tests.proofs import samples
from tests.proofs.isolation import isolate
from tests.sources.fake_microsoft import FakeMicrosoft

# The first would send passwords to Garmin; the second is a stream without end.
LEFT_OUT = re.compile(r"/health/garmin/sign-in$|/live$")
MAX_SECONDS = 3000
SPARE_USERS = 20  # for the routes that each user may call only so often


def schema_of(instance, pattern):
    """The published schema, and the routes that it omits."""
    unlisted = FastAPI()
    for router in (*routers_in(console), android.router, hooks.router):
        unlisted.include_router(router)
    schema, more = instance.owner.get(f"{instance.url}/openapi.json").json(), unlisted.openapi()
    schema["components"]["schemas"] |= more["components"]["schemas"]
    paths = (schema["paths"] | more["paths"]).items()
    schema["paths"] = {k: v for k, v in paths if re.search(pattern, k) and not LEFT_OUT.search(k)}
    return schema


@contextmanager
def other_fakes():
    """The services of the scenes, and the settings that lead to them."""
    with (
        FakeSlack() as slack,
        FakeBot() as bot,
        FakeApp() as wecom,
        FakeMicrosoft() as microsoft,
        Published(samples.calendar("feed")) as feed,
        Workshop() as workshop,
    ):
        fakes = SimpleNamespace(
            slack=slack, bot=bot, wecom=wecom, microsoft=microsoft, feed=feed, workshop=workshop
        )
        yield fakes, {name.upper(): url for name, url in environment(slack, bot, wecom).items()}


def furnish(person, world):
    """Something of every kind, so that generated requests meet real rows."""
    user, chance = User(person, world), random.Random(0)
    for operation in 2 * list(OPERATIONS):
        operation(user, new_word(chance), chance)
    user.settle()
    world.model.chat = lambda asked: STORY


def generate(instance, person, model, schema, scenes, examples, seed):
    """The status of each answer, with its request."""
    folder, answers = instance.folder, Layout(instance.home).logs / "answers.jsonl"
    (folder / "schema.json").write_text(json.dumps(schema))
    phone = person.write("/phones", name="Phone", use="evatar")["token"]
    given = {"url": instance.url, "token": person.token, "phone": phone, "model": model.settings}
    given["spares"] = [instance.new_person().token for _ in range(SPARE_USERS)]
    given["leaver"] = instance.new_person().token
    given |= {"owner": instance.owner.token, "scenes": scenes, "answers": str(answers)}
    (folder / "schemathesis.toml").write_text("[phases.coverage]\nunexpected-methods = []\n")
    command = [sys.executable, "-m", "schemathesis.cli", "run", "schema.json", "--no-shrink"]
    command += [f"--url={instance.url}", f"--max-examples={examples}", f"--seed={seed}"]
    command += ["--checks=not_a_server_error", "--phases=coverage,fuzzing", "--max-redirects=0"]
    command += ["--continue-on-failure", "--generation-database=none", "--request-timeout=60"]
    command += ["--suppress-health-check=all", "--generation-with-security-parameters=false"]
    variables = os.environ | {
        "PYTHONPATH": str(Path(__file__).parents[1]),
        "SCHEMATHESIS_HOOKS": "benchmarks.fuzz_api_hooks",
        "FUZZ": json.dumps(given),
    }
    output = answers.with_name("schemathesis.log")
    with output.open("w") as log:
        subprocess.run(command, cwd=folder, env=variables, stdout=log, timeout=MAX_SECONDS)
    assert answers.exists(), output.read_text()[-3000:]
    return [json.loads(line) for line in answers.read_text().splitlines()]


def main(examples="25", seed="1", pattern=""):
    isolate()
    with (
        tempfile.TemporaryDirectory() as folder,
        FakeModel() as model,
        Mailbox() as mailbox,
        Sink() as sink,
        other_fakes() as (fakes, settings),
        Instance(Path(folder), **LEAN, **settings) as instance,
    ):
        person, schema = instance.new_person(), schema_of(instance, pattern)
        world = World(model, mailbox, sink)
        scenes = all_scenes(User(instance.owner, world).person, world, fakes)
        furnish(person, world)
        answers = list(as_guest(person, schema))
        answers += generate(instance, person, model, schema, scenes, examples, seed)
        answers += as_owner(instance.owner, schema, scenes)
        logs = shutil.copytree(Layout(instance.home).logs, tempfile.mkdtemp(), dirs_exist_ok=True)
        print(f"Logs: {logs}")
        failures = [*person.items("/failures"), *instance.owner.items("/failures")]
        unexpected = [each for each in failures if "unexpected" in each["error"]]
    faults = {(name, status): request for name, status, request in answers if status >= 500}
    for (name, status), request in faults.items():
        print(f"  {name} {status}: {request}")
    names = {name for name, _, _ in answers}
    served = {name for name, status, _ in answers if status < 400}
    print(f"Only ever refused: {sorted(names - served)}")
    print(f"Statuses: {dict(sorted(Counter(status for _, status, _ in answers).items()))}")
    report(
        "Requests", f"{len(answers)} to {len(names)} operations, of which {len(served)} succeeded"
    )
    report("Operations with a 5xx, or no answer", len(faults), "none", not faults)
    report("Background work that broke", unexpected or 0, "none", not unexpected)
    return bool(faults or unexpected)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
