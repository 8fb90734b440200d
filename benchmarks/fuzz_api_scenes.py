"""Requests that succeed, for operations that refuse nearly all generated ones.

They need the owner, a row in a certain state, or a server that answers. Each has rows of its own.
"""

from datetime import UTC, datetime, timedelta

from benchmarks.faults_world import link
from lifeloom.core.errors import InvalidError
from lifeloom.features.stories import achievements
from lifeloom.features.stories.models import Story
from lifeloom.services.gateway import approvals
from lifeloom.services.gateway.tool import Origin
from lifeloom.services.gateway.toolbox import tools_of
from lifeloom.services.sources import items
from tests.agent.conftest import MAIL
from tests.harness.servers import wait_until
from tests.mcp.workshop import KEY
from tests.pictures import screenshot


def scene(body=None, *, query=None, token=None, **path):
    return {"path": path, "query": query or {}, "body": body, "token": token}


def all_scenes(owner, world, fakes):
    """By method and path. Those without a token are the owner's."""
    groups = (_accounts, _upkeep, _agent, _chat_apps, _sources, _memories, _ledger, _others)
    return {name: each for group in groups for name, each in group(owner, world, fakes).items()}


def _accounts(owner, world, fakes):
    invited, forgetful, deleted, leaver = (owner.instance.new_person() for _ in range(4))
    [login] = invited.items("/logins")
    return {
        "GET /settings/users": scene(),
        "GET /api/v1/users": scene(),
        "POST /api/v1/users": scene({"name": "Mei"}),
        "PATCH /api/v1/users/{user_id}": scene({"allowance": 5}, user_id=invited.user_id),
        "POST /api/v1/users/{user_id}/invitation": scene(user_id=invited.user_id),
        "POST /api/v1/users/{user_id}/password-reset": scene(user_id=forgetful.user_id),
        "DELETE /api/v1/users/{user_id}": scene(user_id=deleted.user_id),
        "DELETE /api/v1/logins/{login_id}": scene(login_id=login["id"], token=invited.token),
        "POST /api/v1/me/deletion": scene({"name": leaver.read("/me")["name"]}, token=leaver.token),
    }


def _upkeep(owner, world, fakes):
    backups = {"folder": str(owner.instance.folder), "passphrase": "for the fuzzer"}
    owner.ok("PATCH", "/settings/backups", json=backups)
    reads = ("backups", "keys/rotation", "metrics", "settings/backups")
    return {f"GET /api/v1/{path}": scene() for path in reads} | {
        "PATCH /api/v1/settings/backups": scene(backups),
        "POST /api/v1/backups": scene(),
        "POST /api/v1/keys/rotation": scene(),
    }


def _agent(owner, world, fakes):
    server = {"name": "shop", "url": fakes.workshop.url, "headers": {"Authorization": KEY}}
    kept, removed = (owner.write("/mcp/servers", **server | {"name": name})["id"] for name in "ab")
    tool = tools_of(owner.instance.app, owner.user_id)["send_email"]
    with owner.transaction() as tx:
        asked, suggested = (
            str(approvals.request(tx, tool, tool.parse(MAIL), Origin(door)).id)
            for door in ("mcp", "background")
        )
    approve, level = {"decision": "approve"}, {"tool": "order", "level": 2}
    return {
        "POST /api/v1/mcp/servers": scene(server),
        "POST /api/v1/mcp/servers/{server_id}/check": scene(server_id=kept),
        "POST /api/v1/mcp/servers/{server_id}/levels": scene(level, server_id=kept),
        "DELETE /api/v1/mcp/servers/{server_id}": scene(server_id=removed),
        "POST /api/v1/approvals/{approval_id}/decision": scene(approve, approval_id=asked),
        "POST /api/v1/approvals/{approval_id}/start": scene(approval_id=suggested),
        "POST /api/v1/settings/agent/mail-test": scene(world.mailbox.settings),
        "POST /api/v1/settings/model/names": scene(world.model.settings),
        "POST /api/v1/settings/model/test": scene(world.model.settings),
    }


def _chat_apps(owner, world, fakes):
    wecom = fakes.wecom
    bot, removed = owner.write("/chat-apps", **wecom.credentials)["id"], link(owner, fakes.bot)
    address = f"{owner.instance.url}/hooks/wecom/{bot}"
    wecom.call_back = lambda query, body: owner.post(address, params=query, content=body)
    wecom.write("ann", owner.write(f"/chat-apps/{bot}/codes")["code"])
    wait_until(lambda: wecom.bubbles)
    for number in (1, 2):
        wecom.faults = ["refuse"]
        wecom.write("ann", "please answer me")
        wait_until(lambda number=number: len(owner.items("/chat-apps/undelivered")) == number)
    resent, discarded = (each["id"] for each in owner.items("/chat-apps/undelivered"))
    chats = {each["id"]: each["chats"][0]["id"] for each in owner.items("/chat-apps")}
    signed, xml = wecom.sealed({"FromUserName": "eve", "MsgId": 1, "MsgType": "voice"})
    proof = signed | {"echostr": xml.partition("CDATA[")[2].partition("]")[0]}
    return {
        "POST /api/v1/chat-apps": scene(fakes.slack.credentials),
        "PUT /api/v1/chat-apps/{bot_id}": scene(wecom.credentials, bot_id=bot),
        "DELETE /api/v1/chat-apps/{bot_id}": scene(bot_id=removed),
        "POST /api/v1/chat-apps/{bot_id}/codes": scene(bot_id=bot),
        "PATCH /api/v1/chat-apps/chats/{chat_id}": scene({"name": "Ann"}, chat_id=chats[bot]),
        "DELETE /api/v1/chat-apps/chats/{chat_id}": scene(chat_id=chats[removed]),
        "POST /api/v1/chat-apps/undelivered/{answer_id}/resend": scene(answer_id=resent),
        "DELETE /api/v1/chat-apps/undelivered/{answer_id}": scene(answer_id=discarded),
        "GET /hooks/wecom/{bot_id}": scene(query=proof, bot_id=bot),
        "POST /hooks/wecom/{bot_id}": scene(xml, query=signed, bot_id=bot),
    }


