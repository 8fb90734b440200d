"""How a chat model is offered its tools.

Only three schemas are sent, the same in every turn, so that a request is small and providers can
cache it. The other tools are reached through `use_tool`, and described when a message needs them.
"""

import json
from collections.abc import Iterable, Sequence
from contextlib import suppress
from typing import Any

from lifeloom.services.gateway.tool import Level, Tool
from lifeloom.services.gateway.toolbox import Tools
from lifeloom.services.llm.schemas import outline

USE_TOOL = "use_tool"
SENT = ("search_knowledge", "create_todo")
ALWAYS_DESCRIBED = ("read_event", "list_items")
DESCRIBED_BYTES = 3000

type Offered = Sequence[Tool[Any]]


def schemas(offered: Offered) -> list[dict[str, Any]]:
    if not offered:
        return []
    lines = [signature(tool) for tool in offered if tool.name in ALWAYS_DESCRIBED]
    names = [tool.name for tool in offered if tool.name not in (*SENT, *ALWAYS_DESCRIBED)]
    description = "\n".join(["Call a tool below, or omit arguments to get its signature.", *lines])
    properties = {"name": {"type": "string"}, "arguments": {"type": "object"}}
    function = {
        "name": USE_TOOL,
        "description": f"{description}\n{' '.join(names)}",
        "parameters": {"type": "object", "properties": properties, "required": ["name"]},
    }
    sent = [tool.schema for tool in offered if tool.name in SENT]
    return [*sent, {"type": "function", "function": function}]


def unwrapped(name: str, arguments: Any) -> tuple[str, Any]:
    """The tool and the arguments that a call means. Without arguments, it asks for a signature."""
    if name != USE_TOOL or not isinstance(arguments, dict):
        return name, arguments
    beside = {key: value for key, value in arguments.items() if key not in ("name", "arguments")}
    inner = arguments.get("arguments")
    if isinstance(inner, str):
        with suppress(ValueError, RecursionError):
            inner = json.loads(inner, strict=False)
    if beside and isinstance(inner, dict | None):
        inner = beside | (inner or {})
    return str(arguments.get("name", "")), inner


def rewrapped(name: str, tool: str, arguments: Any) -> Any:
    """The arguments of a call under `name` that means `tool` with these."""
    return {"name": tool, "arguments": arguments} if name == USE_TOOL else arguments


def stays_here(tools: Tools, name: str, arguments: Any) -> bool:
    """Whether a call's arguments never leave Lifeloom."""
    tool = tools.get(unwrapped(name, arguments)[0])
    return bool(tool and not (tool.level is Level.OUTSIDE or tool.needs_approval or tool.is_remote))


def described(offered: Offered, message: str, *, may_act: bool) -> str:
    """The signatures of the tools whose topic the message touches, as far as there is room."""
    wanted = [
        tool
        for tool in offered
        if tool.name not in SENT and (may_act or tool.level is Level.READ) and tool.suits(message)
    ]
    wanted.sort(key=lambda tool: tool.level is Level.READ)
    return "\n".join(_within(map(signature, wanted), DESCRIBED_BYTES))


def signature(tool: Tool[Any]) -> str:
    """In less than half the bytes of its schema. An outside server's schema is given as it is."""
    schema = tool.schema["function"]["parameters"]
    takes = json.dumps(schema, ensure_ascii=False) if tool.parameters else outline(schema)
    return f"{tool.name}({takes}) {tool.description}"


def _within(lines: Iterable[str], room: int) -> Iterable[str]:
    for line in lines:
        if (size := len(line.encode())) <= room:
            room -= size
            yield line
