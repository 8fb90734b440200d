"""The web search tool."""

from typing import Any

from lifeloom.core.accounts import preferences
from lifeloom.core.app import Tx
from lifeloom.features.web.search import SearchKeys, search_web
from lifeloom.services.gateway.tool import Level, OneQuery, Origin, Result, Tool
from lifeloom.services.llm.prompts import fence


def _web_search(tx: Tx, arguments: OneQuery, origin: Origin) -> Result:
    pages = (
        fence(f"{page.title}\n{page.url}\n{page.text}") for page in search_web(tx, arguments.query)
    )
    return Result("\n".join(pages) or "Nothing found.")


TOOLS: list[Tool[Any]] = [
    Tool(
        "web_search",
        "Search the public web. The query leaves this machine, so keep private details out of it.",
        OneQuery,
        _web_search,
        Level.READ,
        "standard",
        is_available=lambda tx: preferences.load(tx, SearchKeys).is_set,
    )
]
