"""The owner's outside MCP servers."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal
from uuid import UUID

from pydantic import BaseModel, Field

from api.access import Full, Impartial
from api.routing import FullTx, ImpartialTx, Router
from lifeloom.core.accounts.users import language_for
from lifeloom.core.app import Tx
from lifeloom.core.language import explain_stored
from lifeloom.core.paging import Page
from lifeloom.features.mcp import servers
from lifeloom.features.mcp.models import Server, Target, ToolLevel
from lifeloom.features.mcp.tools import name_in_chat

router = Router(prefix="/mcp/servers", tags=["mcp"])


class NewServer(Target):
    name: str = Field(min_length=1, max_length=60)


class NewLevel(BaseModel):
    tool: str = Field(max_length=1000)
    level: ToolLevel = Field(description="0 is off; 1 and 2 run unasked; 3 needs approval.")
    fingerprint: str | None = Field(default=None, description="409 unless it is still the tool's.")


@dataclass(frozen=True)
class OutsideToolView:
    name: str
    name_in_chat: str
    description: str
    parameters: dict[str, Any]
    fingerprint: str
    level: ToolLevel
    changed: bool


@dataclass(frozen=True)
class ServerView:
    id: UUID
    name: str
    transport: Literal["http", "stdio"]
    place: str
    state: Literal["up", "down"]
    error: str | None
    checked_at: datetime
    tools: list[OutsideToolView]


def server_view(tx: Tx, server: Server) -> ServerView:
    tools = [
        OutsideToolView(
            **tool.model_dump(exclude={"hints"}),
            name_in_chat=name_in_chat(server, tool),
            fingerprint=tool.fingerprint,
        )
        for tool in server.known_tools
    ]
    return ServerView(
        server.id,
        server.name,
        "http" if server.target["url"] else "stdio",
        server.place,
        "down" if server.error else "up",
        explain_stored(language_for(tx), server.error),
        server.checked_at,
        tools,
    )


@router.get("")
def list_servers(tx: FullTx) -> Page[ServerView]:
    return Page([server_view(tx, server) for server in servers.list_servers(tx)])


@router.post("", status_code=201)
def add_server(caller: Impartial, body: NewServer) -> ServerView:
    """Owner only. It is saved only if it answers, and replaces a server of the same name."""
    target = Target(**body.model_dump(exclude={"name"}))
    server = servers.add(caller.app, caller.user_id, body.name, target)
    with caller.transaction() as tx:
        return server_view(tx, server)


@router.post("/{server_id}/check")
def check_server(caller: Full, server_id: UUID) -> ServerView:
    """Ask the server for its tools again."""
    server = servers.check(caller.app, caller.user_id, server_id)
    with caller.transaction() as tx:
        return server_view(tx, server)


@router.post("/{server_id}/levels")
def set_tool_level(tx: ImpartialTx, server_id: UUID, body: NewLevel) -> ServerView:
    server = servers.set_level(tx, server_id, body.tool, body.level, body.fingerprint)
    return server_view(tx, server)


@router.delete("/{server_id}", status_code=204)
def remove_server(tx: FullTx, server_id: UUID) -> None:
    servers.remove(tx, server_id)
