"""A year's backfill from a fake Garmin, through a 429, an expired token and a killed worker.

python -m benchmarks.health_garmin [DAYS]
"""

import sys
import tempfile
import time
from dataclasses import replace
from datetime import timedelta
from pathlib import Path

from benchmarks.measure import report
from lifeloom.core import clock
from lifeloom.features.health.garmin import sync
from lifeloom.features.health.garmin.client import GarminConfig
from lifeloom.features.health.metrics import MAIN
from lifeloom.services.sources.connector import Link
from lifeloom.services.sources.models import Source
from tests.harness.instance import LEAN, Instance
from tests.harness.servers import wait_until
from tests.health.fake_garmin import CODE, EMAIL, PASSWORD, FakeGarmin

KINDS = 14


def begin(instance, garmin, days):
    """The worker's own first run, which ends at a 429."""
    owner = instance.owner
    garmin.asks_for_code = True
    account = {"email": EMAIL, "password": PASSWORD, "history_days": days}
    ticket = owner.write("/health/garmin/sign-in", **account)["ticket"]
    source_id = owner.write("/health/garmin/code", ticket=ticket, code=CODE)["source_id"]
    wait_until(lambda: len(garmin.requests) > 6, 120)
    garmin.access = "expired"
    wait_until(lambda: len(garmin.requests) > 14, 120)
    instance.part("worker").kill()
    garmin.fault = lambda path: (429,) if len(garmin.requests) > 24 else None
    wait_until(lambda: any("limiting" in (run["reason"] or "") for run in syncs(owner)), 240)
    garmin.fault = lambda path: None
    return source_id


def syncs(owner):
    return owner.items("/health/garmin/syncs")[::-1]


def finish(instance, garmin, source_id):
    """The later runs, in this process and without the waits between them."""
    settings = instance.app.settings.model_copy(
        update={"garmin_url": garmin.origin, "embedding_model": "off"}
    )
    app, sync.PAUSE_SECONDS = replace(instance.app, settings=settings), 0
    while syncs(instance.owner)[-1]["status"] != "success":
        with app.transaction(instance.owner.user_id) as tx:
            source = tx.need(Source, source_id)
            link = Link(tx, source, GarminConfig.model_validate(source.config))
        link.cursor = link.cursor | {"wait_until": 0}
        sync.sync(link)


def main(days):
    today = clock.now().date()
    with (
        tempfile.TemporaryDirectory() as folder,
        FakeGarmin(today - timedelta(days)) as garmin,
        Instance(Path(folder), **LEAN, TIMEZONE="UTC", GARMIN_URL=garmin.origin) as instance,
    ):
        source_id = begin(instance, garmin, days)
        started = time.monotonic()
        finish(instance, garmin, source_id)
        report("The rest, without waits", f"{time.monotonic() - started:.0f} s")
        span = {"start": today - timedelta(days), "end": today}
        for metric in MAIN:
            trend = instance.owner.read(f"/health/metrics/{metric.name}/trend", **span)
            assert trend["days"] == days, metric.name
        assert garmin.sign_ins == 1 and garmin.renewals == 1
        assert not instance.files_holding(PASSWORD, garmin.refresh, EMAIL, "Riverside loop")
        report("Runs", ", ".join(run["status"] for run in syncs(instance.owner)))
        count, naive = len(garmin.requests), KINDS * days
        figure = f"{count:,} of {naive:,} ({count / naive:.0%})"
        report("Requests", figure, "at most half", count <= naive / 2)
        first = next(n for n, path in enumerate(garmin.requests) if "dailyHeartRate" in path)
        report("All daily summaries after", f"{first} requests")


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 365)
