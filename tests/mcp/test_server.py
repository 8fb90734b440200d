from uuid import uuid4

import pytest

from lifeloom.core.accounts import preferences
from lifeloom.core.accounts.credentials import Principal
from lifeloom.core.accounts.models import Scope
from lifeloom.features.mcp import serving
from lifeloom.services.gateway import approvals
from lifeloom.services.remote.smtp import Mailer
from tests.agent.conftest import MAIL
from tests.harness.servers import wait_until
from tests.mcp.conftest import Assistant

LIST = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}


@pytest.mark.parametrize("mode", ["auto", "legacy"])
def test_an_assistant_searches_and_writes_through_the_gateway(person, mode):
    [event_id] = person.add("下周去桂林订Hilton酒店")
    assistant = Assistant(person, mode=mode)
    found = assistant.text("search_knowledge", query="桂林")
    assert "<external>\n下周去桂林" in found and f"/events/{event_id})" in found
    assert assistant.call("search_knowledge").is_error
    assistant.call("add_memory", content="The user collects stamps")
    [memory] = person.items("/memories")
    assert not memory["confirmed"]
    added, refused, read = person.items("/audit")
    assert (read["door"], refused["outcome"]) == ("mcp", "refused")
    person.write(f"/audit/{added['id']}/undo")
    assert person.items("/memories") == []


def test_each_scope_gets_its_own_tools(user):
    user.ok("PATCH", "/settings/agent", json={"tool_set": "light"})  # only chat's model is small
    reader, assistant = Assistant(user, "read"), Assistant(user)
    reads = reader.tools()
    assert "search_multi" in reads and all(t.annotations.read_only_hint for t in reads.values())
    assert {"create_todo", "send_email"} <= assistant.tools().keys() - reads.keys()
    assert reader.call("create_todo", title="x").is_error
    assert reader.call("send_email", **MAIL).is_error
    assert assistant.call("prefetch", question="x").is_error
    assert user.items("/todos") == user.items("/approvals") == []
    for scope in ("ingest", "device"):
        headers = Assistant(user, scope).headers
        assert user.post(reader.url, json=LIST, headers=headers).status_code == 403


def test_an_approval_of_one_mail_sends_no_other(user, mailbox):
    assistant = Assistant(user)
    first, second = (
        assistant.call("send_email", **MAIL | {"subject": subject}).structured_content
        for subject in "AB"
    )
    assert first["status"] == "pending" and mailbox.mails == []
    user.write(f"/approvals/{first['approval_id']}/decision", decision="approve")
    wait_until(lambda: user.items("/approvals", status="executed"))
    assert "Sent to" in assistant.text("check_approval", approval_id=first["approval_id"])
    assert "pending" in assistant.text("check_approval", approval_id=second["approval_id"])
    assert [mail["subject"] for mail in mailbox.mails] == ["A"]


@pytest.mark.parametrize("scope", ["assistant", "full"])
def test_the_client_that_asked_has_no_way_to_approve(user, scope):
    assistant = Assistant(user, scope)
    approval_id = assistant.call("send_email", **MAIL).structured_content["approval_id"]
    decision, own = f"/approvals/{approval_id}/decision", assistant.headers
    attempts = [
        user.post(decision, json={"decision": "approve"}, headers=own),
        user.post("/me/signin-link", headers=own),
        user.patch("/me", json={"password": "a long password"}, headers=own),
        minted := user.post("/tokens", json={"name": "again"}, headers=own),
    ]
    if scope == "full":  # it may make tokens, and they are as barred as it is
        child = {"Authorization": f"Bearer {minted.json()['token']}"}
        attempts[-1] = user.post(decision, json={"decision": "approve"}, headers=child)
    assert [attempt.status_code for attempt in attempts] == [403] * 4
    assert user.read(f"/approvals/{approval_id}")["status"] == "pending"
    user.write(decision, decision="reject")
    assert user.post("/me/signin-link", headers=own).is_success == (scope == "full")


def test_requests_need_no_session_and_bad_ones_are_refused(person):
    url = f"{person.instance.url}/mcp"
    headers = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
    answer = person.post(url, json=LIST, headers=headers)
    assert answer.json()["result"]["tools"] and "mcp-session-id" not in answer.headers
    for body in (b"{", b"[]", b"[" * 100_000, b"\xff", b" " * 2_000_000):
        assert person.post(url, content=body, headers=headers).status_code in (400, 413)
    assert person.get(url, headers=headers).status_code == 405


def test_a_client_cannot_bury_the_inbox(account, mailbox, monkeypatch):
    monkeypatch.setattr(approvals, "MAX_WAITING", 2)
    with account.transaction() as tx:
        preferences.change(tx, Mailer, mailbox.settings)
    gateway = serving.gateway_for(account.app, Principal(account.user_id, Scope.ASSISTANT, uuid4()))
    answers = [serving.answer(gateway, "send_email", MAIL) for _ in range(3)]
    assert [answer.is_error for answer in answers] == [False, False, True]
