"""One real Lifeloom serves most tests. Each test gets a user of its own."""

import uuid
from contextlib import suppress
from dataclasses import dataclass
from datetime import timedelta

import pytest
from hypothesis import settings as hypothesis_settings
from sqlalchemy.exc import OperationalError

from lifeloom.core import clock, outbox, runs
from lifeloom.core.accounts.users import add_user
from lifeloom.core.app import SYSTEM, App
from lifeloom.core.database import connect_as_given
from lifeloom.core.schema import prepare_database
from lifeloom.core.settings import Settings
from lifeloom.services.llm.endpoint import save_endpoint
from tests.harness import by_hand
from tests.harness.browser import CHROMIUM, chromium, signed_in
from tests.harness.fake_model import FakeModel
from tests.harness.instance import FAKES, Instance
from tests.harness.servers import wait_until

hypothesis_settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
hypothesis_settings.load_profile("seeded")


def pytest_collection_modifyitems(items):
    """The slowest files go first, so that no process is left working alone at the end.

    So do backups of the shared instance, which take longer with each user that a test leaves.
    """
    items.sort(key=lambda item: item.path.parent.name not in ("system", "console"))
    items.sort(key=lambda item: item.path.parts[-2:] != ("backups", "test_journeys.py"))


@pytest.fixture(scope="session")
def instance(tmp_path_factory):
    with Instance(tmp_path_factory.mktemp("shared"), TIMEZONE="UTC") as running:
        yield running


@pytest.fixture
def person(instance):
    with instance.new_person() as client:
        yield client
        wait_until(lambda: _drop_work(client))


def _drop_work(client):
    """Leave none waiting for a fake that is gone. A running step may lock it in another order."""
    with suppress(OperationalError):
        with client.transaction() as tx:
            tx.sql("DELETE FROM outbox; DELETE FROM failures")
        return True
    return False


@pytest.fixture
def model():
    with FakeModel() as fake:
        yield fake


@pytest.fixture(scope="session")
def app(instance, tmp_path_factory):
    """A second database with no worker, for tests that run jobs by hand and move the clock."""
    folder = tmp_path_factory.mktemp("by-hand")
    with connect_as_given(instance.superuser_url()) as connection:
        connection.execute("CREATE DATABASE by_hand")
    settings = Settings(
        home=folder / "home",
        key_file=folder / "key.json",
        ocr=False,
        guest_networks=FAKES,
        garmin_url=f"{instance.url}/no-garmin",
    )
    url = instance.superuser_url("by_hand")
    return App.open(settings, url, prepare_database(settings, url))


@dataclass
class Account:
    """A user of the `app` fixture."""

    app: App
    user_id: int

    def transaction(self):
        return self.app.transaction(self.user_id)

    def use(self, model, **settings):
        with self.transaction() as tx:
            save_endpoint(tx, model.settings | settings)

    def work(self, *kinds):
        """Run the tasks that are due, of these kinds or of all, until none is."""
        by_hand.work(self.app, self.user_id, *kinds)

    def run(self, kind, *, is_scheduled=False):
        """Do a recurring run. Returns whether it is left waiting."""
        with self.transaction() as tx:
            if not is_scheduled:
                runs.start(tx, kind)
            elif not outbox.waiting(tx, kind):
                runs.begin_scheduled(tx, kind, "by hand")
        self.work(kind)
        with self.transaction() as tx:
            return bool(outbox.waiting(tx, kind))


@pytest.fixture
def account(app):
    with app.transaction(SYSTEM) as system:
        user = add_user(system, uuid.uuid4().hex)
        user.timezone = "UTC"
    return Account(app, user.id)


class MovableClock:
    def __init__(self):
        self.moment = clock.now()

    def advance(self, **duration):
        self.moment += timedelta(**duration)


@pytest.fixture
def time_travel(monkeypatch):
    """Stops this process's clock. Set `moment`, or call `advance(days=2)`."""
    movable = MovableClock()
    monkeypatch.setattr(clock, "now", lambda: movable.moment)
    return movable


@pytest.fixture(scope="module")
def browser():
    if CHROMIUM is None:
        pytest.skip("needs Chromium on PATH")
    with chromium() as running:
        yield running


@pytest.fixture
def page(browser, person):
    with signed_in(browser, person) as opened:
        yield opened
