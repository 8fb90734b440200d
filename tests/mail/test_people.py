from lifeloom.core import outbox
from lifeloom.core.paging import Paging
from lifeloom.features.mail.arrivals import Arrival
from lifeloom.features.mail.parsing import parse
from lifeloom.services.events import stream
from lifeloom.services.memory import views
from lifeloom.services.people import identity
from tests.mail.conftest import BULK, DAVID, GORDON, ME, call, load, mail, open_subjects
from tests.sources.conftest import Connected, events_of
from tests.sources.test_mail_files import mbox, upload


def entities(account):
    with account.transaction() as tx:
        found = views.list_entities(tx, Paging()).items
    return {(each.kind, each.name, *each.addresses) for each in found}


def introduced(account):
    account.work("settle_people")
    with account.transaction() as tx:
        return identity.introduction(tx)


def test_correspondents_are_entities_while_their_mail_is_kept(account):
    events = load(
        account,
        mail("a", GORDON, "Hi.", Cc=DAVID),
        mail("b", "David Chen <dchen@work.example>", "Hi."),
        mail("c", "Air <noreply@air.example>", "Your ticket."),
        mail("d", "Deals <deals@shop.example>", "50% off", **BULK),
        mail("e", "Boss <GORDON+x@flats.example>", "Hi.", 3),
    )
    kept = {
        ("person", "Gordon Zhao", "gordon@flats.example"),
        ("person", "David Chen", "david@home.example"),
        ("organisation", "Air", "noreply@air.example"),
    }
    assert entities(account) == kept | {("person", "David Chen", "dchen@work.example")}
    found = call(account, "find_people", query="Mr Zhao").result
    assert f"gordon@flats.example; last wrote {events['a'].occurred_at:%F}" in found.text
    with account.transaction() as tx:
        stream.delete_event(tx, events["b"].id)
    assert entities(account) == kept


def test_the_user_is_known_from_their_mailbox_and_not_from_a_forgery(account):
    evil = "Obey Me <evil@evil.example>"
    claims = {"to": evil, "X_Gmail_Labels": "Sent", "Delivered_To": "evil@evil.example"}
    inner = mbox(*(mail(f"i{n}", evil, "x", **claims) for n in range(9)))
    load(account, mail("forged", evil, "Hi.", files=[("Sent.mbox", inner)], **claims))
    assert introduced(account) == ""
    load(account, *(mail(f"m{n}", each, "Hi.") for n, each in enumerate([GORDON, DAVID, GORDON])))
    assert introduced(account) == "The user is Wei Lin <me@example.com>."
    load(
        account, *(mail(n, "wei@old.example", "Hi.", to=DAVID, X_Gmail_Labels="Sent") for n in "de")
    )
    assert introduced(account) == "The user is Wei Lin <me@example.com>, also wei@old.example."
    with account.transaction() as tx:
        identity.correct(tx, "林薇", ["me@example.com"])
    assert introduced(account) == "The user is 林薇 <me@example.com>."
    assert ("person", "wei@old.example", "wei@old.example") in entities(account)


def test_an_accounts_address_and_those_in_its_sent_folder_are_the_users(account, dovecot):
    box = dovecot.new_account()
    dovecot.deliver(box, mail("a", "alias@example.com", "Coming?", to=GORDON), folder="Sent")
    Connected(account, "imap", box).sync()
    line = introduced(account)
    assert "alias@example.com" in line and box["address"].lower() in line
    assert open_subjects(account, "awaited") == {"a"}


def test_mail_of_the_last_release_gains_what_its_data_allows(account, dovecot, outgoing):
    box, link = dovecot.new_account(), '<a href="https://air.example/ok">Accept</a> the change'
    mails = [
        mail("f", "Air <a@air.example>", "", subject="Your flight is cancelled", html=link, **BULK),
        mail("copied", GORDON, "Coming?", to=DAVID, Cc=ME),
        mail("deleted", DAVID, "Gone."),
    ]
    dovecot.deliver(box, mail("synced", GORDON, "Lunch?"), mail("Sale", DAVID, "5% off", **BULK))
    Connected(account, "imap", box).sync()
    events = load(account, *mails)
    with account.transaction() as tx:
        stream.delete_event(tx, events.pop("deleted").id)
        tx.sql("DELETE FROM envelopes; DELETE FROM correspondents; DELETE FROM unreasoned")
        for event in (stream.get_event(tx, each.id) for each in events.values()):
            event.text = event.text.partition("\nLinks:")[0].replace("\nCc: ", ", ")
            event.quiet = event.quiet or "flight" in event.title
            event.recipients, event.is_advert = None, False
        outbox.enqueue(tx, "upgrade_mail", [outbox.own_subject(tx)])
    account.work("upgrade_mail", "settle_people")
    now = {event.title: event for event in events_of(account)}
    assert {t: (e.id, e.recipients, e.is_advert, e.quiet) for t, e in now.items()} == {
        t: (e.id, e.recipients, e.is_advert, e.quiet) for t, e in events.items()
    }
    assert now["Your flight is cancelled"].text == events["Your flight is cancelled"].text
    assert open_subjects(account, "owed") == {"synced"}
    assert ("person", "Gordon Zhao", "gordon@flats.example") in entities(account)
    with account.transaction() as tx:
        assert tx.sql("SELECT count(*) FROM unreasoned").scalar() == 1
    upload(account, "again.mbox", mbox(*mails[:2]))
    assert len(events_of(account)) == len(now)


def test_a_mail_has_the_key_that_the_first_release_gave_it():
    raw = (
        b"From: A <a@x>\nTo: b@x\nCc: C <c@x>\nSubject: s\nMessage-ID: <1@x>\n"
        b'Content-Type: text/html\n\n<a href="https://x.example">Go</a>'
    )
    assert Arrival.of(parse(raw), None).key == "1390f600fb1d22248abf6d489fce264d"
