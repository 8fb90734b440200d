"""An API in this process, with no worker, that reaches only the fake services.

It has a database of its own, so that no API with the real addresses can come to hold its bots.
"""

from types import SimpleNamespace

import pytest
from fastapi.testclient import TestClient

from api.server import create_api
from lifeloom.core.accounts.credentials import issue
from lifeloom.core.accounts.users import add_user
from lifeloom.core.app import SYSTEM, App
from lifeloom.core.database import connect_as_given
from lifeloom.core.schema import prepare_database
from lifeloom.core.settings import Settings
from lifeloom.features.chat_apps import bot_connection, sending
from tests.chat_apps.fake_chat import unique
from tests.chat_apps.fake_slack import FakeSlack
from tests.chat_apps.fake_wecom import FakeApp, FakeBot, environment
from tests.conftest import Account
from tests.harness.instance import FAKES
from tests.harness.servers import wait_until

CHATTY = ["slack", "wecom_bot", "wecom_app"]


@pytest.fixture(scope="session")
def world(instance, tmp_path_factory):
    folder = tmp_path_factory.mktemp("chat-apps")
    with connect_as_given(instance.superuser_url()) as connection:
        connection.execute("CREATE DATABASE chat_apps")
    with FakeSlack() as slack, FakeBot() as bot, FakeApp() as wecom:
        settings = Settings(
            home=folder / "home",
            key_file=folder / "key.json",
            ocr=False,
            embedding_model="off",
            guest_networks=FAKES,
            **environment(slack, bot, wecom),
        )
        url = instance.superuser_url("chat_apps")
        local = App.open(settings, url, prepare_database(settings, url))
        with TestClient(create_api(local)) as client:
            fakes = {fake.kind: fake for fake in (slack, bot, wecom)}
            yield SimpleNamespace(app=local, client=client, fakes=fakes)


class User(Account):
    def __init__(self, world, user_id=None):
        with world.app.transaction(SYSTEM) as system:
            super().__init__(world.app, user_id or add_user(system, unique()).id)
        with self.transaction() as tx:
            self._token = issue(tx, "api")[1]
        self.client = world.client

    def request(self, method, path, headers=(), **body):
        headers = dict(headers, Authorization=f"Bearer {self._token}")
        path = path if path.startswith("/settings/m") else f"/api/v1{path}"
        return self.client.request(method, path, json=body or None, headers=headers)

    def ok(self, method, path, headers=(), **body):
        response = self.request(method, path, headers, **body)
        assert response.is_success, response.text
        return response.json() if response.content else None

    def count(self, table):
        with self.transaction() as tx:
            return tx.sql(f"SELECT count(*) FROM {table}").scalar()

    def bot(self, bot_id):
        return next(each for each in self.ok("GET", "/chat-apps")["items"] if each["id"] == bot_id)

    def connect(self, fake, credentials=None):
        bot_id = self.ok("POST", "/chat-apps", **credentials or fake.credentials)["id"]
        fake.call_back = lambda query, body: self.client.post(
            f"/hooks/wecom/{bot_id}", params=query, content=body
        )
        wait_until(lambda: self.bot(bot_id)["state"] == "connected")
        return bot_id

    def code(self, bot_id):
        return self.ok("POST", f"/chat-apps/{bot_id}/codes")["code"]

    def answer(self):
        """Do the worker's part."""
        self.work("fetch_files", "read")
        self.work("answer")


class Door:
    """A user whose account `ann` is linked to a bot."""

    def __init__(self, user, fake):
        self.user, self.fake, self.chat = user, fake, fake.direct("ann")
        self.bot_id = user.connect(fake)
        assert "now linked" in self.told("ann", user.code(self.bot_id))

    def stored(self, text, member="ann", **options):
        before = self.user.count("incoming")
        message = self.fake.write(member, text, **options)
        wait_until(lambda: self.user.count("incoming") > before)
        return message

    def told(self, member, text, **options):
        """The notice that a message gets."""
        chat = options.get("group") or self.fake.direct(member)
        before = len(self.fake.texts(chat))
        self.fake.write(member, text, **options)
        return wait_until(lambda: self.fake.texts(chat)[before:])[0]

    def ask(self, text, **options):
        """The messages that a question gets."""
        chat = options.get("group") or self.chat
        before = len(self.fake.texts(chat))
        self.stored(text, **options)
        self.user.answer()
        self.drain()
        return self.fake.texts(chat)[before:]

    def drain(self):
        wait_until(lambda: not self.user.count("outgoing WHERE state IN ('queued', 'sending')"))

    def allow(self, group):
        assert "Everyone here" in self.told("ann", "hello", group=group)
        [chat] = [c for c in self.user.bot(self.bot_id)["chats"] if c["remote_id"] == group]
        return self.user.ok("PATCH", f"/chat-apps/chats/{chat['id']}", is_allowed=True)


@pytest.fixture
def user(world, model, monkeypatch):
    monkeypatch.setattr(sending, "RETRY_SECONDS", (0.01, 0.01, 0.01))
    monkeypatch.setattr(bot_connection, "CHECK_SECONDS", 0.02)
    monkeypatch.setattr(bot_connection, "FIRST_PAUSE_SECONDS", 0.02)
    for fake in world.fakes.values():
        fake.reset()
    user = User(world)
    user.use(model)
    yield user
    with world.app.transaction(SYSTEM) as system:
        left = system.sql("SELECT user_id, id FROM bots").all()
    for user_id, bot_id in left:
        User(world, user_id).ok("DELETE", f"/chat-apps/{bot_id}")
    assert [fake.violations for fake in world.fakes.values()] == [[], [], []]


@pytest.fixture(params=CHATTY)
def door(request, world, user):
    return Door(user, world.fakes[request.param])


def through(*kinds):
    return pytest.mark.parametrize("door", kinds, indirect=True)
