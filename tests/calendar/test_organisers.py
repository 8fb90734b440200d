"""Who may change an appointment by mail."""

from email.message import EmailMessage

import pytest

from lifeloom.core import clock
from lifeloom.core.paging import Paging
from lifeloom.services.intake.uploads import accept, attach
from lifeloom.services.review import queue
from tests.calendar.conftest import agenda, ics, upload, vevent
from tests.sources.conftest import events_of

ANN, MALLORY, SERVICE = "ann@example.org", "mallory@example.net", "invites@bookings.example"
BY_ANN = f"ORGANIZER;CN=Ann:mailto:{ANN}"
WEEKLY = "RRULE:FREQ=WEEKLY;COUNT=2"
INVITATION = ics(vevent(BY_ANN, WEEKLY, "ATTENDEE:mailto:bob@example.org"), method="REQUEST")
PLANNED = ["01-07 09:00 Review", "01-14 09:00 Review"]
SECOND, LATER = "RECURRENCE-ID:20300114T090000Z", "DTSTART:20300114T110000Z"
MOVED = ics(vevent(BY_ANN, SECOND, "SEQUENCE:1", start=LATER), method="REQUEST")
CHANGES = {
    "moves one": (MOVED, [PLANNED[0], "01-14 11:00 Review"]),
    "cancels one": (ics(vevent(SECOND, title="", start=""), method="CANCEL"), PLANNED[:1]),
    "cancels all": (ics(vevent(BY_ANN, "SEQUENCE:1"), method="CANCEL"), []),
    "publishes": (ics(vevent(BY_ANN, "SEQUENCE:9", start=LATER)), ["01-14 11:00 Review"]),
}


def mail(sender, data, name="invite.ics", **headers):
    message = EmailMessage()
    for header, value in {"From": sender, "Subject": "Review", **headers}.items():
        message[header.replace("_", "-")] = value
    message.set_content(str(hash(data)))
    message.add_attachment(data, "application", "octet-stream", filename=name)
    return message.as_bytes()


def receive(account, *arguments, **headers):
    upload(account, mail(*arguments, **headers), "mail.eml")


def questions(account):
    with account.transaction() as tx:
        return queue.list_reviews(tx, Paging()).items


def answer(account, decision):
    [question] = questions(account)
    with account.transaction() as tx:
        queue.decide(tx, question.id, decision, None)


@pytest.mark.parametrize("is_mailed", [True, False])
@pytest.mark.parametrize("change", CHANGES)
def test_a_strangers_change_waits_for_the_user(account, is_mailed, change):
    data, then = CHANGES[change]
    receive(account, ANN, INVITATION) if is_mailed else upload(account, INVITATION)
    receive(account, f'"{ANN}" <{MALLORY}>', data)
    [question] = questions(account)
    assert agenda(account) == PLANNED and MALLORY in question.content
    assert events_of(account, id=question.event_ids[0])[0].title.startswith("Not applied")
    answer(account, "confirm")
    assert agenda(account) == then and not questions(account)


@pytest.mark.parametrize(
    ("inviter", "changer"),
    [
        (ANN, "Ann <ANN@example.org>"),
        (ANN, "calendar-notification@google.com"),
        (SERVICE, SERVICE),
        (SERVICE, ANN),
    ],
)
def test_the_organiser_and_their_service_need_no_question(account, inviter, changer):
    receive(account, inviter, INVITATION)
    receive(account, changer, MOVED)
    assert (agenda(account), questions(account)) == (CHANGES["moves one"][1], [])


@pytest.mark.parametrize(
    ("inviter", "raw"),
    [
        (SERVICE, mail(SERVICE, MOVED.replace(ANN.encode(), MALLORY.encode()))),
        (ANN, mail(MALLORY, MOVED.replace(ANN.encode(), MALLORY.encode()))),
        (ANN, mail(ANN, MOVED, Authentication_Results="mx.example; dmarc=fail")),
        (ANN, mail(MALLORY, mail(ANN, MOVED), "forwarded.eml")),
        ("bob@example.org", mail("bob@example.org", MOVED)),
    ],
    ids=["the service, for another", "a new organiser", "forged", "nested", "a guest"],
)
def test_nobody_else_passes_for_the_organiser(account, inviter, raw):
    receive(account, inviter, INVITATION)
    upload(account, raw, "mail.eml")
    assert agenda(account) == PLANNED
    answer(account, "reject")
    upload(account, ics(vevent(BY_ANN, WEEKLY)))
    assert (agenda(account), questions(account)) == (PLANNED, [])


@pytest.mark.parametrize("meanwhile", ["asked", "rejected", "unread"])
@pytest.mark.parametrize("then", [ANN, "the user", "bob@example.org"])
def test_a_file_that_a_stranger_sent_first_counts_from_the_organiser(account, meanwhile, then):
    receive(account, ANN, INVITATION)
    if meanwhile == "unread":
        with account.transaction() as tx:
            attach(tx, "invite.ics", MOVED, clock.now(), False, MALLORY)
    else:
        receive(account, MALLORY, MOVED)
    if meanwhile == "rejected":
        answer(account, "reject")
    with account.transaction() as tx:
        if then == "the user":
            accept(tx, "invite.ics", MOVED)
        else:
            attach(tx, "invite.ics", MOVED, clock.now(), False, then)
    account.work("read", "restate_appointments")
    if then.startswith("bob"):
        assert agenda(account) == PLANNED and len(questions(account)) == (meanwhile != "rejected")
    else:
        assert (agenda(account), questions(account)) == (CHANGES["moves one"][1], [])


def test_coming_first_gains_nothing(account):
    receive(account, MALLORY, CHANGES["publishes"][0])
    receive(account, ANN, INVITATION)
    assert agenda(account) == PLANNED and len(questions(account)) == 1


def test_a_forwarded_copy_that_changes_nothing_asks_nothing(account):
    upload(account, ics(vevent(BY_ANN, WEEKLY)))
    receive(account, "bob@example.org", INVITATION)
    assert (agenda(account), questions(account)) == (PLANNED, [])