def _sources(owner, world, fakes):
    feed = {"kind": "ics", "config": {"url": f"{fakes.feed.origin}/a.ics"}}
    source = owner.write("/sources", **feed)["id"]
    phone = owner.write("/phones", name="Phone")
    with owner.transaction() as tx:
        items.set_aside(tx, phone["id"], "key", b"raw", InvalidError("Unreadable."))
    [unread] = owner.items(f"/sources/{phone['id']}/unread")
    other = feed | {"config": {"url": f"{fakes.feed.origin}/b.ics"}}
    outlook = {"client_id": "app", "authority": f"{fakes.microsoft.origin}/common"}
    return {
        "POST /api/v1/sources": scene(other),
        "POST /api/v1/sources/test": scene(other),
        "POST /api/v1/sources/outlook/sign-in": scene(outlook),
        "PATCH /api/v1/sources/{source_id}": scene({"name": "Feed"}, source_id=source),
        "GET /api/v1/sources/unread/{item_id}/raw": scene(item_id=unread["id"]),
        "POST /device/messages": scene({"from": "Ann", "text": "Hi"}, token=phone["token"]),
    }


def _memories(owner, world, fakes):
    fact = {"attribute": "home", "entities": [{"name": "Ann", "type": "person"}]}
    older, _ = (
        owner.write("/memories", content=f"I live in {city} with Ann", value=city, **fact)["id"]
        for city in ("Leeds", "York")
    )
    entity = owner.items("/entities")[0]["id"]
    profile = f"/profiles/{owner.write('/profiles', name='Mia')['id']}"
    story = owner.write(f"{profile}/stories")["id"]
    with owner.transaction() as tx:
        achievements.award(tx, tx.need(Story, story), "courage", "She sailed.")
    badge = owner.items(f"{profile}/achievements")[0]["id"]
    return {
        "POST /api/v1/memories/{memory_id}/restore": scene(memory_id=older),
        "GET /memory/entities/{entity_id}": scene(entity_id=entity),
        "GET /api/v1/entities/{entity_id}": scene(entity_id=entity),
        "GET /stories/{story_id}": scene(story_id=story),
        "POST /api/v1/achievements/{achievement_id}/seen": scene(achievement_id=badge),
    }


def _ledger(owner, world, fakes):
    ids = [owner.write("/ledger/entries", amount=str(n // 2))["id"] for n in range(2, 8)]
    merged = owner.write("/ledger/merge", ids=ids[2:4])
    with owner.transaction() as tx:
        tx.sql("UPDATE ledger_entries SET twin_id = %s WHERE id = %s", *ids[4:])
    source = {"source_id": merged["sources"][0]["id"]}
    return {
        "POST /api/v1/ledger/merge": scene({"ids": ids[:2]}),
        "POST /api/v1/ledger/entries/{entry_id}/split": scene(source, entry_id=merged["id"]),
        "POST /api/v1/ledger/entries/{entry_id}/duplicate": scene({"same": True}, entry_id=ids[5]),
    }


def _others(owner, world, fakes):
    visit = {"title": "Dentist", "start": (datetime.now(UTC) + timedelta(1)).isoformat()}
    kept, removed = (owner.write("/calendar/appointments", **visit)["event_id"] for _ in "ab")
    picture = owner.upload(screenshot(["a"], (300, 200)))
    owner.write("/todos", title="Now", due_at=datetime.now(UTC).isoformat())
    push = wait_until(lambda: owner.items("/pushes"))[0]["id"]
    owner.settle()
    with owner.transaction() as tx:
        tx.sql("UPDATE pushes SET status = 'failed' WHERE id = %s", push)
    app = owner.write("/phones", name="App", use="evatar")["token"]
    note = owner.get(f"{owner.instance.url}/d/{app}/api/dynamics").json()["items"][0]["id"]
    receiver = {"kind": "webhook", "address": f"{world.sink.origin}/other"}
    return {
        "PUT /api/v1/calendar/appointments/{event_id}": scene(visit, event_id=kept),
        "DELETE /api/v1/calendar/appointments/{event_id}": scene(event_id=removed),
        "GET /agenda/{event_id}/edit": scene(event_id=kept),
        "GET /api/v1/uploads/{upload_id}/thumbnail": scene(upload_id=picture),
        "GET /api/v1/uploads/{upload_id}/pages/{number}": scene(upload_id=picture, number=0),
        "GET /health/metrics/{name}": scene(name="steps"),
        "PUT /device/api/dynamics/{number}/read": scene(number=note, token=app),
        "POST /api/v1/pushes/{push_id}/resend": scene(push_id=push),
        "POST /api/v1/receivers": scene(receiver),
        "POST /api/v1/receivers/{receiver_id}/test": scene(
            receiver_id=owner.items("/receivers")[0]["id"]
        ),
    }
