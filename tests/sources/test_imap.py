from datetime import timedelta

import pytest
from sqlmodel import select

from lifeloom.core import clock, failures
from lifeloom.core.errors import ConflictError, ForbiddenError, InvalidError, LifeloomError
from lifeloom.core.network import Reach
from lifeloom.core.outbox import Task
from lifeloom.features.mail import imap, imap_sync, outlook
from lifeloom.services.events import stream
from lifeloom.services.feed.models import Note
from lifeloom.services.intake import uploads
from lifeloom.services.sources import managing, syncing
from lifeloom.services.sources.connector import SignInError
from lifeloom.services.sources.models import Source
from tests.sources.conftest import Connected, events_of, letter, relay
from tests.sources.fake_microsoft import FakeMicrosoft


def titles(account):
    return sorted(event.title for event in events_of(account))


def told(account):
    with account.transaction() as tx:
        return [note.title.split(" ", 1)[1] for note in tx.exec(select(Note).order_by(Note.id))]


def test_mail_is_read_once_and_left_unread(account, dovecot):
    box = dovecot.new_account()
    ours = letter("Digest", From=box["address"], X_Mailer="Lifeloom")
    dovecot.deliver(box, letter("One"), ours, letter("Her Lifeloom", X_Mailer="Lifeloom"))
    dovecot.deliver(box, letter("Filed"), folder="账单")
    dovecot.deliver(box, letter("Junk"), folder="Junk")
    with dovecot.client(box) as client:
        binned = f"Trash{client.list_folders()[0][1].decode()}Old project"
    dovecot.deliver(box, letter("Binned with its folder"), folder=binned)
    with relay(dovecot.port) as (port, commands):
        source = Connected(account, "imap", box | {"port": port})
        view = source.sync()
        assert titles(account) == ["Filed", "Her Lifeloom", "One"]
        assert (view.state, view.received, "password" in view.config) == ("ok", 3, False)
        commands.clear()
        source.sync()
        assert commands and not [each for each in commands if "FETCH" in each]
        dovecot.deliver(box, letter("Two"))
        assert source.sync().received == 4
    with dovecot.client(box) as client:
        client.select_folder("INBOX", readonly=True)
        assert client.search("SEEN") == []


def test_a_rebuilt_mailbox_adds_only_its_new_mail_and_nothing_deleted(account, dovecot):
    box, old = dovecot.new_account(), [letter("Old"), letter("Deleted")]
    dovecot.deliver(box, *old, folder="Archive")
    source = Connected(account, "imap", box)
    source.sync()
    with account.transaction() as tx:
        stream.delete_event(tx, events_of(account)[1].id)
    with dovecot.client(box) as client:
        client.delete_folder("Archive")
    dovecot.deliver(box, letter("New"), *old, folder="Archive")
    source.sync()
    assert titles(account) == ["New", "Old"]


def netease(commands):
    if commands[-1].startswith("EXAMINE") and not any(c.startswith("ID ") for c in commands):
        return "NO SELECT Unsafe Login. Please contact kefu@188.com for help"
    return None


@pytest.mark.parametrize("rule", [netease, lambda c: c[-1].startswith("ID ") and "BAD Unknown"])
def test_servers_that_demand_and_that_refuse_an_id_both_sync(account, dovecot, rule):
    box = dovecot.new_account()
    dovecot.deliver(box, letter("One"))
    with relay(dovecot.port, rule) as (port, _):
        assert Connected(account, "imap", box | {"port": port}).sync().received == 1


def test_a_broken_first_sync_resumes_and_starts_with_the_newest(account, dovecot, monkeypatch):
    monkeypatch.setattr(imap_sync, "BATCH_MAILS", 2)
    monkeypatch.setattr(imap_sync, "SEARCH_WINDOW", 2)
    box = dovecot.new_account()
    dovecot.deliver(box, *(letter(str(number)) for number in range(5)))

    is_busy = True

    def second_fails(commands):
        return (
            "BODY" in commands[-1]
            and sum("BODY" in c for c in commands) > 1
            and is_busy
            and "NO Busy"
        )

    with relay(dovecot.port, second_fails) as (port, commands):
        source = Connected(account, "imap", box | {"port": port})
        assert (source.sync().state, titles(account)) == ("failing", ["3", "4"])
        is_busy = False
        assert (source.sync().state, titles(account)) == ("ok", list("01234"))
        assert sum("BODY" in each and "5" in each for each in commands) == 1


