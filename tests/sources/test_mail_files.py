import io
import json
from datetime import UTC, datetime, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sqlmodel import select

from lifeloom.core import clock
from lifeloom.core.errors import InvalidError
from lifeloom.features.mail.html import CUT_NOTE, text_of
from lifeloom.features.mail.mailboxes import mails_in
from lifeloom.features.mail.parsing import parse
from lifeloom.services.events import stream
from lifeloom.services.events.models import Upload
from lifeloom.services.intake import uploads, views
from tests.harness.instance import SHARED
from tests.pictures import screenshot
from tests.sources.conftest import events_of, letter

SAMPLES = SHARED / "samples/mail"
EXPECTED = json.loads((SAMPLES / "expected.json").read_text()) if SAMPLES.exists() else {}


def upload(account, name, data):
    with account.transaction() as tx:
        upload_id = uploads.accept(tx, name, data).id
    account.work("read")
    with account.transaction() as tx:
        return views.view_upload(tx, upload_id)


def mbox(*mails):
    quoted = (mail.replace(b"\nFrom ", b"\n>From ") for mail in mails)
    return b"".join(
        b"From mei@example.org Mon Jan  5 10:00:00 2026\n%s\n" % mail for mail in quoted
    )


@pytest.mark.parametrize("name", EXPECTED)
def test_each_public_mail_gives_its_expected_values(name):
    mail, expected = parse((SAMPLES / name).read_bytes()), EXPECTED[name]
    assert mail.subject == (expected["subject"] or "")
    assert mail.sender == (expected["sender_name"], expected["sender"])
    assert (expected["body_phrase"] or "") in " ".join(mail.body.split())
    assert [each.name for each in mail.attachments] == expected["attachment_names"]
    assert (mail.invitation is not None) == expected["has_calendar_part"]


def test_html_is_read_as_it_shows():
    html = (
        "<html><head><style>p{}</style></head><div style='display: none'>secret <b>x</b></div>"
        "<p>Your   order\nhas <b>ship</b>ped</p><table><tr><td>Total</td><td>&yen;12</table>"
    )
    assert parse(letter("a", "Open it.", html=html)).body == "Your order has shipped\nTotal ¥12"


def test_raw_chinese_headers_and_file_names_are_read():
    raw = (
        "From: 招商银行 <cmb@example.cn>\nSubject: 您的信用卡电子账单已经生成\n"
        'Content-Type: application/pdf; name="十二月信用卡电子账单.pdf"\n\nx'
    )
    for encoding in ("gbk", "utf-8"):
        mail = parse(raw.encode(encoding))
        assert (mail.subject, mail.sender.name) == ("您的信用卡电子账单已经生成", "招商银行")
        assert mail.attachments[0].name == "十二月信用卡电子账单.pdf"


def test_too_deep_a_mail_and_a_file_that_is_none_are_refused():
    with pytest.raises(InvalidError, match="nested"):
        parse(b"Subject: a\nContent-Type: message/rfc822\n\n" * 3000)
    with pytest.raises(InvalidError, match="not a mail"):
        parse(b"just some words")


@given(st.data())
def test_a_damaged_mail_is_read_or_refused_plainly(data):
    whole = letter("账单", "你好", datetime(2026, 1, 1, tzinfo=UTC), [("单.txt", b"a")], "<p>b")
    at = data.draw(st.integers(0, 900))
    try:
        mail = parse(whole[:at] + data.draw(st.binary(max_size=8)) + whole[at + 3 :])
    except InvalidError as error:
        assert "not a mail" in str(error)
    else:
        assert f"{mail.subject}{mail.body}{mail.sender}".encode() is not None


def test_a_mail_is_one_event_however_it_was_saved(account):
    mail = letter("Lease", "Rent is due.\nFrom now on, monthly.", References="<root@x> <b@x>")
    first = upload(account, "lease.eml", mail)
    windows = upload(account, "LEASE.EML", b"\xef\xbb\xbf" + mail.replace(b"\n", b"\r\n"))
    upload(account, "INBOX", mbox(mail))
    [event] = events_of(account)
    assert first.event_ids == windows.event_ids == [event.id]
    assert (event.title, event.author, event.thread) == ("Lease", "Mei <mei@example.org>", "root@x")


