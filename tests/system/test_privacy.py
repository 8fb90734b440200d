import asyncio
import io
import os
import subprocess
import sys
from pathlib import Path

import pytest
from PIL import Image
from temporalio.client import Client

from lifeloom.core.database import connect_as_given
from tests.agent.conftest import MAIL, calling
from tests.harness.fake_model import ANALYSIS, API_KEY, Fail
from tests.harness.instance import Instance
from tests.harness.mailbox import Mailbox
from tests.pictures import screenshot

WORD, HANZI = "zanzibarquokka", "麒麟貔貅"
SECRET = f"{WORD} {HANZI}"


async def histories(address):
    client = await Client.connect(address)
    return [
        event
        async for history in client.list_workflows().map_histories()
        for event in history.events
    ]


@pytest.fixture
def own(tmp_path):
    """Without embeddings, which would spend a minute on the long text."""
    with Instance(tmp_path, EMBEDDING_MODEL="off") as running:
        yield running


def test_nothing_typed_or_uploaded_lies_under_the_home_in_clear(own, model):
    instance, person = own, own.new_person()
    person.use(model)
    model.analyse = lambda asked: ANALYSIS | {"summary": SECRET}
    noise = io.BytesIO()
    Image.frombytes("RGB", (1850, 1850), os.urandom(1850 * 1850 * 3)).save(
        noise, "PNG", compress_level=0
    )
    person.upload(noise.getvalue(), "ten-megabytes.png")
    person.upload(screenshot([SECRET], (700, 300)), f"{SECRET}.png")
    person.add(
        f"{SECRET} " + "-" * 5_000_000,
        title=SECRET,
        author=SECRET,
        thread=SECRET,
        source=SECRET,
        external_id=SECRET,
    )
    assert person.settle()["failed"] == 0 and len(person.search(WORD)) == 3
    person.write("/tokens", name=SECRET)
    person.write("/skills", name=WORD, instructions=SECRET)
    with Mailbox() as mailbox:
        person.ok("PATCH", "/settings/agent", json=mailbox.settings)
        model.chat = calling(
            ("create_todo", {"title": SECRET}), (WORD, {}), ("send_email", MAIL | {"body": SECRET})
        )
        for _ in range(2):  # one stays waiting, in a checkpoint
            [approval] = person.write("/chat", message=f"I keep a {SECRET}", skill=WORD)[
                "approvals"
            ]
        person.write(f"/approvals/{approval['id']}/decision", decision="reject", reason=SECRET)
        person.settle()
    model.analyse = lambda asked: Fail(400, SECRET)
    person.upload(screenshot(["refused"], (700, 300)))
    assert person.settle()["failed"] == 1
    with connect_as_given(instance.superuser_url()) as connection:
        connection.execute("CHECKPOINT")
    assert instance.files_holding(WORD, HANZI, API_KEY, person.token, "IHDR\0", "JFIF\0") == []
    events = asyncio.run(histories(instance.addresses.temporal_address))
    assert max(event.ByteSize() for event in events) < 64 * 1024
    assert not any(WORD.encode() in event.SerializeToString() for event in events)


def test_a_large_upload_is_spooled_only_encrypted(person, instance):
    spooled = []

    def body():
        yield b'--b\r\nContent-Disposition: form-data; name="file"; filename="a.bin"\r\n\r\n'
        for _ in range(30):
            yield WORD.encode().ljust(1024) * 1024
        for entry in Path(f"/proc/{instance.part('API').pid}/fd").iterdir():
            if os.path.realpath(entry).endswith("(deleted)"):
                spooled.append(entry.read_bytes())
        yield b"\r\n--b--\r\n"

    person.post(
        "/uploads", content=body(), headers={"Content-Type": "multipart/form-data; boundary=b"}
    )
    assert any(spooled) and not any(WORD.encode() in data for data in spooled)


def test_libraries_report_no_usage(instance, tmp_path):
    """With its telemetry on, onnxruntime writes a device id as soon as it is loaded."""
    command = [sys.executable, "-c", "import lifeloom.services.search.encoders.encoder"]
    subprocess.run(command, env={"HOME": tmp_path, "XDG_CACHE_HOME": tmp_path}, check=True)
    assert list(tmp_path.iterdir()) == []
    assert instance.part("Temporal").environ()["TEMPORAL_VERSION_CHECK_DISABLED"]
