"""Every route and tool, as a second user and as nobody. New ones are found by themselves."""

import json
import socket
import uuid
from functools import partial
from types import SimpleNamespace

import pytest

from api import fair_use
from api.gate import PUBLIC_PATHS, SIGNED_PREFIX
from lifeloom.core.accounts.users import owner_id
from lifeloom.core.database import connect_as_given
from lifeloom.features.backups import account_deletion
from lifeloom.features.health.garmin import client, sign_in
from lifeloom.services.gateway.gateway import Call, Gateway
from lifeloom.services.gateway.tool import Origin
from lifeloom.services.gateway.toolbox import tools_of
from tests.harness.fake_model import FakeModel
from tests.users import belongings
from tests.users.examples import candidates, example, variants
from tests.users.household import DATABASE, Household, Member, household

SECRET = "gooseberry"  # in every text of the first user's, and never sent by the second
# The owner's bots serve everyone: any user may ask for a code that links their own account.
SHARED = {("POST", "/api/v1/chat-apps/{bot_id}/codes")}


def _no_garmin(*arguments):
    """Its library pauses for long between attempts to sign in."""
    raise client.unreachable()


@pytest.fixture(scope="module")
def world(instance, tmp_path_factory):
    resolve = socket.getaddrinfo

    def only_the_fakes(host, *arguments, **options):
        if host not in ("127.0.0.1", b"127.0.0.1"):
            raise socket.gaierror(socket.EAI_NONAME, "made-up requests go nowhere")
        return resolve(host, *arguments, **options)

    with (
        pytest.MonkeyPatch.context() as patch,
        FakeModel() as model,
        household(instance, tmp_path_factory.mktemp("walk")) as home,
    ):
        patch.setattr(socket, "getaddrinfo", only_the_fakes)
        patch.setattr(fair_use, "TESTS_A_MINUTE", 1000)
        patch.setattr(sign_in, "new_client", _no_garmin)
        first = Member(home, owner_id(home.app))
        second = Member(home, first.ok("POST", "/users", json={"name": "second"})["id"])
        belongings.use_features(first, model, SECRET)
        bot_id = belongings.add_bot(first, SECRET)
        belongings.fill_other_tables(first, SECRET)
        model.requests.clear()
        belongings.use_features(second, model, "quince")
        ids = belongings.ids_of(first)
        hidden = {each for found in ids.values() for each in found} - {bot_id}
        yield SimpleNamespace(
            home=home, model=model, first=first, second=second, ids=ids, hidden=hidden
        )


@pytest.fixture
def untouched(world):
    before = belongings.everything_of(world.first)
    assert all(before.values())
    yield
    assert belongings.everything_of(world.first) == before
    references = belongings.references_of(world.second)
    assert [references[each] for each in world.hidden & set(references)] == []
    assert SECRET not in json.dumps(world.model.requests).lower()


def leaks(world, sent, text):
    """An answer may repeat an id that the caller has sent."""
    sent = str(sent)
    return SECRET in text.lower() or any(each in text and each not in sent for each in world.hidden)


def requests_for(home: Household, route, ids, choose_in_path=None):
    return variants(lambda choose: home.request_for(*route, choose, choose_in_path), ids)


def test_the_walk_would_notice_a_leak(world):
    for path in ("/api/v1/search", "/api/v1/export", "/api/v1/events/{event_id}", "/ledger"):
        request = next(requests_for(world.home, ("GET", path), world.ids))
        assert SECRET in world.home.send(request, world.first)[1], path


def test_nobody_gets_in(world, untouched):
    assert len(world.home.routes) > 200
    for route in world.home.routes:
        request = next(requests_for(world.home, route, world.ids))
        status, text = world.home.send(request, None)
        is_public = route[1] in PUBLIC_PATHS or route[1].startswith(SIGNED_PREFIX)
        assert not leaks(world, request, text) and (status < 500 if is_public else status == 401)
        assert status >= 400 or route[1] in PUBLIC_PATHS, route


