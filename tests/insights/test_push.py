import json
from datetime import UTC, datetime, time, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlmodel import col, select

from lifeloom.core.accounts import preferences
from lifeloom.core.errors import LifeloomError
from lifeloom.services.llm.client import Purpose, complete
from lifeloom.services.llm.messages import user_message
from lifeloom.services.llm.wire import Request
from lifeloom.services.notify import receivers, sending
from lifeloom.services.notify.models import Push
from lifeloom.services.notify.rules import PushOptions, after_quiet_hours
from lifeloom.services.remote.calls import holds_error
from tests.agent.conftest import MAIL, calling
from tests.harness.instance import LEAN, Instance
from tests.harness.mailbox import Mailbox
from tests.harness.servers import Sink, wait_until
from tests.insights.conftest import NOON


def tell(life, rule, subject):
    with life.transaction() as tx:
        sending.push(tx, rule, subject, subject, "text", {"type": "note", "url": "/feed"})
    life.work()


def statuses(life):
    with life.transaction() as tx:
        return list(tx.exec(select(Push.status).order_by(col(Push.id))))


def test_an_error_inside_a_200_then_a_502_then_success_arrives_once(life, sink, time_travel):
    sink.answers = [(200, {"errcode": 40001, "errmsg": "invalid credential"}), (502, {})]
    life.todo("Call Ann", NOON)
    seen = []
    for _ in range(4):
        life.work()
        seen.append(life.feed()[0].delivery)
        time_travel.advance(minutes=1)
    assert [each.status for each in seen] == ["retrying", "retrying", "delivered", "delivered"]
    assert "40001" in seen[0].error
    assert (
        len(sink.received) == 3
        and len({headers["webhook-id"] for _, headers, _ in sink.received}) == 1
    )


def test_a_failing_channel_falls_back_and_a_dead_one_is_given_up_on(life, sink, time_travel):
    sink.answers = [(500, {})] * 100
    tell(life, None, "first")
    for _ in range(10):
        time_travel.advance(days=1)
        life.work()
    with Sink() as spare:
        with life.transaction() as tx:
            receivers.add_receiver(tx, "webhook", spare.origin, "")
        tell(life, None, "second")
    assert statuses(life) == ["undelivered", "delivered"] and len(spare.received) == 1


def test_each_device_gets_its_own_message_and_only_a_failed_one_is_repeated(
    life, sink, time_travel
):
    with life.transaction() as tx:
        for device_id, token in [("phone", "old"), ("tablet", "t"), ("phone", "p")]:
            receivers.register_device(tx, device_id, token, "")
    sink.answers = [(200, {}), (503, {})]
    tell(life, None, "hello")
    time_travel.advance(minutes=1)
    life.work()
    assert [(push["device_id"], push["token"]) for push in life.pushed] == [
        ("phone", "p"),
        ("tablet", "t"),
        ("tablet", "t"),
    ]
    assert len({headers["webhook-id"] for _, headers, _ in sink.received}) == 2


def test_unasked_pushes_obey_the_rules_and_the_users_own_do_not(life, time_travel):
    for subject in ("a", "a", "b", "c", "d"):
        tell(life, "notes", subject)
    assert statuses(life) == ["delivered", "held", "delivered", "delivered", "held"]
    time_travel.advance(hours=11)
    tell(life, "notes", "at night")
    tell(life, None, "my own")
    assert [push["title"] for push in life.pushed[3:]] == ["my own"]
    time_travel.advance(hours=8)
    life.work()
    assert (
        life.pushed[-1]["title"] == "at night"
        and "To turn off “New notes”" in life.pushed[-1]["body"]
    )
    with life.transaction() as tx:
        preferences.change(tx, PushOptions, {"rules": {"notes": "shadow", "found_dates": "off"}})
    tell(life, "notes", "e")
    tell(life, "found_dates", "f")
    assert statuses(life)[7:] == ["shadow"] and len(life.pushed) == 5


