"""Health in the running product."""

from datetime import timedelta

from playwright.sync_api import expect

from lifeloom.core import clock
from tests.harness.fake_model import Say
from tests.health.conftest import apple_xml, record


def test_from_an_export_to_charts_the_log_and_the_weekly_report(person, page):
    today = clock.now().date()
    monday = today - timedelta(today.weekday() + 7)
    days = [monday, monday + timedelta(2)]
    xml = apple_xml(*(record("StepCount", f"{day} 12:00", f"{day} 12:30", 4321) for day in days))
    page.goto("/health")
    page.get_by_role("link", name="Add health data").click()
    page.set_input_files(
        "#health-files", {"name": "export.xml", "mimeType": "text/xml", "buffer": xml}
    )
    expect(page.locator(".of-steps .bar")).to_have_count(2, timeout=60_000)
    first = person.read("/health/metrics/steps", start=monday, end=days[1], limit=1)
    rest = person.items("/health/metrics/steps", cursor=first["next_cursor"])
    assert [(v["date"], v["value"]) for v in first["items"] + rest] == [
        (str(day), 4321) for day in days[::-1]
    ]
    assert rest[0]["event_id"] in [hit["event_id"] for hit in person.search("steps")]

    page.goto("/health/log")
    page.get_by_label("What you ate").fill("<b>Ramen</b>")
    page.get_by_role("button", name="Add", exact=True).click()
    page.get_by_role("button", name="Delete").click()
    expect(page.get_by_text("Nothing logged yet")).to_be_visible()
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".entry")).to_contain_text("<b>Ramen</b>")

    person.write("/runs/weekly")
    person.settle()
    page.goto(f"/feed/{person.items('/notes')[0]['id']}")
    expect(page.locator(".of-steps .bar")).to_have_count(2)


def test_a_model_that_calls_no_tool_still_answers_and_meals_go_to_review(person, model):
    person.use(model)
    today = clock.now().date()
    night = {
        "name": "sleep_analysis",
        "data": [{"date": f"{today} 00:00:00 +0000", "asleep": 7.25}],
    }
    token = person.write("/tokens", name="phone", scope="ingest")["token"]
    headers = {"Authorization": f"Bearer {token}"}
    body = {"data": {"metrics": [night]}}
    assert person.ok("POST", "/health/auto-export", json=body, headers=headers)["days"] == 1
    model.chat = lambda asked: "Well. [1]" if "7 h 15 min" in asked.text else "No idea."
    answer = person.write("/chat", message="How did I sleep last night?")
    assert "7 h 15 min" in model.chats[-1].text and answer["content"].startswith("Well.")
    assert answer["citations"]

    person.write("/chat", message="I had ramen for lunch")
    soup = Say(calls=[("log_health", {"kind": "meal", "text": "Soup"})])
    model.chat = lambda asked: "Logged." if asked.results else soup
    person.write("/chat", message="I just ate soup")
    person.settle()
    [review] = person.items("/reviews")
    assert review["content"] == "I had ramen for lunch"
    assert [each["text"] for each in person.items("/health/logs")] == ["Soup"]
    person.write(f"/reviews/{review['id']}/decision", decision="edit", content="Ramen")
    assert {each["text"] for each in person.items("/health/logs")} == {"Soup", "Ramen"}
