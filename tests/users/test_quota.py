import os

from playwright.sync_api import expect
from sqlmodel import select

from lifeloom.core.accounts import quota
from lifeloom.features.mail import imap_sync
from lifeloom.services.feed.models import Note
from tests.harness.browser import signed_in
from tests.pictures import screenshot
from tests.proofs import samples
from tests.sources.conftest import Connected, dovecot, events_of, letter  # noqa: F401


def allow(person, size):
    return person.instance.owner.ok("PATCH", f"/users/{person.user_id}", json={"quota": size})


def test_every_way_in_is_refused_past_the_quota_and_deleting_makes_room(person, instance):
    assert person.read("/me/storage") == {"used": 0, "quota": 10**10}
    assert instance.owner.read("/me/storage")["quota"] is None
    phone = person.write("/phones", name="Pixel", use="evatar")["url"]
    upload, [event] = person.upload(text := b"kept " * 4000, "kept.txt"), person.add("kept too")
    person.settle()
    assert 40_000 < (used := allow(person, "10 kB")["storage"]["used"]) < 45_000
    file = ("new.png", screenshot(["new"], (300, 200)))
    new = {"source": "s", "external_id": "1", "kind": "message", "text": "new"}
    answers = [
        person.post("/uploads", files={"file": file}),
        person.post("/events", json={"events": [new | {"occurred_at": "2026-03-01T09:00:00Z"}]}),
        person.post("/phone/messages", json={"from": "Ann", "text": "new"}),
        person.post("/health/auto-export", content=samples.auto_export("new")),
        person.post(f"{instance.url}/share", data={"text": "new"}),
        person.post(f"{instance.url}/share", files={"files": file}),
        person.post(f"{phone}/api/photos/upload", files={"file": file}, data={"device_id": "d"}),
        person.post(f"{phone}/api/chat/send-with-file", files={"file": file}),
    ]
    assert [(each.status_code, "ask the owner" in each.text) for each in answers] == [
        (413, True)
    ] * 8
    assert (
        "is full" in person.ok("POST", "/uploads/batch", files={"file": file})["items"][0]["error"]
    )
    assert [note["title"] for note in person.items("/notes")] == ["Storage is full"]
    assert person.upload(text, "again.txt") == upload and len(person.search("kept")) == 2
    assert person.read("/me/storage") == {"used": used, "quota": 10_000}
    assert person.patch(f"/users/{person.user_id}", json={"quota": None}).status_code == 403

    person.ok("DELETE", f"/uploads/{upload}"), person.ok("DELETE", f"/events/{event}")
    assert person.read("/me/storage")["used"] == 0 and person.add("fits")


def test_a_sync_waits_for_room_and_loses_nothing(account, dovecot, monkeypatch):  # noqa: F811
    monkeypatch.setattr(imap_sync, "BATCH_MAILS", 1)
    mails = [letter(str(n), files=[("a.txt", os.urandom(5000).hex().encode())]) for n in range(4)]
    dovecot.deliver(box := dovecot.new_account(), *mails)
    with account.transaction() as tx:
        quota.set_quota(tx, 25_000)
    source = Connected(account, "imap", box)
    for view in (source.sync(), source.sync()):
        assert (view.state, view.received, view.unread) == ("storage_full", 2, 0)
    with account.transaction() as tx:
        assert quota.storage_of(tx).used <= 25_000
        assert [note.title.endswith("room to sync") for note in tx.exec(select(Note))] == [True]
        quota.set_quota(tx, None)
    assert source.sync().state == "ok"
    assert sorted(event.title for event in events_of(account)) == list("0123")


def test_the_owner_sets_a_quota_in_the_console_and_on_the_command_line(person, instance, browser):
    name = person.read("/me")["name"]
    assert "of 1.5 GB stored" in instance.run("user", "quota", name, "1.5GB").stdout
    assert "B stored" in instance.run("storage").stdout
    with signed_in(browser, instance.owner) as page:
        number = [user["name"] for user in instance.owner.items("/users", limit=200)].index(name)
        page.goto(f"{instance.url}/settings/users?cursor={number}")
        card = page.get_by_role("region", name=name)
        expect(card.get_by_label("Storage quota")).to_have_value("1.5 GB")
        card.get_by_label("Storage quota").fill("500 MB")
        card.get_by_role("button", name="Save").click()
        expect(card).to_contain_text("of 500.0 MB stored")
    assert person.read("/me/storage")["quota"] == 500 * 10**6
