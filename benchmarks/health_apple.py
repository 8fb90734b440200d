"""Imports a generated Apple Health export of five years, then charts it beside Garmin's.

python -m benchmarks.health_apple [MEGABYTES]
"""

import json
import statistics
import sys
import tempfile
import threading
import time
import zipfile
from datetime import timedelta
from pathlib import Path

from benchmarks.measure import milliseconds, report
from lifeloom.core import clock
from lifeloom.features.health.garmin.metric_keys import DAY
from lifeloom.features.health.metrics import METRICS
from tests.harness.instance import LEAN, Instance

DAYS = 1826
DEVICE = "&lt;&lt;HKDevice: 0x2815b9ea0&gt;, name:Apple Watch, manufacturer:Apple Inc., model:Watch"
KINDS = [  # about as they are mixed in a watch wearer's export
    *[("HeartRate", "count/min", 60, "Watch")] * 3,
    *[("ActiveEnergyBurned", "kcal", 1, "Watch")] * 3,
    ("BasalEnergyBurned", "kcal", 1, "Watch"),
    ("DistanceWalkingRunning", "km", 0, "Watch"),
    ("StepCount", "count", 40, "Watch"),
    ("StepCount", "count", 30, "iPhone"),
]


def record(kind, day, second):
    name, unit, base, source = kind
    start = f"{day} {second // 3600:02}:{second // 60 % 60:02}"
    return (
        f' <Record type="HKQuantityTypeIdentifier{name}" sourceName="{source}" '
        f'sourceVersion="11" device="{DEVICE}" unit="{unit}" creationDate="{start}:59 +0000" '
        f'startDate="{start}:00 +0000" endDate="{start}:50 +0000" '
        f'value="{base + (second + day.day) % 23 / 100}"/>\n'
    )


def write_export(path, megabytes, today):
    """Returns the size of the XML."""
    each = max(megabytes * 2**20 // (DAYS * len(KINDS) * len(record(KINDS[0], today, 0))), 1)
    with (
        zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive,
        archive.open("apple_health_export/export.xml", "w", force_zip64=True) as xml,
    ):
        size = xml.write(b'<?xml version="1.0" encoding="UTF-8"?>\n<HealthData locale="en_US">\n')
        for number, kind in enumerate(KINDS):
            for day in (today - timedelta(back) for back in range(DAYS)):
                seconds = (n * 86_000 // each + number % 3 * 60 for n in range(each))
                size += xml.write("".join(record(kind, day, s) for s in seconds).encode())
        return size + xml.write(b"</HealthData>\n")


def time_import(instance, path):
    parts = [instance.part("API"), instance.part("worker")]
    sizes, done = [sum(part.memory_info().rss for part in parts)], threading.Event()

    def watch():
        while not done.wait(0.05):
            sizes.append(sum(part.memory_info().rss for part in parts))

    threading.Thread(target=watch, daemon=True).start()
    started = time.monotonic()
    with path.open("rb") as file:
        upload_id = instance.owner.upload(file, "export.zip")
    while (status := instance.owner.read(f"/uploads/{upload_id}")["status"]) == "pending":
        time.sleep(1)
    done.set()
    assert status == "done"
    extra = (max(sizes) - sizes[0]) / 1e6
    report("Import", f"{time.monotonic() - started:.0f} s")
    report("Extra memory, API and worker", f"{extra:.0f} MB", "under 300 MB", extra < 300)


def add_garmin(owner, today):
    """Two more providers, each with every metric on every day."""
    for share in (0.2, 0.21):
        values = {
            keys.split()[0]: (METRICS[name].low + share * METRICS[name].high) / scale
            for name, (scale, keys) in DAY.items()
        }
        days = [{"calendarDate": str(today - timedelta(back)), **values} for back in range(DAYS)]
        started = time.monotonic()
        owner.upload(json.dumps(days).encode(), "UDSFile.json")
        owner.settle()
        report("Five years of Garmin's summaries", f"{time.monotonic() - started:.1f} s")


def time_charts(instance, today):
    owner, trend = instance.owner, "/health/metrics/steps/trend"
    assert owner.read(trend, start=today - timedelta(DAYS))["days"] == DAYS
    page, start = f"{instance.url}/health/metrics/steps", f"?start={today - timedelta(DAYS - 1)}"
    pulse, overview = trend.replace("steps", "heart_rate"), f"{instance.url}/health"
    for name, month, years in (
        ("Chart page", f"{page}?span=month", f"{page}?span=5years"),
        ("Page of all charts", f"{overview}?span=month", f"{overview}?span=5years"),
        ("Trend route, steps", trend, trend + start),
        ("Trend route, heart rate", pulse, pulse + start),
    ):
        pairs = [
            [milliseconds(lambda at=at: owner.get(at).raise_for_status()) for at in (month, years)]
            for _ in range(30)
        ]
        short, long = map(statistics.median, zip(*pairs, strict=True))
        figure = f"one month {short:.1f} ms, five years {long:.1f} ms ({long / short:.2f} times)"
        report(name, figure, "about the same, and under 100 ms", long < min(1.5 * short, 100))


def main(megabytes):
    today = clock.now().date()
    with tempfile.TemporaryDirectory() as folder:
        size = write_export(path := Path(folder) / "export.zip", megabytes, today)
        report("Export", f"{size / 1e6:,.0f} MB of XML, {path.stat().st_size / 1e6:.0f} MB zipped")
        with Instance(Path(folder) / "instance", **LEAN, TIMEZONE="UTC") as instance:
            time_import(instance, path)
            add_garmin(instance.owner, today)
            time_charts(instance, today)


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 1024)
