"""Speaks MCP through the SDK. No request leaves state, so any API process can take the next."""

from importlib.metadata import version
from typing import Any, cast

from fastapi import Request, Response
from mcp import types
from mcp.server.context import ServerRequestContext
from mcp.server.lowlevel.server import Server
from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.concurrency import run_in_threadpool
from starlette.types import Receive, Scope, Send

from api.access import app_of
from lifeloom.features.mcp import serving
from lifeloom.services.gateway.gateway import Gateway
from lifeloom.services.gateway.tool import Level, Tool

type Context = ServerRequestContext[Any]


def _gateway(context: Context) -> Gateway:
    request = cast(Request, context.request)
    return serving.gateway_for(app_of(request), request.state.principal)


def _described(tool: Tool[Any]) -> types.Tool:
    hints = types.ToolAnnotations(
        read_only_hint=tool.level is Level.READ,
        destructive_hint=tool.level is Level.OUTSIDE,  # a write can be undone
        open_world_hint=tool.level is Level.OUTSIDE,
    )
    return types.Tool(
        name=tool.name,
        description=tool.description,
        input_schema=tool.schema["function"]["parameters"],
        annotations=hints,
    )


async def _list_tools(context: Context, _: object) -> types.ListToolsResult:
    def offered(gateway: Gateway) -> list[types.Tool]:
        with gateway.app.transaction(gateway.user_id) as tx:
            return [_described(tool) for tool in gateway.offered(tx)]

    return types.ListToolsResult(tools=await run_in_threadpool(offered, _gateway(context)))


async def _call_tool(context: Context, call: types.CallToolRequestParams) -> types.CallToolResult:
    answer = await run_in_threadpool(
        serving.answer, _gateway(context), call.name, call.arguments or {}
    )
    result = types.CallToolResult(
        content=[types.TextContent(text=answer.text)], is_error=answer.is_error
    )
    if answer.approval_id:
        result.structured_content = {
            "status": "pending",
            "approval_id": str(answer.approval_id),
            "message": answer.text,
        }
    return result


_SERVER: Server[Any] = Server(
    "lifeloom",
    title="Lifeloom",
    version=version("lifeloom"),
    instructions=serving.INSTRUCTIONS,
    get_tool_input_schema=lambda name: None,  # no argument of ours travels in a header
    on_list_tools=_list_tools,
    on_call_tool=_call_tool,
)


class Exchange(Response):
    """Lets the SDK read one request and answer it."""

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        manager = StreamableHTTPSessionManager(_SERVER, json_response=True, stateless=True)
        async with manager.run():
            await manager.handle_request(scope, receive, send)
