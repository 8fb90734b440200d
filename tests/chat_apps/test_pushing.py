import pytest

from graphs import agent
from lifeloom.services.chat import outcomes
from lifeloom.services.gateway import execution
from lifeloom.services.gateway.toolbox import own_tools
from lifeloom.services.notify import sending
from tests.agent.conftest import MAIL, calling
from tests.chat_apps.conftest import through
from tests.harness.mailbox import Mailbox
from tests.harness.servers import Sink, wait_until


@pytest.fixture
def mailbox(user):
    with Mailbox() as server:
        user.ok("PATCH", "/settings/agent", **server.settings)
        yield server


def push(user, body="Due at noon"):
    with user.transaction() as tx:
        sending.push(tx, None, body, "Rent", body, {"type": "reminder", "url": "/feed"})
    user.work("push")
    return user.ok("GET", "/pushes")["items"][0]


def latest_request(user):
    return user.ok("GET", "/approvals")["items"][0]


def carry_out(user, approval_id):
    """Do the part of the approval's workflow."""
    execution.execute(user.app, user.user_id, own_tools(), approval_id)
    question_id = outcomes.report(user.app, user.user_id, approval_id)
    agent.resume(user.app, user.user_id, own_tools(), question_id)
    user.work("relay")


def test_cards_decide_and_follow_decisions_made_elsewhere(door, model, mailbox):
    user, fake = door.user, door.fake
    model.chat = calling(("send_email", MAIL), then="It has gone.")
    door.ask("Mail Ann")
    user.work("tell_approval", "push")  # the push finds that this chat has its card
    [card] = fake.cards(door.chat)
    assert "Noon on Friday?" in card.text and card.buttons == ["approve", "reject"]
    fake.press("ann", card, "approve")
    wait_until(lambda: "Approved" in card.status and not card.buttons)
    fake.press("ann", card, "reject")
    carry_out(user, latest_request(user)["id"])
    wait_until(lambda: "It has gone." in fake.texts(door.chat))
    wait_until(lambda: "Approved and done" in card.status + "".join(fake.texts(door.chat)))
    assert len(mailbox.mails) == 1

    # A long request from the console, which is also decided there.
    model.chat = calling(("send_email", MAIL | {"body": "长" * 3100 + "END"}))
    user.ok("POST", "/chat", message="Mail Ann again")
    user.work("tell_approval", "push")
    card = fake.cards(door.chat)[1]
    assert "message above" in card.text and "".join(fake.texts(door.chat)).count("长") == 3100
    user.ok("POST", f"/approvals/{latest_request(user)['id']}/decision", decision="reject")
    if fake.kind == "wecom_bot":  # whose cards change only when pressed
        wait_until(lambda: "Rejected" in fake.texts(door.chat)[-1])
        fake.press("ann", card, "approve")
    wait_until(lambda: "Rejected" in card.status and not card.buttons)
    assert latest_request(user)["status"] == "rejected"


@through("slack", "wecom_bot")
def test_another_member_of_a_group_cannot_approve(door, model, mailbox):
    door.allow("G1")
    model.chat = calling(("send_email", MAIL))
    door.ask("Mail Ann", group="G1")
    [card] = door.fake.cards("G1")
    door.fake.press("bob", card, "approve")
    [(member, text)] = wait_until(lambda: door.fake.asides)
    assert member == "bob" and "Only the linked account" in text
    assert card.buttons and latest_request(door.user)["status"] == "pending"


@through("wecom_app")
def test_a_push_reaches_a_chat_whole_beside_the_other_receivers(door, time_travel):
    user, body = door.user, "".join(f"第{n}条。" for n in range(400))
    with Sink() as sink:
        user.ok("POST", "/receivers", kind="webhook", address=sink.origin)
        door.fake.faults = [None, "refuse"]
        assert push(user, body)["status"] == "retrying"
        time_travel.advance(seconds=3)
        user.work("push")
    [(_, _, posted)] = sink.received
    assert (
        b"whole_body" not in posted
        and user.ok("GET", "/pushes")["items"][0]["status"] == "delivered"
    )
    assert "".join(door.fake.texts(door.chat)[1:]).startswith(f"Rent\n{body}\n")


def test_a_group_robot_posts_and_a_lost_answer_is_not_repeated(world, user):
    fake = world.fakes["wecom_app"]
    bot_id = user.connect(fake, fake.robot)
    assert push(user)["status"] == "delivered"
    assert fake.texts("robot")[1].startswith("**Rent**\nDue at noon\nhttp")
    fake.faults = ["lose answer"]
    assert push(user, "Again")["status"] == "uncertain" and len(fake.texts("robot")) == 3
    [receiver] = user.ok("GET", "/receivers")["items"]
    user.ok("POST", f"/receivers/{receiver['id']}/test")
    assert user.request("POST", f"/chat-apps/{bot_id}/codes").status_code == 422
