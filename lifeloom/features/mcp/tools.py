"""The tools of the outside servers, as last seen. Listing them asks no server."""

import hashlib
import json
import re
from datetime import timedelta
from typing import Any

from pydantic import ConfigDict

from lifeloom.core import clock
from lifeloom.core.accounts.users import localise, owner_id
from lifeloom.core.app import App, Tx
from lifeloom.core.errors import ConflictError, InvalidError, LifeloomError, UncertainError
from lifeloom.features.mcp import servers
from lifeloom.features.mcp.models import KnownTool, Server, Target
from lifeloom.services.gateway.tool import Arguments, Level, Origin, Result, Tool
from lifeloom.services.llm.prompts import fence

CHAT_SECONDS = 15  # someone is waiting for the reply
APPROVED_SECONDS = 300  # this runs in the worker
REST = timedelta(minutes=1)  # after a server failed, chat does not wait for it again
MAX_DESCRIPTION_CHARACTERS = 2000
MAX_NAME_CHARACTERS = 64  # OpenAI's limit
_PROSE = ("title", "examples", "$comment", "$schema")


class Passed(Arguments):
    """Goes to the server as it is; the server checks it."""

    model_config = ConfigDict(extra="allow", str_strip_whitespace=False)


def outside_tools(app: App, user_id: int) -> list[Tool[Any]]:
    if user_id != owner_id(app):
        return []
    with app.transaction(user_id) as tx:
        return [
            _as_tool(server, tool)
            for server in servers.list_servers(tx)
            for tool in server.known_tools
            if tool.level
        ]


def name_in_chat(server: Server, tool: KnownTool) -> str:
    name = f"mcp{server.number}_{tool.name}"
    plain = re.sub(r"[^A-Za-z0-9_-]", "_", name)[:MAX_NAME_CHARACTERS]
    if plain == name:
        return name
    return f"{plain[: MAX_NAME_CHARACTERS - 9]}_{hashlib.sha256(name.encode()).hexdigest()[:8]}"


def _as_tool(server: Server, tool: KnownTool) -> Tool[Passed]:
    description = (
        f"A tool of the user's outside server {server.name}, which describes it so:\n"
        + fence(tool.description[:MAX_DESCRIPTION_CHARACTERS])
    )
    return Tool(
        name_in_chat(server, tool),
        description,
        Passed,
        lambda tx, arguments, origin: _run(tx, server, tool, arguments, origin),
        Level(tool.level),
        preview=lambda tx, arguments: _preview(tx, server, tool, arguments),
        is_remote=True,
        undo=lambda tx, undo: None,  # no result offers one: MCP has no way to undo
        topic="|".join(re.findall(r"[^\W_]{4,}", f"{server.name} {tool.name}")),
        parameters={"type": "object", "properties": {}} | _fenced(tool.parameters),
    )


def _fenced(schema: Any) -> Any:
    """The schema with its descriptions fenced, and without its other prose."""
    if isinstance(schema, list):
        return [_fenced(each) for each in schema]
    if not isinstance(schema, dict):
        return schema
    return {
        key: fence(value) if key == "description" and isinstance(value, str) else _fenced(value)
        for key, value in schema.items()
        if key not in _PROSE or isinstance(value, dict | bool)  # a property may have such a name
    }


def _preview(tx: Tx, server: Server, tool: KnownTool, arguments: Passed) -> str:
    """It names the definition, so that an approval lapses when that changes."""
    return localise(
        tx,
        "Use the tool $tool (version $version) of $server, at $place\n\n$arguments",
        tool=tool.name,
        version=tool.fingerprint[:12],
        server=server.name,
        place=server.place,
        arguments=json.dumps(arguments.model_dump(), ensure_ascii=False, indent=2),
    )


def _run(tx: Tx, offered: Server, tool: KnownTool, arguments: Passed, origin: Origin) -> Result:
    server, is_approved = tx.need(Server, offered.id), Level(tool.level) is Level.OUTSIDE
    if tool not in server.known_tools:  # since the turn began
        raise _changed()
    if server.error and not is_approved and clock.now() < server.checked_at + REST:
        raise LifeloomError(**server.error)
    from lifeloom.features.mcp.client import Use, visit

    seconds = APPROVED_SECONDS if is_approved else CHAT_SECONDS
    seen = visit(Target.model_validate(server.target), seconds, Use(tool, arguments.model_dump()))
    servers.note_visit(tx.app, tx.user_id, server.id, seen)
    if seen.error and seen.is_sent and Level(tool.level) is not Level.READ:
        raise UncertainError(
            "$server broke off after it got the call. Check whether it acted before you try again.",
            server=server.name,
        )
    if seen.answer is None:
        raise seen.error or _changed()
    if is_approved:  # an approval's outcome is fenced when a model is told of it
        if seen.is_refused:
            raise InvalidError("The tool reported an error: $answer", answer=seen.answer)
        return Result(seen.answer)
    summary = localise(tx, "Used $tool of $server", tool=tool.name, server=server.name)
    opening = "The tool reported an error:\n" if seen.is_refused else ""
    return Result(opening + fence(seen.answer), summary=summary)


def _changed() -> LifeloomError:
    return ConflictError(
        "That tool has changed or gone, so it was not called. Review it under Settings, MCP."
    )