@given(st.times(), st.times(), st.times())
def test_quiet_hours_end_within_a_day_at_a_time_that_is_not_quiet(now, start, end):
    options, local = (
        PushOptions(quiet_from=start, quiet_until=end),
        datetime.combine(NOON, now, UTC),
    )
    sent = after_quiet_hours(local, options)
    assert local <= sent < local + timedelta(days=1) and after_quiet_hours(sent, options) == sent
    assert after_quiet_hours(local, PushOptions(quiet_from=time(), quiet_until=time())) == local


@pytest.mark.parametrize(
    ("body", "is_error"),
    [
        ('{"errcode": 0}', False),
        ('{"code": 200}', False),
        ("ok", False),
        ('{"error": null}', False),
        ("[1]", False),
        ('{"ret": -2}', True),
        ('{"ok": false}', True),
        ('{"code": "19001"}', True),
        ('{"error": "bad"}', True),
    ],
)
def test_errors_inside_a_200(body, is_error):
    assert holds_error(body) is is_error


def test_the_cap_is_told_once_a_day(life, model):
    life.account.use(model, daily_token_cap=1)
    for _ in range(3):
        with pytest.raises(LifeloomError):
            complete(
                Purpose(life.account.app, life.account.user_id, "test"),
                Request([user_message("hi")]),
            )
        life.work()
    assert (
        [push["title"] for push in life.pushed]
        == [note.title for note in life.feed()]
        == ["The daily cap is reached"]
    )


def test_apprise_and_mail_receivers_and_their_test_button(person, sink):
    def test(receiver):
        return person.post(f"/receivers/{receiver['id']}/test")

    assert (
        "ntfy"
        in person.post("/receivers", json={"kind": "apprise", "address": "nope://x"}).json()[
            "detail"
        ]
    )
    assert (
        "mail server"
        in person.post("/receivers", json={"kind": "mail", "address": "a@b.c"}).json()["detail"]
    )
    apprise = person.write(
        "/receivers", kind="apprise", address=sink.origin.replace("http", "json") + "/key"
    )
    sink.answers = [(200, {"code": 19001})]
    assert (test(apprise).status_code, test(apprise).status_code) == (400, 204)
    assert "This is a test" in json.loads(sink.received[-1][2])[
        "message"
    ] and "key" not in json.dumps(apprise)
    with Mailbox() as mailbox:
        person.ok("PATCH", "/settings/agent", json=mailbox.settings)
        assert (
            test(person.write("/receivers", kind="mail", address="me@example.com")).status_code
            == 204
        )
    assert [mail["Subject"] for mail in mailbox.mails] == ["Lifeloom"]


def test_a_request_for_approval_is_pushed(person, model, sink):
    person.use(model)
    person.write("/receivers", kind="webhook", address=sink.origin)
    person.ok(
        "PATCH", "/settings/agent", json={"smtp_url": "smtp://127.0.0.1:1", "smtp_from": "a@b.c"}
    )
    model.chat = calling(("send_email", MAIL))
    [approval] = person.write("/chat", message="Can you write to Ann?")["approvals"]
    person.settle()
    [push] = [json.loads(body) for _, _, body in sink.received]
    assert push["data"]["approval_id"] == approval["id"] and "ann@example.com" in push["body"]


def test_a_digest_whose_worker_dies_while_sending_is_not_sent_again(tmp_path):
    class Killing(Sink):
        def handle(self, exchange):
            if not self.received:
                own.part("worker").kill()
            super().handle(exchange)

    with (
        Killing() as sink,
        Instance(tmp_path, PUSH_WEBHOOK_URL=sink.origin, PUSH_WEBHOOK_SECRET="s", **LEAN) as own,
    ):
        for _ in range(2):
            own.owner.write("/runs/digest")
        wait_until(lambda: sink.received)
        own.owner.settle()
        [digest] = own.owner.items("/notes")
        assert (digest["delivery"]["status"], len(sink.received)) == ("uncertain", 1)
        own.owner.write(f"/pushes/{digest['delivery']['id']}/resend")
        own.owner.settle()
        assert own.owner.items("/notes")[0]["delivery"]["status"] == "delivered"
    first, second = (headers for _, headers, _ in sink.received)
    assert first["webhook-id"] == second["webhook-id"] and first["webhook-signature"].startswith(
        "v1,"
    )
