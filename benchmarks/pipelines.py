"""What the workflows cost, and what a person waits for behind them. All with default settings.

python -m benchmarks.pipelines waiting [SHARE OF THE SIZES]
python -m benchmarks.pipelines flood [UPLOADS] [MINUTES OF OUTAGE]
python -m benchmarks.pipelines cpu [COMMIT]
"""

import io
import statistics
import sys
import tempfile
import time
import uuid
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from itertools import batched
from pathlib import Path

from PIL import Image

from benchmarks.measure import cpu_by_part, megabytes_by_part, milliseconds, report, spread
from tests.harness import released
from tests.harness.fake_model import ANALYSIS, Fail, FakeModel
from tests.harness.instance import SHARED, Instance
from tests.harness.servers import wait_until
from tests.harness.temporal import with_client
from tests.pictures import busy_screenshot, screenshot
from tests.proofs import samples

PAGES = ("/", "/library", "/settings/activity", "/api/v1/search?q=parcel", "/api/v1/status")


@contextmanager
def running(model, *command, **settings):
    settings |= model.environment | {"DAILY_TOKEN_CAP": 10**9}
    with (
        tempfile.TemporaryDirectory() as folder,
        Instance(Path(folder), *command, **settings) as instance,
    ):
        instance.owner.upload(screenshot(["Loads the models"]))
        instance.owner.settle(900)
        yield instance


def scanned_pdf(pages):
    page, pdf = Image.open(io.BytesIO(busy_screenshot(0))), io.BytesIO()
    page.save(pdf, "PDF", save_all=True, append_images=[page] * (pages - 1))
    return pdf.getvalue()


def waiting(share=1):
    """A note is watched through search, which does not hurry it."""
    with FakeModel(delay=1) as model, running(model) as instance:
        owner, share, image = instance.owner, float(share), busy_screenshot(1)
        owner.upload(scanned_pdf(100), "long.pdf")
        owner.upload(samples.mailbox("old", int(2000 * share)), "old.mbox")
        for number in range(int(60 * share)):
            owner.upload(image + bytes(number))

        def note(word):
            owner.upload(word.encode(), "note.txt")
            wait_until(lambda: any(word in hit["snippet"] for hit in owner.search(word)), 300)

        def attachment(data, name, word):
            owner.write("/chat", message="What is this?", upload_ids=[owner.upload(data, name)])
            assert word in model.chats[-1].question, model.chats[-1].question

        seconds = {"A note, until found": [], "An attached text": [], "An attached screenshot": []}
        for number in range(3):
            word, picture = uuid.uuid4().hex, screenshot(["Harbour ferry", str(number)])
            times = (
                milliseconds(lambda w=word: note(w)),
                milliseconds(lambda w=word: attachment(f"Read {w}".encode(), "a.txt", w)) - 1000,
                milliseconds(lambda p=picture: attachment(p, "a.png", "ferry")) - 1000,
            )
            for each, taken in zip(seconds.values(), times, strict=True):
                each.append(taken / 1000)
        left = owner.read("/status")["pending_by_kind"]
        report("Still in the queue", left, "the import", "read" in left and "import" in left)
        for name, each in seconds.items():
            figure = f"median {statistics.median(each):.2f} s, at worst {max(each):.2f} s"
            report(name, figure, "5 s", max(each) <= 5)


def flood(count=10_000, minutes=60):
    """Tiny pictures without OCR, so that all of them reach the model's queue in minutes."""

    async def open_workflows(client):
        return (await client.count_workflows("ExecutionStatus = 'Running'")).count

    def watch(title, is_over):
        times, most, calls = [], 0, len(model.requests)
        started, before = time.monotonic(), sum(cpu_by_part(instance).values())
        while not is_over(time.monotonic() - started):
            times += [
                milliseconds(lambda p=page: owner.get(instance.url + p).raise_for_status())
                for page in PAGES
            ]
            most = max(most, with_client(instance, open_workflows))
            time.sleep(5)
        seconds = time.monotonic() - started
        share = (sum(cpu_by_part(instance).values()) - before) / seconds
        memory = sum(megabytes_by_part(instance).values())
        report(title, f"{seconds:.0f} s, {share:.0%} of a core, {memory:.0f} MB at the end")
        report("  Pages", f"{spread(times)}, at worst {max(times):.0f}", "1 s", max(times) < 1000)
        report("  Open workflows, at most", most)
        report("  Model calls", len(model.requests) - calls)

    def post():
        pictures = (screenshot([f"{number}"], (200, 60)) for number in range(int(count)))
        for batch in batched(pictures, 1000):
            owner.ok("POST", "/uploads/batch", files=[("file", ("s.png", each)) for each in batch])

    def waits(kind):
        return owner.read("/status")["pending_by_kind"].get(kind)

    with FakeModel() as model, running(model, OCR="off") as instance, ThreadPoolExecutor() as pool:
        owner, model.outage = instance.owner, Fail(503)
        posting = pool.submit(post)
        watch("Uploading and reading", lambda _: posting.done() and not waits("read"))
        posting.result()
        watch("The outage", lambda seconds: seconds > float(minutes) * 60)
        model.outage, earlier = None, len(model.analyses)
        watch("Catching up", lambda _: not waits("analyse"))
        calls, failed = len(model.analyses) - earlier, owner.settle(900)["failed"]
        is_exact = (calls, failed) == (int(count), 0)
        report("Analysed afterwards", f"{calls}, and {failed} failed", "each once", is_exact)


def cpu(commit=released.FIRST_RELEASE):
    """Public screenshots go through this checkout and that commit in turn."""
    files = sorted((SHARED / "samples" / "screenshots").glob("*_*_*.[pj][np]g"))
    with FakeModel(delay=1) as model, tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        model.analyse = lambda asked: ANALYSIS | {"summary": f"Screen {len(model.requests)}."}
        old = released.command_of(released.unpack(commit, Path(folder)))
        sides = [stack.enter_context(running(model, *command)) for command in ([old], [])]
        for title, size, rounds in (("In an import", len(files), 4), ("One at a time", 1, 12)):
            used = [dict.fromkeys(cpu_by_part(side), 0.0) for side in sides]
            for number in range(rounds):
                chosen = (files * rounds)[number * size : (number + 1) * size]
                for side, total in zip(sides, used, strict=True):
                    before = cpu_by_part(side)
                    for path in chosen:
                        side.owner.upload(path.read_bytes() + uuid.uuid4().bytes, path.name)
                    wait_until(
                        lambda s=side: time.sleep(2) or not s.owner.read("/status")["pending"], 900
                    )
                    for part, seconds in cpu_by_part(side).items():
                        total[part] += (seconds - before[part]) / (size * rounds) * 1000
            theirs, ours = (sum(total.values()) for total in used)
            figure = f"{ours:.0f} ms a screenshot against {theirs:.0f}: ×{ours / theirs:.3f}"
            report(title, figure, "×1.1", ours <= 1.1 * theirs)
            print("  " + ", ".join(f"{p} {used[1][p]:.0f} ({used[0][p]:.0f})" for p in used[0]))


if __name__ == "__main__":
    {"waiting": waiting, "flood": flood, "cpu": cpu}[sys.argv[1]](*sys.argv[2:])
