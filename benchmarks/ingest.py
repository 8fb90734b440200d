"""Uploading and analysing 200 screenshots, against Evatar's image work in the same run.

python -m benchmarks.ingest [COUNT]
"""

import io
import statistics
import sys
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from PIL import Image

from benchmarks.measure import cpu_by_part, megabytes_by_part, milliseconds, report, spread
from tests.harness.fake_model import ANALYSIS, FakeModel
from tests.harness.instance import Instance
from tests.pictures import busy_screenshot

IDLE_AFTER_SECONDS = 70  # OCR and the worker's search model are released by then
IDLE_SECONDS = 60
TEXT = "Order 4417 from the corner shop: two teas, oat milk and rice. 取件码 8821，三号柜。 " * 5


def baseline(data):
    """Decode, Lanczos to 2048 px, encode PNG, and a 512 px thumbnail from a second decode."""
    image = Image.open(io.BytesIO(data))
    scale = 2048 / max(image.size)
    image.resize([round(side * scale) for side in image.size], Image.LANCZOS).save(
        io.BytesIO(), "PNG"
    )
    thumbnail = Image.open(io.BytesIO(data))
    thumbnail.thumbnail((512, 512))
    thumbnail.convert("RGB").save(io.BytesIO(), "JPEG")


def baseline_seconds(pictures):
    started = time.process_time()
    for data in pictures:
        baseline(data)
    return (time.process_time() - started) / len(pictures)


def ingest(instance, pictures):
    """Returns uploads acknowledged a second, and the times of searches made meanwhile."""
    owner, searches, done = instance.owner, [], threading.Event()

    def keep_searching():
        while not done.wait(1):
            searches.append(milliseconds(lambda: owner.search("oat milk order", limit=10)))

    searcher = threading.Thread(target=keep_searching)
    searcher.start()
    with ThreadPoolExecutor(8) as pool:
        rate = len(pictures) / milliseconds(lambda: list(pool.map(owner.upload, pictures))) * 1000
    while owner.read("/status")["pending"]:
        time.sleep(1)
    done.set()
    searcher.join()
    return rate, searches


def measure_idle(instance):
    instance.owner.write("/chat", message="What did I order?")
    instance.owner.search("oat milk", thorough=True)
    time.sleep(IDLE_AFTER_SECONDS)
    before = sum(cpu_by_part(instance).values())
    time.sleep(IDLE_SECONDS)
    share = (sum(cpu_by_part(instance).values()) - before) / IDLE_SECONDS
    parts = megabytes_by_part(instance)
    memory = sum(parts.values())
    report("Idle memory", f"{memory:.0f} MB", "under 900", memory < 900)
    print("  " + ", ".join(f"{part} {size:.0f}" for part, size in parts.items()))
    report("Idle CPU", f"{share:.1%} of a core", "under 3%", share < 0.03)


def main(count):
    pictures = [busy_screenshot(seed) for seed in range(count)]
    print(f"{count} PNGs of {statistics.mean(map(len, pictures)) / 1000:.0f} KB")
    with tempfile.TemporaryDirectory() as folder, FakeModel(delay=1) as model:
        model.analyse = lambda asked: ANALYSIS | {"text": f"{len(model.requests)} {TEXT}"}
        with Instance(Path(folder), OCR="off", **model.environment) as instance:
            instance.owner.add("Fetches the search model, if this is the first run.")
            instance.owner.settle(900)
            instance.owner.search("warm up")
            first_half = baseline_seconds(pictures[:20])
            before = cpu_by_part(instance)
            rate, searches = ingest(instance, pictures)
            used = {
                part: (cpu - before[part]) / count for part, cpu in cpu_by_part(instance).items()
            }
            theirs, ours = (first_half + baseline_seconds(pictures[-20:])) / 2, sum(used.values())
            assert instance.owner.read("/status")["failed"] == 0

            report("Baseline CPU a screenshot", f"{theirs * 1000:.0f} ms")
            report(
                "Our CPU a screenshot",
                f"{ours * 1000:.0f} ms, {ours / theirs:.2f} of it",
                "under 1",
                ours < theirs,
            )
            print("  " + ", ".join(f"{part} {cpu * 1000:.0f}" for part, cpu in used.items()))
            report(
                "Uploads a second",
                f"{rate:.0f}, {rate * theirs:.1f} times the baseline's",
                "5 times",
                rate * theirs >= 5,
            )
            report("Search meanwhile", spread(searches))
            calls, sent = (
                len(model.requests) / count,
                sum(r.size for r in model.requests) / count / 1000,
            )
            report("Model calls a screenshot", f"{calls:.2f}", "at most 1.05", calls <= 1.05)
            report("Sent a screenshot", f"{sent:.0f} KB", "at most 350", sent <= 350)
            measure_idle(instance)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 200)
