"""Seeded, damaged files for every parser of ours, from our own samples and the public ones.

python -m benchmarks.fuzz_parsers [CASES] [FIRST] [TARGET...]
"""

import resource
import signal
import sys
import tempfile
import uuid
from collections import Counter
from pathlib import Path

from benchmarks.measure import report
from lifeloom.core.accounts.users import add_user
from lifeloom.core.app import SYSTEM, App
from lifeloom.core.database import connect_as_given
from lifeloom.core.schema import prepare_database
from lifeloom.core.settings import Settings
from tests.conftest import Account
from tests.harness.instance import LEAN, Instance
from tests.proofs import fuzzing
from tests.proofs.isolation import isolate

MEMORY_CAP = 2 * 1024**3
CASES_A_USER = 100


def without_worker(instance):
    with connect_as_given(instance.superuser_url()) as connection:
        connection.execute("CREATE DATABASE fuzzing")
    folder, url = instance.folder / "fuzzing", instance.superuser_url("fuzzing")
    settings = Settings(
        home=folder / "home", key_file=folder / "key.json", ocr=False, embedding_model="off"
    )
    return App.open(settings, url, prepare_database(settings, url))


def new_account(app):
    with app.transaction(SYSTEM) as system:
        user = add_user(system, uuid.uuid4().hex)
        user.timezone = "Asia/Shanghai"
    return Account(app, user.id)


def interrupt(*_):
    raise SystemExit  # which no parser catches


def fuzz(app, target, numbers, kept):
    outcomes = Counter()
    for number, name, data in fuzzing.cases(target, numbers, with_public=True):
        if (number - numbers.start) % CASES_A_USER == 0:
            account = new_account(app)
        signal.setitimer(signal.ITIMER_VIRTUAL, 2 * fuzzing.SLOW_SECONDS)
        result = fuzzing.outcome(account, target, name, data)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        if result not in ("read", "refused", *outcomes):
            (path := kept / f"{number}-{name}").write_bytes(data)
            print(f"  {path}: {result}", flush=True)
        outcomes[result] += 1
    read, refused = outcomes.pop("read", 0), outcomes.pop("refused", 0)
    figure = f"{read} read, {refused} refused, {outcomes.total()} faults"
    report(target, figure, "no faults", not outcomes)
    return outcomes.total()


def main(count="1000", first="0", *targets):
    isolate()
    numbers, kept = range(int(first), int(first) + int(count)), Path(tempfile.mkdtemp())
    with tempfile.TemporaryDirectory() as folder, Instance(Path(folder), **LEAN) as instance:
        resource.setrlimit(resource.RLIMIT_DATA, (MEMORY_CAP, MEMORY_CAP))
        signal.signal(signal.SIGVTALRM, interrupt)
        app = without_worker(instance)
        return bool(sum(fuzz(app, each, numbers, kept) for each in targets or fuzzing.TARGETS))


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
