import asyncio
from concurrent.futures import ThreadPoolExecutor

from playwright.sync_api import expect
from temporalio.client import Client

from lifeloom.core.upload_limits import MAX_UPLOAD_BYTES
from tests.harness.servers import wait_until
from tests.sources.conftest import letter
from tests.sources.test_mail_files import mbox


def test_a_mail_account_is_added_in_the_console_and_synced_on_a_schedule(page, person, dovecot):
    box = dovecot.new_account()
    dovecot.deliver(box, letter("Boiler service", "On Tuesday. " + "boilerplate " * 450_000))
    page.goto("/settings/sources")
    page.get_by_role("link", name="any IMAP server").click()
    for label, value in (
        ("Mail address", box["address"]),
        ("Server", box["host"]),
        ("Port", box["port"]),
    ):
        page.get_by_label(label).first.fill(str(value))
    page.get_by_label("App password").fill("wrong")
    page.get_by_role("button", name="Test and save").click()
    expect(page.get_by_text("refused the sign-in")).to_be_visible()
    page.get_by_label("App password").fill(box["password"])
    page.get_by_role("button", name="Test and save").click()
    expect(page.get_by_role("link", name=box["address"])).to_contain_text("Working", timeout=60_000)
    assert person.search("boiler")[0]["title"] == "Boiler service"

    async def trigger():
        client = await Client.connect(person.instance.addresses.temporal_address)
        await client.get_schedule_handle(f"sync-user-{person.user_id}").trigger()

    dovecot.deliver(box, letter("Chimney sweep"))
    with person.transaction() as tx:
        tx.sql("UPDATE sources SET next_sync_at = now()")
    with ThreadPoolExecutor() as apart:  # Playwright has this thread's event loop
        apart.submit(asyncio.run, trigger()).result()
    wait_until(lambda: person.items("/events")[0]["title"] == "Chimney sweep")
    assert person.instance.files_holding(box["password"], "boilerplate boiler") == []
    listed = person.instance.run("sources", URL=person.instance.url, TOKEN=person.token).stdout
    assert f"{box['address']}  imap, ok, 2 items" in listed


def test_a_mailbox_above_the_size_of_a_file_is_streamed(person):
    line = b"A" * 76 + b"\n"  # 57 zeros in base64
    padding = letter("Photos", files=[("a.bin", bytes(57))])
    padding = padding.replace(line, line * (MAX_UPLOAD_BYTES // 76))
    mailbox = mbox(padding, letter("Last"))
    upload_id = person.upload(mailbox, "All mail.mbox")
    wait_until(lambda: person.read(f"/uploads/{upload_id}")["status"] == "done")
    assert [event["title"] for event in person.items("/events")] == ["Last", "Photos"]
    assert person.get(f"/uploads/{upload_id}/file").content == mailbox
    refused = person.post("/uploads", files={"file": ("a.eml", mailbox + bytes(2_000_000))})
    assert (refused.status_code, "50 MB" in refused.text) == (413, True)
    person.ok("DELETE", f"/uploads/{upload_id}")
