import subprocess
import sys

import pytest

from lifeloom.core.errors import LifeloomError
from lifeloom.features.chat_apps import bot_connection, bot_leases, chats, outgoing
from lifeloom.features.chat_apps.wire import wecom_app, wecom_socket
from lifeloom.features.chat_apps.wire.markup import literal
from lifeloom.features.chat_apps.wire.slack import Slack
from lifeloom.features.chat_apps.wire.wecom_app import SelfBuiltApp
from tests.chat_apps.conftest import through
from tests.harness.servers import wait_until


def test_wecoms_own_test_vector():
    app = SelfBuiltApp(
        kind="wecom_app",
        corp_id="wx5823bf96d3bd56c7",
        agent_id=1,
        secret="unused",
        token="QDG6eK",
        aes_key="jWmYm7qr5nMoAUwZRjGtBxmz3KA1tkAj3ykkR6q2B2C",
    )
    signature = "5c45ff5e21c57e6ad56bac8758b79b1d9ac89fd3"
    echo = (
        "P9nAzCzyDtyTWESHep1vC5X9xho/qYX3Zpb4yKa9SKld1DsH3Iyt3tP3zNdtp+4RPcs8TgAE7OaBO+FZXvnaqQ=="
    )
    signed = wecom_app.Signed(signature, "1409659589", "263014780")
    assert wecom_app.opened(app, signed, echo) == b"1616140317555161061"


@through("wecom_app")
def test_only_signed_recent_callbacks_are_taken(door):
    fake, message = door.fake, {"FromUserName": "ann", "MsgId": "1", "Content": "hi"}
    query, body = fake.sealed(message)
    echo = {"echostr": body.partition("CDATA[")[2].partition("]")[0]}
    proof = door.user.client.get(f"/hooks/wecom/{door.bot_id}", params=query | echo)
    assert proof.text.startswith("<xml><ToUserName>")
    for refused in [
        (query | {"nonce": "другой"}, body),
        ({}, body),
        (query, "not XML"),
        fake.sealed(message, age=2 * 86_400),
        fake.sealed(message | {"AgentID": 7}),
    ]:
        assert fake.call_back(*refused).status_code == 403
    assert door.user.count("threads") == 0


@pytest.mark.parametrize(
    ("kind", "changes", "words"),
    [
        ("slack", {"bot_token": "xapp-1"}, "starts with xoxb-"),
        ("slack", {"app_token": "xapp-1"}, "refused a token"),
        ("wecom_bot", {"secret": "wrong"}, "Bot ID and Secret"),
        ("wecom_app", {"secret": "wrong"}, "40001"),
        ("wecom_app", {"kind": "wecom_robot", "webhook": "https://x.example/"}, "no key="),
    ],
)
def test_wrong_credentials_are_explained_and_not_saved(world, user, kind, changes, words):
    answer = user.request("POST", "/chat-apps", **world.fakes[kind].credentials | changes)
    assert words in answer.json()["detail"] and user.count("bots") == 0


@through("slack", "wecom_bot")
def test_a_connection_comes_back_and_new_credentials_keep_the_links(door, monkeypatch):
    user, fake, opened = door.user, door.fake, door.fake.connections
    assert user.request("POST", "/chat-apps", **fake.credentials).status_code == 409
    if fake.kind == "slack":  # as it does every few hours
        fake.ask_to_reconnect()
        opened = wait_until(lambda: fake.connections > opened and fake.connections)
    fake.drop()
    wait_until(lambda: fake.connections > opened and user.bot(door.bot_id)["state"] == "connected")
    fake.secret = "renewed"
    fake.drop()
    wait_until(lambda: "refused" in (user.bot(door.bot_id)["error"] or ""))
    assert "Not connected" in user.request("GET", "/settings/messaging").text
    assert "renewed" not in str(user.ok("PUT", f"/chat-apps/{door.bot_id}", **fake.credentials))
    wait_until(lambda: user.bot(door.bot_id)["state"] == "connected")
    assert door.ask("hi") == ["OK."]


@through("wecom_bot")
def test_one_process_holds_a_bot_and_another_takes_over(door, world, monkeypatch):
    monkeypatch.setattr(bot_leases, "TAKEOVER_SECONDS", 0.05)
    monkeypatch.setattr(wecom_socket, "PING_SECONDS", 0.1)
    fake, opened, first = door.fake, door.fake.connections, world.client.app.state.keeper
    second = bot_leases.Keeper(world.app)
    second.wake()
    wait_until(lambda: fake.pings > 2)
    assert fake.connections == opened
    first.stop()
    wait_until(lambda: fake.connections == opened + 1)
    fake.tickets.clear()
    assert door.ask("hi") == ["OK."]
    fake.evict()
    wait_until(lambda: "Another program" in (door.user.bot(door.bot_id)["error"] or ""))
    second.stop()
    world.client.app.state.keeper = bot_leases.Keeper(world.app)


@through("wecom_app")
def test_what_is_over_a_chats_rate_waits_and_old_rows_go(door, time_travel):
    with door.user.transaction() as tx:
        [chat] = chats.list_chats(tx)
        for number in range(31):
            outgoing.say(tx, outgoing.Route.to(chat), str(number), literal(str(number)))
    wait_until(lambda: door.user.count("outgoing WHERE due_at > created_at AND state = 'queued'"))
    assert door.fake.texts(door.chat)[1:] == [str(number) for number in range(29)]
    door.fake.restart_minute()
    time_travel.advance(seconds=62)
    door.drain()
    assert door.fake.texts(door.chat)[-2:] == ["29", "30"]
    time_travel.advance(days=32)
    bot_connection.prune(door.user.app, chat.bot_id)
    assert door.user.count("outgoing") == door.user.count("incoming") == 0


def test_the_slack_token_goes_to_slack_alone(world):
    slack = Slack(kind="slack", bot_token="xoxb-1", app_token="xapp-1")
    elsewhere = {"url": f"{world.fakes['wecom_bot'].origin}/file", "type": "image/png"}
    with pytest.raises(LifeloomError, match="not stored in Slack"):
        slack.download(world.app.settings, elsewhere)


def test_no_chat_library_is_loaded_unless_it_is_used():
    check = "import sys, api.bot_connections; sys.exit('slack_sdk' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0
