"""Each page at 1,000 events and at 100,000, a first load's weight, and the time of `--help`."""

import gzip
import re
import statistics
import subprocess
import sys
import tempfile
from itertools import batched
from pathlib import Path

from benchmarks.measure import milliseconds, report
from benchmarks.search_corpus import documents
from tests.console.pages import pages_of
from tests.harness.browser import chromium, signed_in
from tests.harness.instance import LEAN, LIFELOOM, Instance

ROUNDS = 9


def filled(instance, count):
    person = instance.new_person()
    for batch in batched(documents(count), 1000):
        person.write("/events", events=batch)
    person.settle(600)
    return person, pages_of(person)


def load(person, path):
    """The page, and the parts that it loads at once."""
    url = person.instance.url
    html = person.get(url + path, follow_redirects=True).raise_for_status().text
    for part in re.findall(r'hx-get="([^"]+)"[^>]*hx-trigger="load', html):
        person.get(url + part).raise_for_status()


def weight(person):
    with chromium() as browser, signed_in(browser, person) as page:
        heaviest = {}
        for path in ("/", "/library", "/chat", "/ledger", "/health"):
            answers = []
            page.on("response", answers.append)
            page.goto(path)
            page.remove_listener("response", answers.append)
            kinds = ("document", "script", "stylesheet")
            urls = {a.url for a in answers if a.request.resource_type in kinds}
            heaviest[path] = sum(len(gzip.compress(person.get(url).content)) for url in urls) / 1000
    path = max(heaviest, key=heaviest.get)
    report("Heaviest first load", f"{heaviest[path]:.0f} KB, {path}", "300", heaviest[path] < 300)


def main(folder, sizes):
    with Instance(folder, **LEAN) as instance:
        (small, few), (large, many) = (filled(instance, count) for count in sizes)
        worst = 0
        for one, other in zip(few, many, strict=True):
            pairs = [
                (milliseconds(lambda: load(small, one)), milliseconds(lambda: load(large, other)))  # noqa: B023
                for _ in range(ROUNDS)
            ]
            first, second = map(statistics.median, zip(*pairs, strict=True))
            worst = max(worst, second / first)
            report(one[:30], f"{first:.0f} ms, then {second:.0f} ms: {second / first:.2f}")
        report("Worst ratio", f"{worst:.2f}", "at most 2", worst <= 2)
        weight(large)
    times = [
        milliseconds(lambda: subprocess.run([LIFELOOM, "--help"], capture_output=True, check=True))
        for _ in range(ROUNDS)
    ]
    report("--help", f"{statistics.median(times):.0f} ms", "300", statistics.median(times) < 300)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary), (1000, int(sys.argv[1]) if sys.argv[1:] else 100_000))
