"""The agenda in the running product."""

import json
from datetime import timedelta

from playwright.sync_api import expect

from lifeloom.core import clock
from tests.calendar.conftest import ics, vevent
from tests.harness.servers import wait_until


def test_the_api_the_reminder_and_the_command(person):
    person.ok("PATCH", "/me", json={"timezone": "Asia/Shanghai"})
    day = vevent(uid="day", title="Off", start="DTSTART;VALUE=DATE:20300107")
    midnight = vevent("DURATION:PT1H", start="DTSTART:20300106T160000Z")
    person.upload(ics(day, midnight, vevent("STATUS:CANCELLED", uid="gone")), "work.ics")
    soon = (clock.now() + timedelta(minutes=10)).isoformat()
    person.write("/calendar/appointments", title="Call the bank", start=soon)
    person.settle()
    days = {"start": "2030-01-07", "end": "2030-01-08"}
    assert [(o["start"], o["end"], o["title"]) for o in person.items("/calendar", **days)] == [
        ("2030-01-07", "2030-01-08", "Off"),
        ("2030-01-07T00:00:00+08:00", "2030-01-07T01:00:00+08:00", "Review"),
    ]
    assert person.items("/calendar", cancelled=True, **days)[2]["status"] == "cancelled"
    for wrong in {"end": "2029-01-01"}, {"cursor": "999999999999_0"}, {"start": "0001-01-01"}:
        assert person.get("/calendar", params=days | wrong).status_code == 422
    assert person.search("bank")[0]["title"] == "Call the bank"
    assert wait_until(lambda: person.items("/notes"))[0]["title"].endswith("Call the bank")

    login = {"URL": person.instance.url, "TOKEN": person.token}
    listed = person.instance.run("agenda", "--json", **login)
    assert [each["title"] for each in json.loads(listed.stdout)["items"]] == ["Call the bank"]


def test_the_page_imports_adds_edits_and_deletes(page, person):
    page.goto("/agenda?day=2030-01-07")
    expect(page.get_by_text("Your agenda is empty")).to_be_visible()
    file = {
        "name": "a.ics",
        "mimeType": "text/calendar",
        "buffer": ics(vevent(title="<b>Review</b>")),
    }
    page.get_by_label("Import").set_input_files(file)
    page.get_by_role("link", name="<b>Review</b>").wait_for()

    page.get_by_role("link", name="Add", exact=True).click()
    page.get_by_label("Title").fill("Dentist")
    page.get_by_label("Starts").fill("2030-01-09T14:30")
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".appointment")).to_contain_text("14:30–15:30")

    page.get_by_label("Edit Dentist").click()
    page.get_by_label("All day").check()
    page.get_by_role("button", name="Save").click()
    expect(page.locator(".appointment")).to_contain_text("All day")
    page.get_by_label("Delete Dentist").click()
    page.get_by_text("Nothing planned.").wait_for()
    assert len(person.items("/calendar", start="2030-01-01", end="2030-02-01")) == 1
