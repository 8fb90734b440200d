"""What `benchmarks.features` times. Each interface yields pairs of a name and an action."""

import re
import uuid
from datetime import timedelta
from functools import partial

from api import console
from api.routing import routers_in
from benchmarks.console import load
from lifeloom.core import clock
from lifeloom.services.gateway.tool import Level
from lifeloom.services.gateway.toolbox import own_tools
from tests.agent.conftest import calling
from tests.harness.servers import wait_until
from tests.pictures import screenshot
from tests.proofs import samples

TODAY = clock.now().date()
LAST_YEAR = {"start": str(TODAY - timedelta(365)), "end": str(TODAY)}
# Endless streams, whole exports (see benchmarks.portability), and pages that need an outside party.
_SKIPPED = re.compile(
    r"/live$|^/export$|/garmin/replies|^/signin|/pages/|/edit$|/outlook|source_id|/unread"
)
_LISTS = {
    "event_id": "/events?kind=screenshot",
    "conversation_id": "/conversations",
    "approval_id": "/approvals",
    "note_id": "/notes",
    "memory_id": "/memories",
    "entity_id": "/entities",
    "entry_id": "/ledger/entries",
    "import_id": "/ledger/imports",
    "profile_id": "/profiles",
}
_REQUIRED = {"q": "train tickets", "images": 100, "keep_days": 365}
_QUERIES = [
    "/search?q=火车晚点",
    f"/search?q=passport&kind=mail&start={LAST_YEAR['start']}",
    "/events?kind=screenshot",
    "/memories?q=visited",
    "/todos?done=false",
    "/ledger/entries?q=nowhere",
    "/ledger/sums?by=merchant",
    "/ledger/export?format=beancount",
    f"/calendar?start={LAST_YEAR['start']}&end={TODAY}",
]
_PAGES = [
    "/search?q=train+tickets",
    "/library?show=screenshot",
    f"/library?day={LAST_YEAR['start']}",
    "/memory?q=visited",
    "/ledger?q=nowhere",
    "/health/metrics/steps?span=5years",
]
_COMMANDS = [
    *("--help", "status", "doctor", "search train", "chat hello", "approvals", "memory list"),
    *("review list", "notes", "todos", "agenda", "sources", "ledger", "ledger report"),
    *("ledger imports", "ledger export", "health day", "health metric steps", "health workouts"),
    *("health logs", "story Mia", "profile timeline Mia", "chat-apps", "mcp list", "user list"),
    *("token list", "todos add Milk", "ledger add 5 Cafe", "health log meal Rice"),
]
_NEED_A_SERVICE = ("list_webhooks", "sync_garmin")
_ARGUMENTS = {
    "search_knowledge": {"query": "train tickets"},
    "search_multi": {"queries": ["train tickets", "护照放在哪里"]},
    "sum_spending": LAST_YEAR | {"by": "merchant"},
    "health_history": LAST_YEAR | {"metric": "steps"},
    "create_todo": {"title": "Milk"},
    "create_appointment": {"title": "Dentist", "start": f"{TODAY + timedelta(9)}T09:00"},
    "add_payment": {"amount": "5", "merchant": "Cafe"},
    "log_health": {"kind": "meal", "text": "Rice"},
}


def parameters_of(person):
    """A real value for each parameter in a path."""
    known = {name: person.ok("GET", path)["items"][0]["id"] for name, path in _LISTS.items()}
    story = person.items(f"/profiles/{known['profile_id']}/stories")[0]["id"]
    upload = person.read(f"/events/{known['event_id']}")["upload_id"]
    fixed = {"name": "steps", "day": TODAY - timedelta(1), "kind": "imap"}
    return known | fixed | {"story_id": story, "upload_id": upload}


def reads(person):
    known, paths = parameters_of(person), person.ok("GET", f"{person.instance.url}/openapi.json")
    for full_path, operations in paths["paths"].items():
        path = full_path.removeprefix("/api/v1")
        if path != full_path and "get" in operations and not _SKIPPED.search(path):
            names = [p["name"] for p in operations["get"].get("parameters", []) if p["required"]]
            query = {name: _REQUIRED[name] for name in names if name in _REQUIRED}
            yield f"GET {path}", partial(_get, person, path.format(**known), query or None)
    for path in _QUERIES:
        yield f"GET {path}", partial(_get, person, path)