def test_codes_and_cards_are_masked_in_the_mail_and_its_attachments(account):
    files = [("card.txt", b"Pay with 4111 1111 1111 1111 today")]
    body = "Enter 482193 on the page.\nCard: 4111111111111111"
    upload(account, "a.eml", letter("482193 is your login code", body, files=files))
    said = " ".join(f"{event.title} {event.text}" for event in events_of(account))
    assert "482193" not in said and "4111" not in said and said.count("**** 1111") == 2


def test_a_mail_that_is_read_in_part_says_so(account, monkeypatch):
    monkeypatch.setattr("lifeloom.features.mail.arrivals.MAX_CHARACTERS", 20)
    monkeypatch.setattr("lifeloom.features.mail.html.MAX_PIECES", 1)
    upload(account, "a.mbox", mbox(letter("Long", "word " * 10), letter("Short", "word")))
    said = {event.title: CUT_NOTE in event.text for event in events_of(account)}
    assert said == {"Long": True, "Short": False}
    assert text_of("<br>a" * 5000).endswith(CUT_NOTE) and CUT_NOTE not in text_of("<br>a")


def test_attachments_are_read_and_go_with_their_last_mail(account):
    files = [("terms.txt", b"clause nine"), ("own.txt", b"my own copy"), ("x.exe", b"MZ\0\1")]
    upload(account, "own.txt", b"my own copy")
    upload(account, "all.mbox", mbox(letter("One", files=files), letter("Two", files=files)))
    one, two = events_of(account, kind="mail")
    assert "Attachments: terms.txt, own.txt, x.exe" in one.text
    for mail, left in ((one, {"clause nine", "my own copy"}), (two, {"my own copy"})):
        with account.transaction() as tx:
            stream.delete_event(tx, mail.id)
        assert {event.text for event in events_of(account, kind="document")} == left
    with account.transaction() as tx:
        assert [each.filename for each in tx.exec(select(Upload))] == ["own.txt"]


def test_a_mailbox_skips_spam_reports_what_is_unreadable_and_keeps_the_rest(account):
    mails = [letter("Kept"), b"no headers here\n", letter("Spam", X_Gmail_Labels="Spam,Unread")]
    view = upload(account, "Takeout.mbox", mbox(*mails, letter("Also kept")))
    assert [event.title for event in events_of(account)] == ["Kept", "Also kept"]
    assert view.status == "failed" and "Number 2" in view.error


def test_a_fault_of_ours_in_one_mail_does_not_stop_its_mailbox(account, monkeypatch):
    monkeypatch.setattr("lifeloom.features.mail.parsing.text_of", lambda html: 1 / 0)
    view = upload(account, "all.mbox", mbox(letter("Odd", html="<p>a"), letter("Kept")))
    assert [event.title for event in events_of(account)] == ["Kept"]
    assert "Number 1" in view.error


def test_a_long_line_that_starts_like_a_separator_is_part_of_its_mail():
    line = b"From x " + b"10:00 " * 200_000  # once took quadratic time
    [(mail, _)] = mails_in(io.BytesIO(mbox(letter("One")) + line))
    assert mail.endswith(line)


def test_bulk_and_old_mail_cost_no_model_call(account, model):
    account.use(model)
    old, picture = clock.now() - timedelta(days=20), screenshot(["a"], (200, 200))
    bulk = letter("Sale", files=[("a.png", picture)], List_Unsubscribe="<mailto:no@example.org>")
    upload(account, "all.mbox", mbox(bulk, letter("Old", "Old news", old, [("b.txt", b"older")])))
    account.work()
    account.run("reasoning")
    assert (len(events_of(account)), model.requests) == (4, [])
