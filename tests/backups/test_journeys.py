"""The commands and the page, on running instances."""

import httpx2
from playwright.sync_api import expect

from tests.agent.conftest import MAIL, calling
from tests.backups.conftest import PASSPHRASE
from tests.harness.browser import signed_in
from tests.harness.instance import LEAN, Instance
from tests.harness.mailbox import Mailbox


def test_a_backup_of_a_running_instance_carries_a_waiting_request_to_a_bare_machine(
    instance, person, model, browser, tmp_path
):
    new = Instance(tmp_path / "new", **LEAN, BACKUP_PASSPHRASE=PASSPHRASE)
    (disk := tmp_path / "disk").mkdir()
    with Mailbox() as mailbox:
        person.use(model)
        person.ok("PATCH", "/settings/agent", json=mailbox.settings)
        model.chat = calling(("send_email", MAIL))
        upload_id = person.upload("下周去桂林".encode(), "trip.txt")
        [request] = person.write("/chat", message="Write about lunch")["approvals"]
        made = instance.run("backup", disk, BACKUP_PASSPHRASE=PASSPHRASE)
        assert "verified" in made.stdout, made.stderr
        restored = new.run("restore", *disk.iterdir())
        assert restored.returncode == 0, restored.stderr
        assert "are void" in restored.stdout + restored.stderr
        with new, type(person)(new, person.token) as same:
            assert same.get("/me").status_code == 401
            link = new.run("user", "invite", person.read("/me")["name"]).stdout.strip()
            with httpx2.Client(base_url=new.url) as guest:
                guest.get(link)
                token = guest.post("/api/v1/tokens", json={"name": "again"}).json()["token"]
            same.headers["Authorization"] = f"Bearer {token}"
            rotated = new.run("keys", "rotate", OWNER_TOKEN="")
            assert " anew." in rotated.stdout, rotated.stderr
            assert same.get(f"/uploads/{upload_id}/file").text == "下周去桂林"
            same.write(f"/approvals/{request['id']}/decision", decision="approve")
            same.settle()
            assert len(mailbox.mails) == 1 and same.search("桂林")
            for method, path in (("GET", "/backups"), ("POST", "/keys/rotation")):
                assert same.request(method, path).status_code == 403

            with signed_in(browser, new.owner) as page:
                page.goto("/settings/backups")
                page.get_by_text("Set a schedule", exact=True).click()
                page.get_by_label("Folder on the server").fill(str(disk))
                page.get_by_role("button", name="Save").click()
                expect(page.get_by_text("The next backup is at")).to_be_visible()
                page.get_by_role("button", name="Back up now").click()
                expect(page.get_by_text("Verified")).to_be_visible(timeout=60_000)
                expect(page.get_by_text("Last rotated at")).to_be_visible()
            assert len(list(disk.iterdir())) == 2 and new.files_holding(PASSPHRASE, "桂林") == []
