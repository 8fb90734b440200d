"""The tools that features offer, and the user's choices about them. Only the gateway calls one."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any

from lifeloom.core.app import App
from lifeloom.core.offers import offered
from lifeloom.services.gateway.tool import Tool

type Tools = Mapping[str, Tool[Any]]


@dataclass(frozen=True)
class ToolSource:
    """Tools that differ from user to user."""

    tools_of: Callable[[App, int], Sequence[Tool[Any]]]


@cache
def own_tools() -> Tools:
    return {tool.name: tool for tool in offered(Tool)}


def tools_of(app: App, user_id: int) -> Tools:
    """No tool of a source can take the name of one of ours."""
    added = [tool for source in offered(ToolSource) for tool in source.tools_of(app, user_id)]
    return {tool.name: tool for tool in added} | dict(own_tools()) if added else own_tools()
