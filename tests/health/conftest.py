import io
import json
import zipfile
from dataclasses import replace
from datetime import date
from pathlib import Path

import pytest

from lifeloom.features.health import queries
from lifeloom.features.health.metrics import METRICS
from lifeloom.features.health.workouts import between
from lifeloom.services.intake.uploads import accept
from lifeloom.services.intake.views import view_upload
from tests.harness.instance import SHARED

FILES = Path(__file__).with_name("files")
SAMPLES = SHARED / "samples" / "garmin"
needs_samples = pytest.mark.skipif(not SAMPLES.exists(), reason="needs the shared samples")


@pytest.fixture
def account(account):
    """Without an embedding model, which these tests do not need."""
    settings = account.app.settings.model_copy(update={"embedding_model": "off"})
    return replace(account, app=replace(account.app, settings=settings))


def upload(account, name, content):
    data = content if isinstance(content, bytes) else json.dumps(content).encode()
    with account.transaction() as tx:
        upload_id = accept(tx, name, data).id
    account.work("read")
    with account.transaction() as tx:
        return view_upload(tx, upload_id)


def series(account, name):
    with account.transaction() as tx:
        found = queries.values(tx, METRICS[name], date.min, date.max)
    return {str(each.date): each.value for each in found}


def workouts(account):
    with account.transaction() as tx:
        return between(tx, date.min, date.max)


def zipped(files):
    with zipfile.ZipFile(buffer := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content if isinstance(content, bytes) else json.dumps(content))
    return buffer.getvalue()


def record(kind, start, end, value, unit="count", source="Watch", offset="+0800"):
    prefix = "HKCategoryTypeIdentifier" if kind == "SleepAnalysis" else "HKQuantityTypeIdentifier"
    return (
        f'<Record type="{prefix}{kind}" sourceName="{source}" unit="{unit}" '
        f'startDate="{start}:00 {offset}" endDate="{end}:00 {offset}" value="{value}"/>'
    )


def apple_xml(*elements, doctype="<!ELEMENT HealthData (ExportDate,Me,(Record|Workout)*)>"):
    return (
        f'<?xml version="1.0" encoding="UTF-8"?>\n<!DOCTYPE HealthData [\n{doctype}\n]>\n'
        f'<HealthData locale="zh_CN">\n{"".join(elements)}\n</HealthData>\n'
    ).encode()
