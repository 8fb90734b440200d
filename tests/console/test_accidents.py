"""What is approved in the console is what the user saw and aimed at."""

import pytest
from playwright.sync_api import expect

from tests.agent.conftest import MAIL, calling
from tests.harness.mailbox import Mailbox


@pytest.fixture
def mailbox(person, model):
    person.use(model)
    with Mailbox() as server:
        person.ok("PATCH", "/settings/agent", json=server.settings)
        yield server


def propose(person, model, *subjects):
    model.chat = calling(*(("send_email", MAIL | {"subject": each}) for each in subjects))
    person.write("/chat", message="Write to Ann")


def approve_button(page, subject):
    card = page.locator(".approval.pending", has_text=f"Subject: {subject}")
    return card.get_by_role("button", name="Approve", exact=True)


def test_approve_sends_the_edit_and_only_while_it_is_in_sight(page, person, model, mailbox):
    propose(person, model, "One", "Two")
    page.goto("/inbox")
    card = page.locator(".approval.pending", has_text="Subject: One")
    card.get_by_text("Edit", exact=True).click()
    card.get_by_label("To", exact=True).fill("bob@example.com")
    card.get_by_text("Edit", exact=True).click()
    approve_button(page, "Two").click()
    expect(page.locator(".approval.pending")).to_have_count(1)
    approve_button(page, "One").click()
    expect(card.get_by_label("To", exact=True)).to_be_visible()
    assert len(person.items("/approvals", status="pending")) == 1
    approve_button(page, "One").click()
    expect(card).to_have_count(0)
    person.settle()
    sent = {mail["Subject"]: mail["To"] for mail in mailbox.mails}
    assert sent == {"One": "bob@example.com", "Two": "ann@example.com"}


def test_a_repeated_press_does_not_reach_the_next_card(page, person, model, mailbox):
    propose(person, model, "A", "B", "C")
    page.goto("/inbox")
    pending = page.locator(".approval.pending")
    first = pending.first.get_by_role("button", name="Approve", exact=True)
    first.click()
    page.wait_for_function("() => document.querySelectorAll('.approval.pending').length == 2")
    page.mouse.down()  # at once, on the button that slid here
    page.mouse.up()
    expect(first).to_be_enabled()
    page.mouse.down(click_count=2)  # however slow the double click
    page.mouse.up(click_count=2)
    assert len(person.items("/approvals", status="pending")) == 2

    first.focus()
    page.keyboard.down("Enter")
    expect(pending).to_have_count(1)
    expect(first).to_be_enabled()
    page.keyboard.up("Enter")
    page.keyboard.press("Enter")  # the focus has not passed to the next Approve
    page.keyboard.down("Enter")
    first.focus()
    page.keyboard.down("Enter")  # held down
    page.keyboard.up("Enter")

    first.hover()
    propose(person, model, "D")  # arrives live, on top
    page.wait_for_function("() => document.querySelectorAll('.approval.pending').length == 2")
    page.mouse.down()
    page.mouse.up()
    person.settle()
    assert (len(mailbox.mails), len(person.items("/approvals", status="pending"))) == (2, 2)
