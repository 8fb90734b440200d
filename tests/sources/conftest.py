import socket
import socketserver
import threading
import uuid
from contextlib import contextmanager, suppress
from email.message import EmailMessage
from email.utils import format_datetime

import pytest
from sqlmodel import col, select

from lifeloom.core import clock
from lifeloom.services.events.models import Event
from lifeloom.services.sources import managing, syncing
from lifeloom.services.sources.models import Source
from tests.harness.dovecot import DOVECOT, Dovecot


@pytest.fixture(scope="session")
def dovecot():
    if DOVECOT is None:
        pytest.skip("needs Dovecot")
    with Dovecot() as server:
        yield server


def letter(subject, body="Hello.", sent_at=None, files=(), html=None, **headers):
    mail = EmailMessage()
    given = {
        "From": "Mei <mei@example.org>",
        "To": "me@example.com",
        "Subject": subject,
        "Date": format_datetime(sent_at or clock.now()),
        "Message-ID": f"<{uuid.uuid4().hex}@example.org>",
    }
    for name, value in (given | {k.replace("_", "-"): v for k, v in headers.items()}).items():
        mail[name] = value
    mail.set_content(body)
    if html:
        mail.add_alternative(html, subtype="html")
    for name, data in files:
        mail.add_attachment(data, "application", "octet-stream", filename=name)
    return mail.as_bytes()


def events_of(account, **equal):
    with account.transaction() as tx:
        return tx.exec(select(Event).filter_by(**equal).order_by(col(Event.id))).all()


class Connected:
    """A source of an `account`, whose syncs are run by hand."""

    def __init__(self, account, kind, given):
        config = managing.check(account.app, account.user_id, kind, given)
        with account.transaction() as tx:
            self.account, self.id = account, managing.add(tx, kind, config).id

    def sync(self):
        with self.account.transaction() as tx:
            syncing.retry_unread(tx, tx.need(Source, self.id))
        self.account.work(syncing.SYNC.kind)
        return self.view

    @property
    def view(self):
        with self.account.transaction() as tx:
            return managing.views(tx, [tx.need(Source, self.id)])[0]


@contextmanager
def relay(port, answer=lambda commands: None):
    """Stands before an IMAP server. `answer` sees the commands so far and may reply to the last."""
    commands = []

    class Handler(socketserver.StreamRequestHandler):
        def handle(self):
            def pump():
                with suppress(OSError):
                    while data := upstream.recv(65536):
                        self.wfile.write(data)

            first = len(commands)
            with socket.create_connection(("127.0.0.1", port)) as upstream, suppress(OSError):
                threading.Thread(target=pump, daemon=True).start()
                for line in self.rfile:
                    tag, _, command = line.decode().partition(" ")
                    commands.append(command.strip())
                    if reply := answer(commands[first:]):
                        self.wfile.write(f"{tag} {reply}\r\n".encode())
                    else:
                        upstream.sendall(line)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler) as server:
        server.daemon_threads = True
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield server.server_address[1], commands
        server.shutdown()
