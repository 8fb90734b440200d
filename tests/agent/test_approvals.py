import asyncio
import base64
import hmac
import json
from concurrent.futures import ThreadPoolExecutor

import pytest
from temporalio.client import Client

from tests.agent.conftest import MAIL, calling
from tests.harness.fake_model import FakeModel, Say
from tests.harness.servers import Sink, wait_until


def propose(user, model, *calls):
    model.chat = calling(*(calls or [("send_email", MAIL)]))
    return user.write("/chat", message="Can you write to Ann?")


def decide(user, approval, decision="approve", **more):
    return user.post(f"/approvals/{approval['id']}/decision", json={"decision": decision, **more})


def settled(user, approval):
    user.settle()
    return user.read(f"/approvals/{approval['id']}")


def said(user, reply):
    return [m["content"] for m in user.items(f"/conversations/{reply['conversation_id']}/messages")]


def checkpoints(user):
    with user.transaction() as tx:
        return tx.sql("SELECT count(*) FROM checkpoints").scalar()


def test_a_mail_waits_in_a_workflow_then_goes_out_once_and_the_chat_hears_of_it(
    user, model, mailbox
):
    reply = propose(user, model)
    [approval] = reply["approvals"]
    assert approval["preview"].endswith("To: ann@example.com\nSubject: Lunch\n\nNoon on Friday?")
    assert user.items("/approvals", status="pending") == [approval]
    assert settled(user, approval)["status"] == "pending" and mailbox.mails == []
    assert checkpoints(user) == 1

    async def running():
        client = await Client.connect(user.instance.addresses.temporal_address)
        return [
            run.workflow_type
            async for run in client.list_workflows(f"WorkflowId='approval-{approval['id']}'")
        ]

    assert wait_until(lambda: asyncio.run(running())) == ["Approval"]
    assert decide(user, approval).status_code == 200
    assert settled(user, approval)["status"] == "executed"
    [mail] = mailbox.mails
    assert (mail["To"], mail["Subject"], mail.get_content().strip()) == (
        "ann@example.com",
        "Lunch",
        MAIL["body"],
    )
    assert said(user, reply)[-2:] == ["Approved and done. Sent to ann@example.com.", "Done."]
    assert "Sent to ann@example.com" in model.chats[-1].results[0]
    assert decide(user, approval).status_code == 409 and checkpoints(user) == 0
    assert [e["outcome"] for e in user.items("/audit", reads=False)] == [
        "executed",
        "approved",
        "pending",
    ]


def test_racing_decisions_act_once_with_the_edited_text(user, model, mailbox):
    [approval] = propose(user, model)["approvals"]
    with ThreadPoolExecutor(6) as pool:
        answers = pool.map(
            lambda _: decide(user, approval, arguments={"body": "周五一点？"}), range(6)
        )
        assert sorted(answer.status_code for answer in answers) == [200] + [409] * 5
    assert "周五一点" in settled(user, approval)["preview"]
    assert [mail.get_content().strip() for mail in mailbox.mails] == ["周五一点？"]
    assert "周五一点" in model.chats[-1].results[0]


@pytest.mark.parametrize(
    "edit", [{"to": ["ann@example.com <a@b.c>"]}, {"subject": "a\r\nBcc: x@y.z"}, {"to": []}]
)
def test_a_bad_edit_is_refused_and_the_request_stays_open(user, model, edit):
    [approval] = propose(user, model)["approvals"]
    assert decide(user, approval, arguments=edit).status_code == 422
    assert user.read(f"/approvals/{approval['id']}") == approval


def test_each_request_is_decided_on_its_own_and_a_sibling_write_happens_once(user, model, mailbox):
    other = MAIL | {"to": ["bob@example.com"]}
    reply = propose(
        user, model, ("create_todo", {"title": "Book"}), ("send_email", MAIL), ("send_email", other)
    )
    first, second = reply["approvals"]
    decide(user, first)
    assert settled(user, second)["status"] == "pending" and len(model.chats) == 1
    decide(user, second, "reject", reason="Bob is away")
    assert settled(user, second)["status"] == "rejected"
    assert [mail["To"] for mail in mailbox.mails] == ["ann@example.com"]
    assert len(user.items("/todos")) == 1 and "Bob is away" in model.chats[-1].results[2]


@pytest.mark.parametrize("dialect", ["deepseek", "gemini", "vllm"])
def test_chat_goes_on_while_a_request_waits(user, mailbox, dialect):
    with FakeModel(dialect) as model:
        user.use(model)
        reply = propose(user, model)
        model.chat = lambda asked: "Sunny."
        assert (
            user.write("/chat", message="Weather?", conversation_id=reply["conversation_id"])[
                "content"
            ]
            == "Sunny."
        )
        decide(user, reply["approvals"][0])
        user.settle()
        assert (
            user.write("/chat", message="And?", conversation_id=reply["conversation_id"])["content"]
            == "Sunny."
        )
    assert model.rejections == [] and len(mailbox.mails) == 1 and len(model.chats) == 4


