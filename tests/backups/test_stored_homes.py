"""Data that an earlier release wrote still opens, as a home and as a backup."""

import json
import shutil
from uuid import UUID

import pytest
from fastapi.testclient import TestClient

from api.server import create_api
from graphs import agent
from infra.layout import Layout
from infra.postgres import EmbeddedPostgres
from infra.programs import POSTGRES, POSTGRES_MAJOR
from infra.restoring import restore
from lifeloom.core.accounts.credentials import authenticate, issue
from lifeloom.core.accounts.users import all_user_ids
from lifeloom.core.errors import SetupError
from lifeloom.core.keyring import read_keys
from lifeloom.features.backups import rotation
from lifeloom.services.gateway import approvals
from lifeloom.services.gateway.models import Approval
from lifeloom.services.gateway.toolbox import own_tools
from tests.backups.conftest import PASSPHRASE, load_dump
from tests.backups.store_home import HOMES
from tests.conftest import Account
from tests.harness.fake_model import FakeModel
from tests.harness.instance import OWNER_TOKEN

# What a later release may work out differently from the same data.
FLUID = {"score", "weight", "state", "status", "expires_at", "delivery", "snippet", "highlights"}


@pytest.fixture(params=sorted(HOMES.glob("*.tar.xz")), ids=lambda path: path.name[:4])
def stored(request, tmp_path):
    shutil.unpack_archive(request.param, tmp_path / "stored", filter="data")
    return tmp_path / "stored"


def check_answers(app, stored, *, is_restored=False):
    api = create_api(app)
    people = json.loads((stored / "answers.json").read_text())
    for person, user_id in zip(people, sorted(all_user_ids(app)), strict=True):
        if is_restored and person["token"] != OWNER_TOKEN:
            assert authenticate(app, person["token"]) is None
            with app.transaction(user_id) as tx:
                person["token"] = issue(tx, "api", "again")[1]
        client = TestClient(api, headers={"Authorization": f"Bearer {person['token']}"})
        for path, then in person["lists"].items():
            now = client.get(f"/api/v1{path}").json()["items"]
            assert then, path
            if is_restored and path == "/tokens":
                continue  # they are void
            for item in then:
                kept = {name: value for name, value in item.items() if name not in FLUID}
                assert any(holds(each, kept) for each in now), (path, item)
        for upload_id, content in person["files"].items():
            assert client.get(f"/api/v1/uploads/{upload_id}/file").content.hex() == content
        [waiting] = client.get("/api/v1/approvals?status=pending").json()["items"]
        assert waiting["tool"] == "send_email"
        check_the_turn_goes_on(Account(app, authenticate(app, person["token"]).user_id), waiting)
        check_forgetting(client)


def check_forgetting(client):
    """What was stored before anything recorded its origin goes too."""
    [memory] = client.get("/api/v1/memories?q=peanuts").json()["items"]
    client.post(f"/api/v1/memories/{memory['id']}/feedback", json={"action": "delete"})
    for path in ("audit", "conversations", "events", "search?q=allergic"):
        assert "peanuts" not in client.get(f"/api/v1/{path}").raise_for_status().text, path


def check_the_turn_goes_on(account, waiting):
    with account.transaction() as tx:
        approval = tx.need(Approval, UUID(waiting["id"]))
    agent.resume(account.app, account.user_id, own_tools(), approval.message_id)  # too early
    with account.transaction() as tx:
        approvals.move(tx, tx.need(Approval, approval.id), "executed", "Sent to Ann.")
    with FakeModel() as model:
        account.use(model)
        model.chat = lambda asked: f"So: {asked.results[0]}"
        agent.resume(account.app, account.user_id, own_tools(), approval.message_id)
        later = agent.Question("And now?", approval.conversation_id)
        model.chat = lambda asked: "Nothing."
        agent.answer(agent.begin(account.app, account.user_id, own_tools(), later))
    continued, following = model.chats
    assert "Write about lunch" in continued.question and model.rejections == []
    assert following["messages"][2] == continued["messages"][2]  # the call, from the stored steps
    assert "So: Approved and done." in following.text and "Sent to Ann." in following.text


def holds(now, then):
    """Fields may have been added since."""
    if isinstance(then, dict) and isinstance(now, dict):
        return all(name in now and holds(now[name], then[name]) for name in then.keys() - FLUID)
    if isinstance(then, list) and isinstance(now, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def test_a_stored_home_migrates_and_its_key_can_be_rotated(machines, instance, stored):
    places = {"home": stored / "home", "key_file": stored / "key.json"}
    settings = machines.bare(**places, owner_token=OWNER_TOKEN)
    load_dump(settings, stored / "database.sql")
    owner = machines.open(settings)
    with owner.transaction() as tx:
        rotation.start(tx)
    owner.work(rotation.KIND)
    assert list(read_keys(settings.key_file).keys) == [2]
    check_answers(machines.open(settings).app, stored)  # which has never seen the old key


def test_a_stored_backup_restores(machines, stored):
    settings = machines.bare(owner_token=OWNER_TOKEN)
    restore(settings, stored / "home.backup", PASSPHRASE, force=False, report=print)
    check_answers(machines.open(settings).app, stored, is_restored=True)


def test_data_of_another_major_version_of_postgresql_is_refused_untouched(tmp_path):
    assert POSTGRES_MAJOR == "18", "a new major version needs a way across for existing homes"
    assert POSTGRES.pins["postgresql"][0].startswith(f"{POSTGRES_MAJOR}.")
    layout = Layout(tmp_path)
    layout.create()
    layout.postgres.mkdir()
    (layout.postgres / "PG_VERSION").write_text("17\n")
    postgres = EmbeddedPostgres(layout, tmp_path)
    with pytest.raises(SetupError, match=r"PostgreSQL 17.*lifeloom backup"):
        postgres.service.start()
    postgres.close()
    assert [path.name for path in layout.postgres.iterdir()] == ["PG_VERSION"]
