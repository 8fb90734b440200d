import json
from datetime import UTC, datetime

import httpx2
import pytest

from lifeloom.features.phone.formats import PhoneMessage
from tests.harness.instance import Person

CODE = "【某行】验证码482193，请勿泄露。"


@pytest.fixture
def phone(person):
    """Posts to a new phone's own address, as its app would."""
    pairing = person.write("/phones", name="Pixel")
    with httpx2.Client(verify=False) as client:

        def send(**options):
            answer = client.post(pairing["url"], **options)
            assert answer.status_code == 202, answer.text
            return answer.json()["outcome"]

        send.pairing = pairing
        yield send


def said(person):
    return [(e["kind"], e["author"], e["title"], e["text"]) for e in person.items("/events")][::-1]


def test_each_apps_format_gives_the_same_event_once(person, phone):
    text, moment = "Parcel in locker 12\nCode 8-3-2041 取件", datetime(2026, 3, 1, 9, tzinfo=UTC)
    stamp = int(moment.timestamp() * 1000)
    templated = f"95338\n{text}\nSIM1_CMCC\nSubId：1\n2026-03-01 09:00:00\nPixel 8"
    gateway = {"from": "95338", "text": text, "sentStamp": 1, "receivedStamp": stamp, "sim": "sim1"}
    outcomes = [
        phone(json={"from": "95338", "text": text, "received_at": "2026-03-01T17:00:00+08:00"}),
        phone(content=iter([json.dumps(gateway).encode()])),
        phone(data={"from": "95338", "content": templated, "timestamp": stamp + 9000, "sign": "x"}),
    ]
    assert outcomes == ["stored", "duplicate", "duplicate"]
    assert said(person) == [("message", "95338", "", text)]
    assert person.search("locker")[0]["occurred_at"].startswith("2026-03-01T09:00")


def test_a_retry_without_a_time_is_not_stored_twice(phone):
    first = {"from": "Bank", "content": "Paid 3.00", "timestamp": 1_780_000_000_000}
    later = [first | {"timestamp": first["timestamp"] + wait} for wait in (5_000, 300_000)]
    assert [phone(data=each) for each in (first, *later)] == ["stored", "duplicate", "stored"]


def test_a_code_is_dropped_and_a_card_number_masked(person, phone):
    assert phone(json={"from": "95555", "text": CODE}) == "one_time_code"
    assert person.post("/phone/messages", json={"from": "95555", "text": CODE}).status_code == 202
    phone(json={"from": "Mum", "text": "Use 4111 1111 1111 1111"})
    phone(json={"from": "com.icbc", "title": "Card 4111111111111111", "text": "Due"})
    assert [each[2:] for each in said(person)] == [("", "Use **** 1111"), ("Card **** 1111", "Due")]


def test_only_a_templates_own_placeholders_are_dropped():
    given = {"from": "Mum", "text": "[ok]", "received_at": "[receive_time:yyyy]"}
    message = PhoneMessage.model_validate(given | {"receivedStamp": "%receivedStamp%"})
    assert (message.text, message.received_at) == ("[ok]", None)


def test_only_allowed_apps_are_kept_and_a_group_message_has_its_speaker(person, phone):
    wechat, game = {"from": "com.tencent.mm"}, {"from": "com.example.game", "text": "Play!"}
    phone(json=wechat | {"title": "三年二班", "text": "[3条]王老师: 明天带雨伞"})
    phone(json=wechat | {"title": "妈妈", "text": "地址：人民路5号"})
    phone(json=wechat | {"title": "微信支付", "text": "已支付¥12.00"})
    assert phone(json=game) == "app_not_allowed"
    assert person.read("/phone/apps")["refused"] == ["com.example.game"]
    person.write("/phone/apps", app="com.example.game", allowed=True)
    phone(json=game)
    assert said(person) == [
        ("message", "王老师", "三年二班", "明天带雨伞"),
        ("message", "妈妈", "妈妈", "地址：人民路5号"),
        ("notification", "微信", "微信支付", "已支付¥12.00"),
        ("notification", "com.example.game", "", "Play!"),
    ]


def test_a_phones_token_only_writes_and_can_be_revoked(person, phone, instance):
    phone(json={"from": "a", "text": "b"})
    with Person(instance, phone.pairing["token"]) as device:
        feed = phone.pairing["url"].replace("/messages", "/api/dynamics")
        assert {device.get(path).status_code for path in ("/events", "/status", feed)} == {403}
        assert device.post("/phone/messages", content=b"{").status_code == 422
        [source] = person.items("/sources")
        assert (source["name"], source["received"]) == ("Pixel", 1)
        person.ok("DELETE", f"/sources/{source['id']}?erase=true")
        assert device.post(phone.pairing["url"], json={}).status_code == 401
    assert said(person) == []


def test_a_phone_cannot_be_paused_since_it_would_go_on_sending(person, phone):
    [source] = person.items("/sources")
    answer = person.patch(f"/sources/{source['id']}", json={"paused": True})
    assert answer.status_code == 422 and "Remove it" in answer.json()["detail"]
