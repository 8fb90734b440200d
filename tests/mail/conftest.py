from datetime import timedelta

import pytest

from lifeloom.core import clock
from lifeloom.core.accounts import preferences
from lifeloom.features.mail import replies
from lifeloom.services.gateway import approvals, execution
from lifeloom.services.gateway.gateway import Call, Gateway
from lifeloom.services.gateway.tool import Origin
from lifeloom.services.gateway.toolbox import own_tools
from lifeloom.services.remote.smtp import Mailer
from tests.harness.mailbox import Mailbox
from tests.sources.conftest import dovecot, events_of, letter
from tests.sources.test_mail_files import mbox, upload

__all__ = ["dovecot"]
ME = "Wei Lin <me@example.com>"
GORDON, DAVID = "Gordon Zhao <gordon@flats.example>", "David Chen <david@home.example>"
BULK = {"List_Unsubscribe": "<mailto:leave@example.org>"}


def mail(name, sender, body, days=1, to=ME, after=None, subject=None, **headers):
    """`name` makes its Message-ID, and `after` names the mails before it in its thread."""
    ids = [f"<{each}@x>" for each in (after or "").split()]
    threading = {"In_Reply_To": ids[-1], "References": " ".join(ids)} if ids else {}
    given = {"From": sender, "To": to, "Message_ID": f"<{name}@x>", **threading, **headers}
    return letter(subject or name, body, clock.now() - timedelta(days), **given)


def load(account, *mails):
    assert upload(account, "all.mbox", mbox(*mails)).error is None
    account.work("read", "settle_people")
    return {event.title: event for event in events_of(account)}


def call(account, tool, **arguments):
    gateway = Gateway(account.app, account.user_id, own_tools(), Origin("chat"))
    return gateway.call(Call(tool, arguments))


def send(account, **arguments):
    """Returns the settled request."""
    outcome = call(account, "send_email", **arguments)
    assert outcome.status == "pending", outcome.result.text
    with account.transaction() as tx:
        approvals.approve(tx, own_tools(), outcome.approval_id)
    execution.execute(account.app, account.user_id, own_tools(), outcome.approval_id)
    with account.transaction() as tx:
        return approvals.get_approval(tx, outcome.approval_id)


def open_subjects(account, direction, **options):
    with account.transaction() as tx:
        found = replies.open_replies(tx, **options)
    return {each.subject for each in found if each.direction == direction}


@pytest.fixture
def outgoing(account):
    with Mailbox() as server:
        with account.transaction() as tx:
            preferences.change(tx, Mailer, server.settings)
        yield server