def test_a_mail_that_the_server_refuses_blocks_nothing_and_is_asked_for_again(account, dovecot):
    box, damaged = dovecot.new_account(), {"2"}
    dovecot.deliver(box, *(letter(str(number)) for number in (1, 2, 3)))

    def refuse(commands):
        words = commands[-1].split()
        return "BODY" in commands[-1] and damaged & set(words[2].split(",")) and "NO Corrupt"

    with relay(dovecot.port, refuse) as (port, _):
        source = Connected(account, "imap", box | {"port": port})
        source.sync()
        dovecot.deliver(box, letter("4"))
        view = source.sync()
        assert (view.state, view.unread, titles(account)) == ("ok", 1, list("134"))
        damaged.clear()
        assert (source.sync().unread, titles(account)) == (0, list("1234"))


def test_an_unreadable_mail_is_kept_for_a_retry_and_blocks_nothing(account, dovecot, monkeypatch):
    box = dovecot.new_account()
    deep = b"Subject: Deep\r\nContent-Type: message/rfc822\r\n\r\n" * 25 + b"\r\nx"
    dovecot.deliver(box, deep, letter("Fine"))
    source = Connected(account, "imap", box)
    assert (source.sync().unread, titles(account)) == (1, ["Fine"])
    monkeypatch.setattr("lifeloom.features.mail.parsing.MAX_DEPTH", 50)
    assert (source.sync().unread, titles(account)) == (0, ["Deep", "Fine"])


def test_settings_that_cannot_work_are_refused_with_the_cause(account, dovecot, monkeypatch):
    box = dovecot.new_account()

    def refused(kind, cause, **changes):
        with pytest.raises(kind, match=cause):
            managing.check(account.app, account.user_id, "imap", box | changes)

    refused(SignInError, "app password", password="wrong 密码")
    refused(InvalidError, "no folder called Bills", folders="inbox, Bills")
    refused(InvalidError, "IMAP server of example.com", host="")
    refused(InvalidError, "Outlook source", host="", address="me@Hotmail.com")
    refused(ForbiddenError, "private network", host="127.0.0.2")
    secure = {"host": "localhost", "port": dovecot.tls_port, "security": "TLS"}
    refused(LifeloomError, "certificate verify failed", **secure)
    monkeypatch.setenv("SSL_CERT_FILE", str(dovecot.certificate))
    refused(LifeloomError, "mismatch", **secure | {"host": "127.0.0.1"})
    assert Connected(account, "imap", box | secure).sync().state == "ok"
    assert imap.server_of(imap.Account(address="a@QQ.com", password="x")).host == "imap.qq.com"


def test_a_refused_password_is_reported_once_and_not_tried_again(account, dovecot, time_travel):
    refusing = []
    with relay(dovecot.port, lambda c: c[-1].startswith("LOGIN") and "".join(refusing)) as (
        port,
        seen,
    ):
        source = Connected(account, "imap", dovecot.new_account() | {"port": port})
        source.sync()
        refusing.append("NO [AUTHENTICATIONFAILED] Invalid credentials")
        seen.clear()
        for _ in range(3):
            time_travel.advance(hours=5)
            syncing.sync_due(account.app, account.user_id)
            account.work(syncing.SYNC.kind)
        assert (source.view.state, sum("LOGIN" in each for each in seen)) == ("needs_sign_in", 1)
        refusing.clear()
        assert source.sync().state == "ok"
        for _ in range(2):
            time_travel.advance(days=15)
            syncing.sync_due(account.app, account.user_id)
            account.work(syncing.SYNC.kind)
    assert told(account) == ["has stopped syncing", "has gone quiet"]
    assert source.view.state == "quiet"