def test_one_approval_does_not_cover_the_next_action(user, model, mailbox):
    [approval] = propose(user, model)["approvals"]
    model.chat = lambda asked: Say(calls=[("send_email", MAIL | {"subject": "Another"})])
    decide(user, approval)
    user.settle()
    [following] = user.items("/approvals", status="pending")
    assert [mail["Subject"] for mail in mailbox.mails] == ["Lunch"]
    model.chat = lambda asked: "Both sent."
    decide(user, following)
    user.settle()
    assert [mail["Subject"] for mail in mailbox.mails] == ["Lunch", "Another"]
    assert len(model.chats) == 3 and checkpoints(user) == 0


def test_a_request_expires_without_a_model_call(user, model, mailbox):
    user.ok("PATCH", "/settings/agent", json={"approval_hours": 1 / 3600})
    reply = propose(user, model)
    wait_until(lambda: "Expired" in said(user, reply)[-1])
    assert decide(user, reply["approvals"][0]).status_code == 409
    user.settle()
    assert (mailbox.mails, len(model.chats), checkpoints(user)) == ([], 1, 0)


def test_a_broken_connection_leaves_the_outcome_unknown_and_is_not_repeated(user, model, mailbox):
    mailbox.on_mail = lambda server: server.transport.abort()
    reply = propose(user, model)
    decide(user, reply["approvals"][0])
    assert settled(user, reply["approvals"][0])["status"] == "unknown"
    assert len(mailbox.mails) == 1 and "unknown" in said(user, reply)[-2]


def test_a_refused_mail_is_a_plain_failure(user, model, mailbox):
    [approval] = propose(user, model, ("send_email", MAIL | {"to": ["nobody@example.com"]}))[
        "approvals"
    ]
    decide(user, approval)
    outcome = settled(user, approval)
    assert outcome["status"] == "failed" and "No such user" in outcome["outcome"]


def test_what_runs_is_what_was_shown(user, model, mailbox):
    [approval] = propose(user, model, ("send_email", MAIL | {"body": "pay \u202e001"}))["approvals"]
    assert "pay <U+202E>001" in approval["preview"]
    user.ok("PATCH", "/settings/agent", json={"smtp_from": "boss@example.com"})
    decide(user, approval)
    assert settled(user, approval)["status"] == "failed" and mailbox.mails == []


def test_deleting_a_conversation_withdraws_its_requests(user, model, mailbox):
    reply = propose(user, model)
    user.ok("DELETE", f"/conversations/{reply['conversation_id']}")
    assert settled(user, reply["approvals"][0])["status"] == "rejected"
    assert (mailbox.mails, checkpoints(user)) == ([], 0)


def test_only_a_full_token_of_the_same_user_decides(user, model, instance):
    [approval] = propose(user, model)["approvals"]
    reader = user.write("/tokens", name="r", scope="read")["token"]
    for token, status in [(reader, 403), (instance.owner.token, 404)]:
        answer = user.post(
            f"/approvals/{approval['id']}/decision",
            json={"decision": "approve"},
            headers={"Authorization": f"Bearer {token}"},
        )
        assert answer.status_code == status


def test_a_named_webhook_is_called_signed_after_approval(user, model):
    with Sink() as sink:
        secret = "whsec_" + base64.b64encode(b"k" * 24).decode()
        user.write("/webhooks", name="Lights", url=f"{sink.origin}/private-path", secret=secret)
        calls = [
            ("call_webhook", {"name": name, "payload": {"on": True}})
            for name in ("lights", sink.origin)
        ]
        [approval] = propose(user, model, *calls)["approvals"]
        assert "private-path" not in approval["preview"] + json.dumps(user.items("/webhooks"))
        decide(user, approval)
        assert settled(user, approval)["status"] == "executed"
    [(path, headers, body)] = sink.received
    signed = f"{headers['webhook-id']}.{headers['webhook-timestamp']}.".encode() + body
    expected = base64.b64encode(hmac.digest(b"k" * 24, signed, "sha256")).decode()
    assert (path, json.loads(body), headers["webhook-signature"]) == (
        "/private-path",
        {"on": True},
        f"v1,{expected}",
    )


def test_later_turns_are_told_the_mail_as_it_was_edited(user, model):
    other = MAIL | {"subject": "Dinner"}
    reply = propose(user, model, ("send_email", other), ("send_email", MAIL | {"body": "Draft"}))
    decide(user, reply["approvals"][0], "reject")
    decide(user, reply["approvals"][1], arguments={"to": ["bob@example.com"], "body": "At one"})
    user.settle()
    model.chat = lambda asked: "Bob."
    for _ in range(3):  # by the last, other tool calls of that age are left out
        user.write("/chat", message="Who got it?", conversation_id=reply["conversation_id"])
        told = json.dumps(model.chats[-1]["messages"])
        assert "At one" in told and "Dinner" in told and "Draft" not in told
    assert model.rejections == []


def test_an_unknown_argument_is_refused_from_the_model_and_in_an_edit(user, model, mailbox):
    reply = propose(user, model, ("send_email", MAIL | {"bcc": ["bob@example.com"]}))
    assert reply["approvals"] == []
    assert "Unknown arguments: bcc. The known ones are: to, " in model.chats[-1].results[0]
    [approval] = propose(user, model)["approvals"]
    refusal = decide(user, approval, arguments={"bcc": ["bob@example.com"]})
    assert refusal.status_code == 422 and "bcc" in refusal.json()["detail"]
    assert decide(user, approval, to=["bob@example.com"]).status_code == 422
    assert user.read(f"/approvals/{approval['id']}") == approval
