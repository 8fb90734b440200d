import threading

import httpx2
import pytest

from lifeloom.core.accounts.users import owner_id
from tests.conftest import Account
from tests.harness import servers

PRIVATE = "127.0.0.2"  # invited users may reach 127.0.0.1 in tests, and nothing else


class PrivateSink(servers.Sink):
    """Stands for a machine on the owner's network. It notes connections that say nothing, too."""

    def __enter__(self):
        self.connections = []
        try:
            self._server = servers._Server((PRIVATE, 0), servers.Exchange)
        except OSError:
            pytest.skip(f"needs the loopback address {PRIVATE}")
        self._server.fake = self
        self._server.verify_request = lambda _, client: not self.connections.append(client)
        self.place = f"{PRIVATE}:{self._server.server_port}"
        self.origin = f"http://{self.place}"
        threading.Thread(target=self._server.serve_forever, args=[0.02], daemon=True).start()
        return self


@pytest.fixture
def private():
    with PrivateSink() as sink:
        yield sink


@pytest.fixture
def owner(app):
    """The owner of the `app` fixture, left with no settings and no tasks."""
    account = Account(app, owner_id(app))
    yield account
    with account.transaction() as tx:
        tx.sql("DELETE FROM preferences; DELETE FROM outbox; DELETE FROM failures")


@pytest.fixture
def new_browser(instance):
    opened = []

    def open_one(link=None, **headers):
        opened.append(httpx2.Client(base_url=instance.url, headers=headers, verify=False))
        if link:
            opened[-1].get(link)
        return opened[-1]

    yield open_one
    for client in opened:
        client.close()
