from playwright.sync_api import expect

from tests.agent.conftest import calling
from tests.console.test_journeys import send
from tests.harness.mailbox import Mailbox
from tests.mail.conftest import DAVID, GORDON, ME, mail
from tests.sources.test_mail_files import mbox

LINK = "https://air.example/manage/K7_a_?accept=1&b=2"


def bring(person, **files):
    for name, data in files.items():
        person.ok("POST", "/uploads", files={"file": (name.replace("_", "."), data)})
    person.settle()
    return {each["title"]: each["id"] for each in person.items("/events")}


def test_a_reply_is_owed_then_edited_sent_and_remembered(page, person, model):
    mails = [
        mail("Handover", GORDON, "Does the 30th work?", Cc=DAVID),
        mail("Dinner", DAVID, "Friday?"),
        mail("Invoice", ME, "Please confirm.", 5, "Helen Wu <helen@client.example>"),
    ]
    ids = bring(person, all_mbox=mbox(*mails), lease_txt=b"Clause nine", floor_txt=b"Two rooms")
    assert person.read("/settings/identity") == {"name": "Wei Lin", "addresses": ["me@example.com"]}
    assert person.items("/entities", q="gordon")[0]["addresses"] == ["gordon@flats.example"]
    page.goto("/")
    expect(page.get_by_text("Helen Wu")).to_be_visible()
    page.get_by_role("button", name="Dismiss: Dinner").click()
    expect(page.get_by_text("Friday?")).to_have_count(0)
    assert [each["subject"] for each in person.items("/replies", direction="owed")] == ["Handover"]
    person.use(model)
    with Mailbox() as mailbox:
        person.ok("PATCH", "/settings/agent", json=mailbox.settings)
        reply = {"to": [GORDON], "subject": "Re: Handover", "body": "It works."}
        more = {"reply_to": ids["Handover"], "attachments": [ids["lease.txt"]]}
        model.chat = calling(("send_email", reply | more), then="It has gone.")
        page.goto("/chat")
        send(page, "Tell Gordon yes")
        page.get_by_text("Edit", exact=True).click()
        page.get_by_label("Cc", exact=True).fill(f"{DAVID}；mia@example.com")
        expect(page.get_by_label("In reply to: Handover")).to_be_checked()
        page.get_by_label("lease.txt").uncheck()
        page.get_by_label("Find a file to attach").fill("floor")
        page.get_by_label("floor.txt").check()
        page.get_by_role("button", name="Approve with these changes").click()
        expect(page.get_by_text("It has gone.")).to_be_visible()
    [sent] = mailbox.mails
    assert (sent["Cc"], sent["In-Reply-To"]) == (
        "david@home.example, mia@example.com",
        "<Handover@x>",
    )
    assert [each.get_filename() for each in sent.iter_attachments()] == ["floor.txt"]
    assert person.items("/replies", direction="owed") == []
    assert "Re: Handover" in [hit["title"] for hit in person.items("/search", q="it works")]
    page.goto("/settings/agent")
    page.get_by_label("Your mail addresses").fill("me@example.com，old@example.org")
    with page.expect_response("**/settings/identity"):
        page.get_by_label("Your name").press("Enter")
    assert person.read("/settings/identity")["addresses"] == ["me@example.com", "old@example.org"]
    page.wait_for_timeout(500)  # Chromium can hang if it is closed while the form is being reloaded


def test_only_a_sources_own_link_opens_and_it_shows_its_host(page, person, model):
    html = f'<p>Your flight has changed. <a href="{LINK}">Accept the change</a></p>'
    ids = bring(person, a_eml=mail("Flight", "Air <a@air.example>", "See HTML.", html=html))
    person.use(model)
    made_up = f"[more]({LINK}&secret=1) {LINK[:-1]} <https://evil.example/secret>"
    model.chat = lambda asked: f"[bank.example]({LINK})，或{LINK}。[1] {made_up}"
    page.goto("/chat")
    send(page, "The link to accept the flight change")
    expect(page.locator(".prose .host")).to_have_text(["air.example"] * 2)
    links = page.locator(".prose a[href^=http]").all()
    assert [link.get_attribute("href") for link in links] == [LINK] * 2
    page.goto(f"/events/{ids['Flight']}?q=accept")
    expect(page.locator("a.outward")).to_have_attribute("href", LINK)
    expect(page.locator(".host")).to_have_text("air.example")


def test_the_search_page_lists_a_persons_items_without_words(person):
    person.add("The keys are here", author="Gus Orr")
    person.add("Lunch at one", author="Ida Berg")
    page = person.get(f"{person.instance.url}/search", params={"person": "gus"}).text
    assert "The keys are here" in page and "Lunch at one" not in page
