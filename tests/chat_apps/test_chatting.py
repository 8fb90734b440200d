import re

import pytest

from lifeloom.core import clock
from lifeloom.core.accounts.users import owner_id
from lifeloom.features.chat_apps import answering, chats, outgoing
from lifeloom.features.chat_apps.after_restore import set_aside_unfinished
from lifeloom.features.chat_apps.wire.markup import literal
from lifeloom.services.events.stream import Draft
from lifeloom.services.search import index
from tests.chat_apps.conftest import Door, User, through
from tests.chat_apps.test_keyed_turns import Killed, die
from tests.harness.servers import wait_until
from tests.pictures import screenshot


def remember(user, text):
    draft = Draft(source="t", external_id=text, kind="message", text=text, occurred_at=clock.now())
    with user.transaction() as tx:
        index.record(tx, [draft])


def test_a_conversation_with_sources_images_repeats_and_a_long_answer(door, model):
    remember(door.user, "The wifi password is plum-tree")
    model.chat = lambda asked: "It is plum-tree [1]. <!channel> <@all> ![x](http://x.example)"
    message = door.stored("wifi password?")
    door.fake.repeat(message)
    door.ask("", image=screenshot(["Locker 3"], (300, 200)))
    first, second = door.fake.texts(door.chat)[1:]
    assert re.search(r"plum-tree \[1\].*\n\[1\] The wifi.*/events/", first, re.S) and second
    assert "wifi password?" in model.chats[1].text and len(model.chats[1].images) == 1
    [upload] = door.user.ok("GET", "/uploads")["items"]
    assert upload["filename"] == {"slack": "shot.png", "wecom_bot": "图.png"}.get(
        door.fake.kind, "image"
    )

    assert door.ask("新对话") == ["已开始新的对话。"]
    model.chat = lambda asked: "".join(f"第{n}行，桂林山水。" for n in range(1000))
    parts = door.ask("Tell me everything")
    assert len(parts) > 1 and "".join(parts) == model.chat(None)
    assert len(model.chats) == 3 and "wifi password?" not in model.chats[2].text
    assert door.user.count("incoming WHERE content IS NOT NULL") == 0
    assert door.user.count("outgoing WHERE content IS NOT NULL") == 0


def test_no_kill_or_lost_answer_makes_a_second_reply(door, model, monkeypatch):
    door.stored("hi")
    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(answering, "_close", die)  # after the turn, before sending
        door.user.answer()
    door.fake.faults = ["lose answer"]
    door.user.answer()
    door.drain()
    door.fake.faults = ["lose request"]
    door.ask("hi again")
    # The same words twice are two answers, and neither is taken for a repeat.
    assert [text[:3] for text in door.fake.texts(door.chat)[1:]] == ["OK.", "OK."]
    assert len(model.chats) == 2 and door.user.ok("GET", "/chat-apps/undelivered")["items"] == []


@through("wecom_app")
def test_a_restore_answers_and_sends_nothing_again(door, model):
    door.stored("hi")
    with door.user.transaction() as tx:
        [chat] = chats.list_chats(tx)
        outgoing.say(tx, outgoing.Route.to(chat), "late", literal("Perhaps sent since"))
        set_aside_unfinished(tx)
    door.user.answer()
    [answer] = door.user.ok("GET", "/chat-apps/undelivered")["items"]
    assert answer["state"] == "uncertain" and model.chats == [] and len(door.fake.bubbles) == 1


@through("wecom_app")
def test_a_refused_answer_is_listed_and_can_be_sent_again(door):
    door.fake.faults = ["busy", "refuse"]
    assert door.ask("hi") == []
    [answer] = door.user.ok("GET", "/chat-apps/undelivered")["items"]
    assert (answer["text"], answer["state"]) == ("OK.", "failed")
    assert "trusted IPs" in door.user.request("GET", "/settings/messaging").text
    door.fake.tokens.clear()  # and meanwhile the access token has expired
    door.user.ok("POST", f"/chat-apps/undelivered/{answer['id']}/resend")
    door.drain()
    assert door.fake.texts(door.chat)[1:] == ["OK."]


@through("slack")
def test_slack_threads_markup_and_files(door, model):
    door.allow("G1")
    model.chat = lambda asked: "OK."
    root = door.stored("apples &amp; <http://a.example|a.example>", group="G1")["event"]["ts"]
    door.stored("pears", group="G1")
    door.fake.write("ann", "an echo", bot_id="B1")
    door.fake.write("ann", "an edit", subtype="message_changed")
    door.fake.faults = ["lose answer"]
    door.ask("and then?", group="G1", thread=root)
    [later] = [asked.text for asked in model.chats if "and then?" in asked.text]
    assert "apples & a.example" in later and "pears" not in later and len(model.chats) == 3
    assert [bubble.thread for bubble in door.fake.bubbles].count(root) == 2

    door.stored("", image=b"gone")
    door.fake.files.clear()
    door.user.answer()
    wait_until(lambda: "files:read" in door.fake.texts(door.chat)[-1])
    assert door.user.count("uploads") == 0


@through("slack", "wecom_bot")
def test_a_group_gets_data_only_while_it_is_chosen_and_only_for_its_chooser(door, model):
    group = door.allow("G1")
    assert model.chats == [] and group["notifies"] is False
    assert "only linked accounts" in door.told("bob", "what is her password?", group="G1")
    assert door.ask("hi", group="G1") == ["OK."]
    assert model.chats[0].question.endswith(":\nhi")
    door.stored("a secret?", group="G1")
    door.user.ok("PATCH", f"/chat-apps/chats/{group['id']}", is_allowed=False)
    door.user.answer()
    assert "Everyone here" in door.told("ann", "again", group="G1") and len(model.chats) == 1


def test_the_owners_bot_serves_each_user_their_own_data(world, user, model):
    owner, fake = User(world, owner_id(world.app)), world.fakes["wecom_app"]
    door = Door(owner, fake)
    remember(owner, "The safe's code is 4471")
    assert "linked already" in door.told("ann", user.code(door.bot_id))
    assert "now linked" in door.told("bob", user.code(door.bot_id))
    fake.write("bob", "What is the safe's code?")
    user.answer()
    assert "4471" not in model.chats[0].text
    shown = user.bot(door.bot_id)
    assert [chat["name"] for chat in shown["chats"]] == ["bob"] and not shown["callback_url"]
    assert user.request("DELETE", f"/chat-apps/{door.bot_id}").status_code == 404
    wait_until(lambda: "OK." in fake.texts("bob"))
    user.ok("DELETE", f"/chat-apps/chats/{shown['chats'][0]['id']}")
    assert "only linked accounts" in door.told("bob", "hi")


@through("wecom_bot")
def test_a_code_works_once_in_private_for_ten_minutes_and_cannot_be_guessed(door, time_travel):
    def code():
        return door.user.code(door.bot_id)

    exposed = code()
    assert "no longer works" in door.told("bob", exposed, group="G1")
    assert "wrong, used or expired" in door.told("bob", exposed)
    old = code()
    time_travel.advance(minutes=11)
    for guess in (old, "AAAA-AAAA-AAAA", "AAAA-AAAA-AAAB", "AAAA-AAAA-AAAC"):
        assert "wrong, used or expired" in door.told("bob", guess)
    assert "Too many" in door.told("bob", code())
    time_travel.advance(minutes=16)
    assert "now linked" in door.told("bob", code())
