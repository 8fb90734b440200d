"""The owner's outside servers: adding them, what they offer, and the level of each tool."""

import json
from collections.abc import Sequence
from uuid import UUID

from sqlmodel import col, select

from lifeloom.core import clock
from lifeloom.core.accounts.users import require_owner
from lifeloom.core.app import App, Tx
from lifeloom.core.errors import ConflictError, ForbiddenError, NotFoundError
from lifeloom.features.mcp.models import Definition, KnownTool, Server, Target, ToolLevel, Visit

TOPIC = "mcp"
MAX_SERVERS = 20
MAX_OFFERED = 80  # OpenAI takes 128 tools in a request, and ours need room
MAX_SCHEMA_CHARACTERS = 20_000
CHECK_SECONDS = 60  # a command may install itself on its first run


def list_servers(tx: Tx) -> Sequence[Server]:
    return tx.exec(select(Server).order_by(col(Server.number))).all()


def add(app: App, user_id: int, name: str, target: Target) -> Server:
    """Saves it only if it answers. A server of the same name is replaced, as to renew a secret."""
    with app.transaction(user_id) as tx:
        require_owner(tx)
    if target.command and not app.settings.run_command:
        raise ForbiddenError(
            "Running programs is turned off. Set LIFELOOM_RUN_COMMAND=on and restart, or give the "
            "server's URL."
        )
    from lifeloom.features.mcp.client import visit

    seen = visit(target, CHECK_SECONDS)
    if seen.error:
        raise seen.error
    with app.transaction(user_id) as tx:
        tx.serialise(TOPIC)
        others = list_servers(tx)
        server = next((each for each in others if each.name.casefold() == name.casefold()), None)
        if server and any(server.target[k] != getattr(target, k) for k in ("url", "command")):
            tx.delete(server)  # another server, which has earned no trust
            server = None
        elif not server and len(others) >= MAX_SERVERS:
            raise ConflictError("There are $n servers already. Remove one first.", n=MAX_SERVERS)
        if server is None:
            number = max((each.number for each in others), default=0) + 1
            server = Server(user_id=user_id, number=number, name=name, checked_at=clock.now())
        server.target = target.model_dump()
        _note(tx, server, seen)
        tx.add(server)
        return server


def check(app: App, user_id: int, server_id: UUID) -> Server:
    with app.transaction(user_id) as tx:
        target = Target.model_validate(tx.need(Server, server_id).target)
    from lifeloom.features.mcp.client import visit

    return note_visit(app, user_id, server_id, visit(target, CHECK_SECONDS))


def note_visit(app: App, user_id: int, server_id: UUID, seen: Visit) -> Server:
    """In a transaction of its own, since that of a failed call is rolled back."""
    with app.transaction(user_id) as tx:
        server = _locked(tx, server_id)
        _note(tx, server, seen)
        return server


def set_level(
    tx: Tx, server_id: UUID, name: str, level: ToolLevel, fingerprint: str | None = None
) -> Server:
    """`fingerprint` is that of the definition which the owner was shown."""
    server = _locked(tx, server_id)
    tools = server.known_tools
    if not (tool := next((each for each in tools if each.name == name), None)):
        raise NotFoundError("The server has no tool called $name. Check it again.", name=name)
    if fingerprint not in (None, tool.fingerprint):
        raise ConflictError("That tool has just changed. Reload, and read it again.")
    if level and not tool.level and not _fits(tool, _room(tx, server) - _count_on(tools)):
        raise ConflictError(
            "At most $n outside tools can be on, each with a schema of at most $size characters. "
            "Turn another off first.",
            n=MAX_OFFERED,
            size=MAX_SCHEMA_CHARACTERS,
        )
    tool.level, tool.changed = level, False
    server.tools = [each.model_dump() for each in tools]
    return server


def remove(tx: Tx, server_id: UUID) -> None:
    tx.delete(_locked(tx, server_id))


def _locked(tx: Tx, server_id: UUID) -> Server:
    tx.serialise(TOPIC)
    tx.announce(TOPIC)
    return tx.need(Server, server_id)


def _note(tx: Tx, server: Server, seen: Visit) -> None:
    if seen.tools is not None:
        before = {tool.name: tool for tool in server.known_tools}
        tools = [_followed(each, before.get(each.name)) for each in seen.tools]
        room = _room(tx, server)
        for tool in sorted(tools, key=lambda tool: tool.name not in before):  # the known ones first
            tool.level = tool.level if _fits(tool, room) else 0
            room -= bool(tool.level)
        server.tools = [tool.model_dump() for tool in tools]
    server.checked_at, server.error = clock.now(), seen.error.stored() if seen.error else None
    tx.announce(TOPIC)


def _followed(definition: Definition, known: KnownTool | None) -> KnownTool:
    """A level was given to a definition, and does not pass to another."""
    if known and known.fingerprint == definition.fingerprint:
        return known
    tool = KnownTool(**definition.model_dump())
    if known:
        tool.level = 3 if known.level else 0
        tool.changed = known.changed or known.level in (1, 2)
    return tool


def _fits(tool: KnownTool, room: int) -> bool:
    size = len(json.dumps(tool.parameters, ensure_ascii=False))
    return room > 0 and size <= MAX_SCHEMA_CHARACTERS


def _room(tx: Tx, server: Server) -> int:
    others = (each for each in list_servers(tx) if each.id != server.id)
    return MAX_OFFERED - sum(_count_on(each.known_tools) for each in others)


def _count_on(tools: list[KnownTool]) -> int:
    return sum(1 for tool in tools if tool.level)
