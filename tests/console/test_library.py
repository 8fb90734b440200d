from datetime import UTC, datetime, timedelta

import httpx2
from playwright.sync_api import expect

from lifeloom.core import clock
from tests.harness.browser import PHONE, signed_in
from tests.pictures import screenshot


def add_days(person, count):
    first = datetime(2026, 6, 30, 12, tzinfo=UTC)
    events = [
        {"source": "t", "external_id": n, "kind": "note" if n % 2 else "mail", "text": "x"}
        | {"title": f"Item {n}", "occurred_at": (first - timedelta(days=n)).isoformat()}
        for n in range(count)
    ]
    person.write("/events", events=events)


def test_the_library_scrolls_to_its_end_and_back_while_holding_few_tiles(page, person):
    add_days(person, 300)
    page.goto("/library")
    last = page.get_by_text("Item 299", exact=True)
    while not last.count():
        page.mouse.wheel(0, 100_000)
        page.wait_for_timeout(50)
    expect(page.get_by_text("Item 0", exact=True)).to_have_count(0)
    assert page.locator(".tile").count() < 200
    page.evaluate("scrollTo(0, 0)")
    expect(page.get_by_text("Item 0", exact=True)).to_be_visible()

    page.get_by_role("link", name="Mail", exact=True).click()
    page.get_by_label("Go to a date").fill("2026-06-25")
    page.keyboard.press("Enter")
    expect(page.locator(".name").first).to_have_text("Item 6")
    page.get_by_label("Select: Item 6", exact=True).check()
    page.get_by_label("Select: Item 10", exact=True).click(modifiers=["Shift"])
    expect(page.get_by_text("3 selected")).to_be_visible()
    page.get_by_role("button", name="Delete").click()
    expect(page.locator(".name").first).to_have_text("Item 12")
    page.locator(".all").first.check()
    page.get_by_role("button", name="Pin", exact=True).click()
    expect(page.get_by_text("Pinned")).to_have_count(9)


def test_search_and_decisions_work_by_keyboard_alone(page, person):
    person.add("The boiler is serviced in May", title="Boiler")
    person.write("/todos", title="Boiler filter", due_at=f"{clock.now() + timedelta(2):%Y-%m-%d}")
    page.goto("/")
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")  # the skip link
    box = page.get_by_label("Done: Boiler filter")
    while not box.evaluate("box => box === document.activeElement"):
        page.keyboard.press("Tab")
    page.keyboard.press("Control+k")
    page.keyboard.type("boiler")
    expect(page.locator("#quick a")).to_contain_text(["Boiler filter", "serviced", "Ask Lifeloom"])
    page.keyboard.press("Escape")
    page.keyboard.press("Space")
    expect(box).to_have_count(0)
    page.keyboard.press("/")
    for key in ("ArrowDown", "ArrowDown", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("mark")).to_have_text("boiler")


def test_it_installs_on_a_phone_and_takes_what_is_shared(browser, person):
    with signed_in(browser, person, PHONE) as page:
        manifest = page.context.new_cdp_session(page).send("Page.getAppManifest")
        assert (manifest["errors"], manifest["manifest"]["display"]) == ([], "kStandalone")
        picture = {"name": "a.png", "mimeType": "image/png", "buffer": screenshot(["x"], (99, 99))}
        for shared in ({"title": "A recipe", "url": "https://example.org/r"}, {"files": picture}):
            assert page.request.post("/share", multipart=shared).ok
        foreign = {"Sec-Fetch-Site": "cross-site"}
        assert page.request.post("/share", multipart={"text": "x"}, headers=foreign).status == 403
        page.get_by_role("button", name="More").click()
        page.get_by_role("link", name="Library").click()
        expect(page.locator(".name")).to_have_text(["a.png", "A recipe"])


def test_a_foreign_host_name_is_refused(instance):
    def status(host):
        return httpx2.get(
            f"{instance.url}/signin", headers={"Host": host}, verify=False
        ).status_code

    assert [status(host) for host in ("localhost:1", "[::1]:8421", "nas.local")] == [200] * 3
    assert [status(host) for host in ("evil.example", "127.0.0.1.evil.example", "[")] == [400] * 3
