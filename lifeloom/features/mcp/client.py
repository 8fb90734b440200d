"""One visit to an outside server, through the SDK: list its tools, and perhaps call one.

Nothing stays open or running between visits. Import this module only when it is needed.
"""

import json
import os
import shlex
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import anyio
import httpx2
from mcp import Client, MCPError, StdioServerParameters, stdio_client, types
from mcp.client.streamable_http import streamable_http_client
from mcp.shared.exceptions import ConnectionClosedError

from lifeloom.core.errors import LifeloomError
from lifeloom.features.mcp.models import Definition, Target, Visit
from lifeloom.services.remote.calls import tls

MAX_TOOLS = 500
MAX_PAGES = 50
MAX_RESULT_CHARACTERS = 20_000


@dataclass(frozen=True)
class Use:
    definition: Definition  # it is called only if the server still defines it so
    arguments: dict[str, Any]


class UnreachableError(LifeloomError):
    status = 422


def visit(target: Target, seconds: float, use: Use | None = None) -> Visit:
    progress = Visit()
    try:
        anyio.run(_visit, target, seconds, use, progress)
    except Exception as error:  # noqa: BLE001 - a server can fail in any way
        is_complete = progress.answer is not None if use else progress.tools is not None
        if not is_complete:
            progress.error = _explained(error, target, seconds, progress.statuses)
    return progress


async def _visit(target: Target, seconds: float, use: Use | None, progress: Visit) -> None:
    with anyio.fail_after(seconds):
        async with _connected(target, progress.statuses) as client:
            progress.tools = await _list_tools(client)
            if use and use.definition.fingerprint in {each.fingerprint for each in progress.tools}:
                progress.is_sent = True
                progress.answer, progress.is_refused = await _call(client, use)


@asynccontextmanager
async def _connected(target: Target, statuses: list[int]) -> AsyncIterator[Client]:
    async def note(response: httpx2.Response) -> None:
        if response.request.method == "POST":
            statuses.append(response.status_code)

    async with AsyncExitStack() as stack:
        if target.url:
            http = httpx2.AsyncClient(
                headers=target.headers,
                timeout=None,
                event_hooks={"response": [note]},
                verify=tls(),  # for http:// too, which the SDK follows to https://
            )
            await stack.enter_async_context(http)
            transport = streamable_http_client(target.url, http_client=http)
        else:
            program, *arguments = shlex.split(target.command)
            # Of our environment the SDK passes only HOME, LOGNAME, PATH, SHELL, TERM and USER.
            child = StdioServerParameters(
                command=program, args=arguments, env=target.env, cwd=Path.home()
            )
            # What it prints may quote the user, so it stays out of our log.
            nowhere = Path(os.devnull).open("w")  # noqa: SIM115 - the stack closes it
            transport = stdio_client(child, stack.enter_context(nowhere))
        async with Client(transport, cache=None, validate_tool_results=False) as client:
            yield client


async def _list_tools(client: Client) -> list[Definition]:
    found: dict[str, Definition] = {}
    cursor = None
    for _ in range(MAX_PAGES):
        page = await client.list_tools(cursor=cursor)
        for tool in page.tools:
            hints = tool.annotations.model_dump(exclude_none=True) if tool.annotations else {}
            found[tool.name] = Definition(
                name=tool.name,
                description=tool.description or "",
                parameters=tool.input_schema,
                hints=hints,
            )
        if len(found) > MAX_TOOLS:
            break
        if not (cursor := page.next_cursor):
            return list(found.values())
    raise UnreachableError(
        "The server lists more than $n tools. Set it to offer fewer.", n=MAX_TOOLS
    )


async def _call(client: Client, use: Use) -> tuple[str, bool]:
    try:
        result = await client.call_tool(use.definition.name, use.arguments)
    except MCPError as error:
        if error.code not in (types.INVALID_PARAMS, types.METHOD_NOT_FOUND):
            raise
        return error.message[:MAX_RESULT_CHARACTERS], True
    text = "\n".join(map(_text_of, result.content))
    if not text and result.structured_content is not None:
        text = json.dumps(result.structured_content, ensure_ascii=False)
    if len(text) > MAX_RESULT_CHARACTERS:
        text = f"{text[:MAX_RESULT_CHARACTERS]}\n[The rest was cut off.]"
    return text, bool(result.is_error)


def _text_of(block: types.ContentBlock) -> str:
    match block:
        case types.TextContent(text=text):
            return text
        case types.EmbeddedResource(resource=types.TextResourceContents(text=text)):
            return text
        case types.ResourceLink():
            return f"{block.name}: {block.uri}"
    return f"[{block.type}, left out]"


def _explained(
    error: BaseException, target: Target, seconds: float, statuses: list[int]
) -> LifeloomError:
    """In our words: the server's own are outside text, and the SDK's can quote a secret."""
    while isinstance(error, BaseExceptionGroup):
        error = error.exceptions[0]
    place, status = target.place, statuses[-1] if statuses else None
    if isinstance(error, LifeloomError):
        return error
    if isinstance(error, TimeoutError):
        return UnreachableError(
            "$place did not answer within $n seconds. Check the server, then try again.",
            place=place,
            n=f"{seconds:g}",
        )
    if status in (401, 403):
        return UnreachableError(
            "$place refused the credentials. Add the server again with a valid header, such as "
            "Authorization: Bearer TOKEN.",
            place=place,
        )
    if target.command and isinstance(error, OSError):
        return UnreachableError(
            "$place could not be started. Check that it is installed, or give its full path.",
            place=place,
        )
    if target.command:
        return UnreachableError(
            "$place stopped, or does not speak MCP. Run the command in a terminal to see why.",
            place=place,
        )
    if status is None or isinstance(error, httpx2.TransportError | ConnectionClosedError):
        return UnreachableError(
            "$place could not be reached. Check the address, and that the server is running.",
            place=place,
        )
    return UnreachableError(
        "$place did not answer as an MCP server (HTTP $status). Check that the address is its "
        "streamable HTTP endpoint, which often ends in /mcp.",
        place=place,
        status=status,
    )