def test_a_second_user_sees_and_changes_nothing_through_any_route(world, untouched):
    home, faults, own = world.home, [], belongings.ids_of(world.second)
    # Those without ids come first, while no audit entry or task can hold an id that was sent.
    for route in sorted(home.routes, key=lambda route: ("{" in route[1], route[0] != "GET")):
        unknown = home.request_for(*route, lambda name: str(uuid.uuid4()))
        tried = list(requests_for(home, route, world.ids))
        expected = home.send(unknown, world.second)[0] if tried[0] != unknown else None
        if expected == 422 and "_id}" in route[1]:
            faults.append(("the made-up request is not valid", unknown))
        for request in tried:
            status, text = home.send(request, world.second)
            if status == 500 or leaks(world, request, text):
                faults.append((status, request))
            elif expected not in (None, status) and route not in SHARED:
                faults.append((f"{status}, but {expected} for an id that nobody has", request))
        if "_id}" in route[1] and (unknown["params"] or unknown.get("json")):
            faults += _with_own_item(world, route, own)
    assert faults == [], "\n".join(map(str, faults))


def _with_own_item(world, route, own):
    """As to merge one's own entry with another's."""

    def mine(name):
        return next(iter(candidates(own, name)), str(uuid.uuid4()))

    for request in requests_for(world.home, route, world.ids, mine):
        if any(each in str(request) for each in world.hidden):
            status, text = world.home.send(request, world.second)
            if status == 500 or leaks(world, request, text):
                yield status, request


def test_a_second_user_sees_and_changes_nothing_through_any_tool(world, untouched):
    app, user_id = world.home.app, world.second.user_id
    gateway = Gateway(app, user_id, tools_of(app, user_id), Origin("chat"))
    listing = {"jsonrpc": "2.0", "id": 1, "method": "tools/list"}
    served = _through_mcp(world, listing)["tools"]
    schemas = {tool["name"]: tool["inputSchema"] for tool in served}
    schemas |= {name: tool.arguments.model_json_schema() for name, tool in gateway.tools.items()}
    answered = set()
    for name, schema in schemas.items():
        for arguments in variants(partial(_arguments, name, schema), world.ids):
            outcome = gateway.call(Call(name, arguments, by_model=False))
            call = {"method": "tools/call", "params": {"name": name, "arguments": arguments}}
            text = f"{outcome.result}{_through_mcp(world, listing | call)}"
            assert not leaks(world, arguments, text) and "An unexpected" not in text, (name, text)
            if outcome.status != "refused":
                answered.add(name)
    assert len(answered) > len(schemas) / 2, set(schemas) - answered


def _arguments(tool, schema, choose):
    def by_name(field):
        return choose(f"event|{tool.rpartition('_')[2]}" if field == "id" else field)

    return example(schema, "", by_name, schema.get("$defs", {}))


def _through_mcp(world, message):
    status, text = world.home.send({"method": "POST", "url": "/mcp", "json": message}, world.second)
    assert status == 200, text
    return json.loads(text[text.index('{"jsonrpc') :])["result"]


def test_deleting_an_account_leaves_no_row_and_no_file(world, instance, time_travel):
    first, app = world.first, world.home.app
    leaver = Member(world.home, first.ok("POST", "/users", json={"name": "Leaver"})["id"])
    belongings.use_features(leaver, world.model, "medlar")
    belongings.add_bot(leaver, "medlar")
    belongings.fill_other_tables(leaver, "medlar")
    assert all(belongings.everything_of(leaver).values())
    others = belongings.everything_of(world.second)
    leaver.ok("POST", "/me/deletion", json={"name": "leaver"})
    assert world.home.send({"method": "GET", "url": "/api/v1/me"}, leaver)[0] == 401
    first.work(account_deletion.KIND)
    with connect_as_given(instance.superuser_url(DATABASE)) as everyone:
        tables = everyone.execute(
            "SELECT table_name, bool_or(column_name = 'user_id') FROM information_schema.columns "
            "WHERE table_schema = 'public' GROUP BY 1"
        ).fetchall()
        unowned = {name for name, has_user in tables if not has_user}
        assert unowned == {"alembic_version", "counters", "instance", "password_attempts", "users"}
        for name, has_user in tables:
            if has_user or name == "users":
                left = f"SELECT FROM {name} WHERE {'user_id' if has_user else 'id'} = %s"
                assert not everyone.execute(left, [leaver.user_id]).rowcount, name
    assert belongings.everything_of(leaver)["files"] == []

    app.files.write(leaver.user_id, uuid.uuid4(), "original", b"an upload that was under way")
    time_travel.moment += account_deletion.SECOND_LOOK * 2
    first.work(account_deletion.KIND)
    assert not (app.settings.home / "files" / str(leaver.user_id)).exists()
    assert belongings.everything_of(world.second) == others
