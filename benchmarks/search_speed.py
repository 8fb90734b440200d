"""Search latency, indexing rate and disk use as the store grows, through the HTTP API.

Run: python -m benchmarks.search_speed [--sizes 10000 100000] [--mem0 PYTHON]
PYTHON belongs to a separate environment that has mem0ai, onnxruntime and sentencepiece.
"""

import argparse
import json
import statistics
import subprocess
import tempfile
import time
from functools import partial
from itertools import batched
from pathlib import Path

from benchmarks.measure import milliseconds
from benchmarks.search_corpus import documents, queries
from lifeloom.core.app import SYSTEM
from lifeloom.core.settings import Settings
from lifeloom.services.search.encoders import store
from tests.harness.instance import Instance, Person

QUERIES = 200
WARM_UP = 20
TABLES = ["events", "passages", "postings", "passage_vectors"]


def fill(person: Person, size: int) -> None:
    began = time.perf_counter()
    for batch in batched(documents(size), 1000):
        person.write("/events", events=batch)
    written = time.perf_counter() - began
    while person.read("/status")["pending"]:
        time.sleep(2)
    embedded = time.perf_counter() - began
    with person.instance.app.transaction(SYSTEM) as tx:
        disk = [tx.sql("SELECT pg_total_relation_size(%s)", name).scalar() for name in TABLES]
    print(
        f"{size} documents: {size / written:.0f} a second found by keyword, "
        f"{size / embedded:.0f} a second by meaning; {sum(disk) / size:.0f} bytes each",
        {name: used // size for name, used in zip(TABLES, disk, strict=True)},
        flush=True,
    )


def search_seconds(*people: Person) -> list[list[float]]:
    """They take turns, so that a change in the machine's speed reaches each alike.

    A turn is many queries: after each single one, the other's processor caches would be cold.
    """
    seconds = [[] for _ in people]
    for turn in batched(queries(WARM_UP + QUERIES), WARM_UP):
        for person, own in zip(people, seconds, strict=True):
            own += (milliseconds(partial(person.search, q, limit=10)) / 1000 for q in turn)
    return seconds


def report(name: str, seconds: list[float]) -> float:
    timed = seconds[WARM_UP:]
    median, slow = statistics.median(timed), statistics.quantiles(timed, n=20)[-1]
    print(f"{name}: median {median * 1000:.1f} ms, p95 {slow * 1000:.1f} ms", flush=True)
    return median


def start_mem0(python: str, scratch: Path, size: int) -> subprocess.Popen[str]:
    settings = Settings()
    model = store.folder_of(settings.cache, settings.embedding_model)
    store.prepare(model, settings.embedding_model)
    arguments = map(str, (model, scratch, size, WARM_UP + QUERIES))
    command = [python, "-m", "benchmarks.search_mem0", *arguments]
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[10_000, 100_000])
    parser.add_argument("--mem0", metavar="PYTHON", help="compare with mem0 at the first size")
    options = parser.parse_args()
    first, *larger = sorted(options.sizes)
    with tempfile.TemporaryDirectory() as folder, Instance(Path(folder)) as running:
        rival = start_mem0(options.mem0, Path(folder) / "mem0", first) if options.mem0 else None
        fill(running.owner, first)
        if rival and rival.stdout:
            rival.stdout.readline()  # Neither is timed while the other works.
        base = report(f"Lifeloom at {first}", *search_seconds(running.owner))
        if rival:
            theirs = report(f"mem0 at {first}", json.loads(rival.communicate("\n")[0]))
            print(f"Lifeloom is {theirs / base:.1f} times as fast (target: 2)", flush=True)
        for size in larger:
            with Instance(Path(folder) / str(size)) as large:
                fill(large.owner, size)
                few, many = search_seconds(running.owner, large.owner)
            ratio = report(f"Lifeloom at {size}", many) / report(f"Meanwhile, at {first}", few)
            print(f"That is {ratio:.2f} times the median at {first} (target: at most 2)")


if __name__ == "__main__":
    main()
