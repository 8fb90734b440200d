"""Three scenes of load, played by the owner, with the default settings.

python -m benchmarks.load [uploads | messages | chats]... [KIND OF UPLOAD]... [NUMBER OF UPLOADS]
"""

import base64
import json
import random
import sys
import tempfile
import threading
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import cache
from pathlib import Path

import httpx2
from PIL import Image

from benchmarks.measure import megabytes_by_part, milliseconds, report
from lifeloom.core import outbox
from lifeloom.services.intake.reader import READ_KINDS
from tests.harness.fake_model import HungModel
from tests.harness.instance import Instance
from tests.harness.servers import wait_until
from tests.pictures import encode
from tests.proofs import samples

SIZE = 40_000_000
UPLOADS = next((int(each) for each in sys.argv if each.isdecimal()), 50)
MESSAGES, CHATS, ROWS = 45, 32, 50_000
PASSWORD = "a password for the benchmark"
MARK = b"0123-NUMBER-4567"  # each copy of a file has its own number in place of this


def noise(size):
    return random.Random(1).randbytes(size)


def prose(size):
    chance = random.Random(1)
    words = ["".join(chance.choices("etaoinshrdlu", k=7)) for _ in range(20_000)]
    return " ".join(chance.choices(words, k=size // 8))


def picture(format, side, **options):
    image = Image.frombytes("RGB", (side, side), noise(3 * side * side))
    return encode(image, format, **options)


def pdf():
    page = encode(Image.new("RGB", (600, 800), "white"), "PDF")
    return b"%s\n%%%s%s\n%s" % (page, MARK, base64.b64encode(noise(SIZE * 3 // 4)), page[-40:])


def mail(size=SIZE, number=0):
    head = (
        f"From: a@example.com\nSubject: {MARK.decode()} {number}\nMIME-Version: 1.0\n"
        "Content-Type: multipart/mixed; boundary=b\n\n--b\n\nHello\n--b\n"
        "Content-Disposition: attachment; filename=a.bin\nContent-Transfer-Encoding: base64\n\n"
    )
    return head.encode() + base64.encodebytes(noise(size * 73 // 100)) + b"--b--\n"


def mailbox():
    separator = b"From a@example.com Sun Mar  1 09:00:00 2026\n"
    return b"".join(separator + mail(SIZE // 20, number) for number in range(20))


def calendar():
    attached = b"\n ".join(base64.encodebytes(noise(SIZE * 72 // 100)).split())
    text = samples.calendar(MARK.decode())
    text = text if isinstance(text, bytes) else text.encode()
    return text.replace(b"END:VEVENT", b"ATTACH;ENCODING=BASE64:%s\nEND:VEVENT" % attached, 1)


def apple_health():
    record = (
        b'<Record type="HKQuantityTypeIdentifierStepCount" sourceName="%s" unit="count" value="5" '
        b'startDate="2026-03-01 17:00:00 +0800" endDate="2026-03-01 17:01:00 +0800"/>\n' % MARK
    )
    return b'<?xml version="1.0"?><HealthData>%s</HealthData>' % (record * (SIZE // len(record)))


def events():
    """Four of them are new in each copy, so that the index stays small."""
    common = {"source": "load", "kind": "document", "occurred_at": "2026-03-01T09:00:00Z"}
    text = prose(SIZE // 1000)
    names = [f"{MARK.decode() if number < 4 else ''}{number}" for number in range(1000)]
    drafts = [common | {"external_id": name, "text": text} for name in names]
    return json.dumps({"events": drafts}).encode()


KINDS = {
    "jpg": lambda: picture("JPEG", 4500, quality=100) + MARK,
    "png": lambda: picture("PNG", 3650, compress_level=0) + MARK,
    "pdf": pdf,
    "eml": mail,
    "mbox": mailbox,
    "ics": calendar,
    "xml": apple_health,
    "json": events,
}


@cache
def sample(kind):
    return KINDS[kind]()


def pieces(kind, number):
    data, own = sample(kind), b"%016d" % number
    for start in range(0, len(data), 500_000):
        yield data[start : start + 500_000].replace(MARK, own)


def send(owner, phone, kind, number):
    if kind == "json":
        headers = {"Content-Type": "application/json"}
        return owner.post("/events", content=pieces(kind, number), headers=headers, timeout=None)
    url, field = [
        ("/uploads", "file"),
        ("/uploads/batch", "file"),
        (f"{owner.instance.url}/share", "files"),
        (f"{phone}/api/photos/upload", "file"),
        (f"{phone}/api/chat/send-with-file", "file"),
    ][number % 5]

    def form():
        part = "--edge\r\nContent-Disposition: form-data; name="
        yield f'{part}device_id\r\n\r\nphone\r\n{part}{field}; filename="a.{kind}"\r\n\r\n'.encode()
        yield from pieces(kind, number)
        yield b"\r\n--edge--\r\n"

    headers = {"Content-Type": "multipart/form-data; boundary=edge"}
    return owner.post(url, content=form(), headers=headers, timeout=None)


@contextmanager
def repeating(action):
    done = threading.Event()

    def repeat():
        while not done.wait(0.2):
            action()

    with ThreadPoolExecutor(1) as pool:
        running = pool.submit(repeat)
        try:
            yield
        finally:
            done.set()
        running.result()


@contextmanager
def probing(owner, other):
    url, times = owner.instance.url, defaultdict(list)
    with httpx2.Client(base_url=url, timeout=120, verify=False) as stranger:
        name = owner.read("/me")["name"]
        probes = {
            "Health": lambda: stranger.get("/api/health"),
            "Search": lambda: owner.get("/search", params={"q": "parcel"}),
            "Sign-in": lambda: stranger.post("/signin", data={"name": name, "password": PASSWORD}),
            "Another user's message": lambda: message(other, time.time()),
        }

        def probe():
            for what, ask in probes.items():
                answer = ask()
                assert not answer.is_error, answer.text
                times[what].append(answer.elapsed.total_seconds() * 1000)

        with repeating(probe):
            yield
    for what, each in times.items():
        report(f"  {what}, slowest of {len(each)}", f"{max(each):.0f} ms", "1 s", max(each) < 1000)


def message(person, number):
    return person.post("/phone/messages", json={"from": "Ann", "text": f"Parcel {number}"})


def uploads(owner, other, model):
    kinds = [kind for kind in KINDS if kind in sys.argv] or list(KINDS)
    chosen = [kinds[number % len(kinds)] for number in range(UPLOADS)]
    phone, seen = owner.write("/phones", name="phone", use="evatar")["url"], []
    report("Megabytes", {kind: len(sample(kind)) // 10**6 for kind in kinds})
    started = time.monotonic()
    with (
        repeating(lambda: seen.append(megabytes_by_part(owner.instance))),
        ThreadPoolExecutor(UPLOADS) as pool,
    ):
        answers = list(pool.map(send, [owner] * UPLOADS, [phone] * UPLOADS, chosen, range(UPLOADS)))
        report("All answered in", f"{time.monotonic() - started:.0f} s")
        report("Peak so far", f"{max(sum(each.values()) for each in seen):.0f} MB")
        wait_until(lambda: not is_reading(owner) or time.sleep(1), 3600)
    report("Refused", Counter(each.text[:200] for each in answers if each.is_error).most_common())
    files = owner.items("/uploads", limit=200)
    report(
        f"Of {UPLOADS - chosen.count('json')} files", Counter(f["error"] or "read" for f in files)
    )
    peak = max(seen, key=lambda each: sum(each.values()))
    total, parts = sum(peak.values()), {name: round(each) for name, each in peak.items()}
    report("Peak, all processes", f"{total:.0f} MB {parts}", "1,500 MB", total < 1500)


def is_reading(owner):
    with owner.transaction() as tx:
        return bool(outbox.waiting(tx, *READ_KINDS))


def messages(owner, other, model):
    rows = (
        f"2026-{n % 12 + 1:02}-{n % 28 + 1:02},Shop {n % 500},-{n + 1}.50\n" for n in range(ROWS)
    )
    files = {"bank.csv": "Date,Description,Amount\n" + "".join(rows), "long.txt": prose(9_000_000)}
    for name, text in files.items():
        print(f"{MESSAGES} phone messages at a time while {name} is read")
        waits = []
        owner.upload(text.encode(), name)
        with probing(owner, other), ThreadPoolExecutor(MESSAGES) as pool:
            while is_reading(owner):
                numbers = [f"{name} {len(waits) + each}" for each in range(MESSAGES)]
                for answer in pool.map(message, [owner] * MESSAGES, numbers):
                    assert answer.json()["outcome"] == "stored"
                    waits.append(answer.elapsed.total_seconds())
                time.sleep(1)
        report(f"  All {len(waits)} stored, the slowest in", f"{max(waits):.1f} s")


def chats(owner, other, model):
    print(f"{CHATS} chats against a hung model, then stopped")
    model.is_hung = True
    with probing(owner, other), ThreadPoolExecutor(CHATS) as pool:
        for _ in range(CHATS):
            pool.submit(owner.write, "/chat", message="Hello?")
        wait_until(lambda: len(model.waiting) == CHATS)
        time.sleep(2)
        for each in owner.items("/conversations", limit=CHATS):
            owner.write(f"/conversations/{each['id']}/stop")
        closing = milliseconds(lambda: wait_until(lambda: not model.waiting))
        model.is_hung = False
        waited = milliseconds(lambda: owner.write("/chat", message="And now?"))
    report("  Calls closed, after the last stop", f"{closing:.0f} ms")
    report("  A new chat", f"{waited:.0f} ms", "1 s", waited < 1000)


def main():
    scenes = [chats, messages, uploads]
    for scene in [each for each in scenes if each.__name__ in sys.argv] or scenes:
        with (
            tempfile.TemporaryDirectory() as folder,
            HungModel() as model,
            Instance(Path(folder)) as instance,
        ):
            owner, other, model.is_hung = instance.owner, instance.new_person(), False
            owner.use(model)
            owner.ok("PATCH", "/me", json={"password": PASSWORD})
            message(owner, 0)
            owner.settle()
            owner.search("parcel")
            scene(owner, other, model)


if __name__ == "__main__":
    main()
