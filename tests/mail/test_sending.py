import pytest
from hypothesis import given
from hypothesis import strategies as st
from pydantic import TypeAdapter, ValidationError

from lifeloom.services.remote.smtp import ADDRESS, Addresses
from tests.mail.conftest import DAVID, GORDON, ME, call, load, mail, open_subjects, send
from tests.sources.conftest import Connected, events_of
from tests.sources.test_mail_files import upload

addresses = TypeAdapter(Addresses).validate_python


@pytest.mark.parametrize(
    "written",
    [
        "a@x.org，b@y.org",
        "张三 ＜a@x.org＞；李四<b@y.org>；",
        '"Zhao, A" <a@x.org>, B <b@y.org>',
        ["Zhao, A <a@x.org>", "b@y.org、A@x.org"],
        "a@x.org <a@x.org>\nb@y.org",
    ],
)
def test_recipients_are_taken_as_people_write_them(written):
    assert addresses(written) == ["a@x.org", "b@y.org"]


@pytest.mark.parametrize("written", ["Bob, a@x.org", "a@x.org <e@evil.example>", "a@x.org b@y.org"])
def test_a_doubtful_recipient_is_refused_by_name(written):
    with pytest.raises(ValidationError, match="is neither an address"):
        addresses(written)


@given(st.text(alphabet='ab@.<>",；\r\n ', max_size=30))
def test_only_bare_addresses_come_out(written):
    try:
        found = addresses(written)
    except ValidationError:
        return
    assert all(ADDRESS.fullmatch(each) and each in written for each in found)


def test_a_reply_joins_its_thread_with_its_copy_and_its_file(account, outgoing):
    long = "AM0PR" + "x" * 90
    upload(account, "租约.txt", b"Clause nine")
    events = load(
        account,
        mail("first", ME, "When?", 3, GORDON),
        mail("ask", GORDON, "Does the 30th work?", 2, after=f"first {long}", Cc=DAVID),
    )
    assert open_subjects(account, "owed") == {"ask"}
    more = {"reply_to": str(events["ask"].id), "attachments": [str(events["租约.txt"].id)]}
    approval = send(account, to=GORDON, cc=[DAVID], subject="Re: ask", body="It works.", **more)
    assert approval.outcome == "Sent to gordon@flats.example, david@home.example."
    for line in ("Cc: david@home.example", "In reply to: ask (Gordon", "租约.txt (1 KB)"):
        assert line in approval.preview
    [sent] = outgoing.mails
    raw = dict(sent.raw_items())
    assert raw["In-Reply-To"] == "<ask@x>"
    assert raw["References"].split() == ["<first@x>", f"<{long}@x>", "<ask@x>"]
    [file] = sent.iter_attachments()
    assert (file.get_filename(), file.get_payload(decode=True)) == ("租约.txt", b"Clause nine")
    kept = events_of(account, kind="mail")[-1]
    assert (kept.title, kept.thread) == ("Re: ask", "first@x") and "It works." in kept.text
    assert kept.recipients == ["gordon@flats.example", "david@home.example"]
    assert open_subjects(account, "owed") == set()
    upload(account, "export.eml", sent.as_bytes())
    assert len(events_of(account)) == 4


def test_the_sent_folders_copy_is_the_same_mail_under_its_new_id(account, outgoing, dovecot):
    send(account, to=GORDON, subject="Keys", body="Can you bring the keys?")
    assert open_subjects(account, "awaited") == {"Keys"}
    [sent], box = outgoing.mails, dovecot.new_account()
    sent.replace_header("Message-ID", "<replaced@x>")
    dovecot.deliver(box, sent.as_bytes(), folder="Sent")
    source = Connected(account, "imap", box)
    source.sync()
    dovecot.deliver(box, mail("Yes", GORDON, "I will.", 0, after="replaced"))
    source.sync()
    ours, theirs = events_of(account)
    assert ours.thread == theirs.thread and open_subjects(account, "awaited") == set()


def test_attaching_one_mail_does_not_send_its_mailbox(account, outgoing):
    events = load(account, mail("plan", GORDON, "The plan."), mail("other", DAVID, "Private."))
    send(account, to=DAVID, subject="See", body="", attachments=[str(events["plan"].id)])
    [file] = outgoing.mails[0].iter_attachments()
    assert file.get_filename() == "plan.txt" and b"Private" not in file.get_payload(decode=True)


def test_what_is_not_stored_is_refused_before_the_user_is_asked(account, outgoing):
    document = str(upload(account, "a.txt", b"words").event_ids[0])
    given = {"to": GORDON, "subject": "a", "body": "b"}
    assert (
        "not a stored mail" in call(account, "send_email", **given, reply_to=document).result.text
    )
    missing = call(account, "send_email", **given, attachments=[document[:-12] + "0" * 12])
    assert missing.status == "refused" and "not a stored item" in missing.result.text