def writes(person):
    def word():
        return uuid.uuid4().hex[:10]

    def read(name, make):
        path = f"/uploads/{person.upload(make(word()), name)}"
        wait_until(lambda: person.read(path)["status"] == "done")

    def run(kind):
        person.write(f"/runs/{kind}")
        wait_until(lambda: kind not in person.read("/status")["pending_by_kind"])

    def chat():
        person.write("/chat", message=f"Where is my passport, {word()}?")

    soon, known = (clock.now() + timedelta(9)).isoformat(), parameters_of(person)
    bodies = {
        "/todos": lambda: {"title": word(), "due_at": soon},
        "/memories": lambda: {"content": f"My locker's number is {word()}."},
        "/calendar/appointments": lambda: {"title": word(), "start": soon},
        "/ledger/entries": lambda: {"amount": "5", "merchant": word()},
        "/health/logs": lambda: {"kind": "meal", "text": word()},
        "/phone/messages": lambda: {"from": "95555", "text": samples.payment_text(word()).decode()},
        "/profiles/{profile_id}/stories": dict,
    }
    for path, body in bodies.items():
        address = path.format(**known)
        yield f"POST {path}", lambda at=address, body=body: person.ok("POST", at, json=body())
    yield "POST /chat", chat
    yield "POST /events", lambda: person.add(word())
    yield "POST and DELETE /events", lambda: person.ok("DELETE", f"/events/{person.add(word())[0]}")
    files = {
        "note.md": samples.note,
        "mail.eml": samples.mail,
        "work.ics": samples.calendar,
        "bank.csv": samples.statement,
        "health.json": samples.auto_export,
        "screen.png": lambda text: screenshot([text], (200, 400)),
    }
    for name, make in files.items():
        yield f"{name} until read", partial(read, name, make)
    for kind in ("reasoning", "digest", "weekly", "maintenance"):
        yield f"the {kind} run", partial(run, kind)


def pages(person):
    known = parameters_of(person)
    paths = [r.path for router in routers_in(console) for r in router.routes if "GET" in r.methods]
    for path in [*paths, *_PAGES]:
        if not _SKIPPED.search(path):
            yield path, partial(load, person, path.format(**known))


def commands(person):
    def run(line):
        done = person.instance.run(*line.split())
        assert done.returncode == 0, (line, done.stderr)

    for line in _COMMANDS:
        yield f"lifeloom {line}", partial(run, line)


def mcp_tools(person):
    def ask(method, **parameters):
        message = {"jsonrpc": "2.0", "id": 1, "method": method, "params": parameters}
        accept = {"Accept": "application/json, text/event-stream"}
        result = person.ok("POST", f"{person.instance.url}/mcp", json=message, headers=accept)
        assert not result["result"].get("isError"), result
        return result["result"]

    served = {tool["name"] for tool in ask("tools/list")["tools"]}
    yield "tools/list", partial(ask, "tools/list")
    for name, arguments in _tool_calls():
        if name in served:
            yield name, partial(ask, "tools/call", name=name, arguments=arguments)


def chat_tools(person, model):
    def turn(name, arguments):
        model.chat = calling((name, arguments))
        person.write("/chat", message="Please do.")
        assert not model.chats[-1].results[0].startswith("Error"), model.chats[-1].results

    for name, arguments in _tool_calls():
        if "chat" in own_tools()[name].doors:
            yield name, partial(turn, name, arguments)


def _tool_calls():
    """Every read that needs no arguments, and the tools that `_ARGUMENTS` gives some."""
    for name, tool in own_tools().items():
        is_free = not any(field.is_required() for field in tool.arguments.model_fields.values())
        if name in _ARGUMENTS or (
            is_free and tool.level is Level.READ and name not in _NEED_A_SERVICE
        ):
            yield name, _ARGUMENTS.get(name, {})


def _get(person, path, query=None):
    person.get(path, params=query).raise_for_status()