def test_a_refusal_is_reported_though_the_silence_before_it_was(account, dovecot, time_travel):
    answers = []
    with relay(dovecot.port, lambda c: c[-1].startswith("LOGIN") and "".join(answers)) as (port, _):
        Connected(account, "imap", dovecot.new_account() | {"port": port})
        for answer in "", "NO Invalid credentials", "":
            answers.append(answer)
            time_travel.advance(days=15)
            syncing.sync_due(account.app, account.user_id)
            account.work(syncing.SYNC.kind)
    assert told(account) == ["has gone quiet", "has stopped syncing"]


def test_qqs_one_answer_to_any_failed_sign_in_names_the_remedy_and_is_retried(account, dovecot):
    answer = (
        "NO Login fail. Account is abnormal, service is not open, password is incorrect, "
        "login frequency limited, or system is busy."
    )
    answers = []
    with relay(dovecot.port, lambda c: c[-1].startswith("LOGIN") and "".join(answers)) as (port, _):
        source = Connected(account, "imap", dovecot.new_account() | {"port": port})
        answers.append(answer)
        view = source.sync()
    assert view.state == "failing" and "authorisation code" in view.error


def test_a_sync_that_was_given_up_shows_as_failing_and_can_be_started_again(account, dovecot):
    source = Connected(account, "imap", dovecot.new_account())
    with account.transaction() as tx:
        failures.record(tx, tx.exec(select(Task)).all(), killed_worker=True)
    syncing.sync_due(account.app, account.user_id)
    account.work(syncing.SYNC.kind)
    assert source.view.state == "failing" and "worker stopped" in source.view.error
    assert source.sync().state == "ok"


def test_a_password_does_not_follow_an_address_to_another_provider():
    saved = Source(kind="imap", config={"address": "me@qq.com", "password": "x", "host": ""})
    assert "password" in managing.merged(saved, {"address": "me@qq.com", "folders": "INBOX"})
    assert "password" not in managing.merged(saved, {"address": "me@gmail.com"})


def test_an_uploaded_mail_does_not_go_with_the_account_that_once_had_it(account, dovecot):
    box, mail = dovecot.new_account(), letter("Lease")
    dovecot.deliver(box, mail)
    source = Connected(account, "imap", box)
    source.sync()
    with account.transaction() as tx:
        stream.delete_event(tx, events_of(account)[0].id)
        uploads.accept(tx, "lease.eml", mail)
    account.work("read")
    with account.transaction() as tx:
        managing.remove(tx, source.id, erase=True)
    assert titles(account) == ["Lease"]


def test_removing_a_source_keeps_its_mail_unless_asked(account, dovecot):
    for erase, left in ((True, []), (False, ["One"])):
        box = dovecot.new_account()
        dovecot.deliver(box, letter("One", sent_at=clock.now() - timedelta(days=400)))
        source = Connected(account, "imap", box)
        source.sync()
        with account.transaction() as tx:
            managing.remove(tx, source.id, erase)
        assert titles(account) == left


def test_outlook_signs_in_with_a_code_and_keeps_its_token_fresh(account, dovecot):
    box = dovecot.new_account()
    dovecot.deliver(box, letter("One"))
    with FakeMicrosoft() as microsoft:
        application = {"client_id": "app", "authority": f"{microsoft.origin}/common"}
        invitation = outlook.begin_sign_in(Reach(True), outlook.Application(**application))
        given = box | application | {"device_code": invitation.device_code}
        with pytest.raises(ConflictError, match="not seen the code"):
            Connected(account, "outlook", given)
        microsoft.is_approved = True
        source = Connected(account, "outlook", given)
        assert [source.sync().state, source.sync().state, titles(account)] == ["ok", "ok", ["One"]]
        microsoft.issued = 99
        assert source.sync().state == "needs_sign_in"
