"""Tools that search the web, and call the webhooks that the user has named."""

import json
from typing import Any

from pydantic import Field

from lifeloom.core.accounts import preferences
from lifeloom.core.accounts.users import localise, reach_of
from lifeloom.core.app import Tx
from lifeloom.features.web.private_words import has_private_words
from lifeloom.features.web.search import SearchKeys, as_sent, search_web
from lifeloom.services.gateway.tool import (
    ASKED_DOORS,
    CHAT_ONLY,
    EVERY_DOOR,
    Arguments,
    Origin,
    Result,
    ToolList,
)
from lifeloom.services.llm.prompts import fence
from lifeloom.services.remote import webhooks

TOOLS = ToolList("webhook")


class WebhookCall(Arguments):
    name: str = Field(description="from list_webhooks")
    payload: dict[str, Any] = Field(default={}, description="the JSON body")


class WebSearch(Arguments):
    query: str = Field(min_length=1, max_length=1000)


def _search_preview(tx: Tx, search: WebSearch) -> str:
    return localise(
        tx,
        "Search the web with words that may come from your stored data\n\n$query",
        query=as_sent(search.query),
    )


@TOOLS.read(
    "standard",
    doors=CHAT_ONLY,
    topic=r"\b(?:web|online|internet|look up|weather|news)\b|网上|上网|搜一?[下搜]|天气|新闻",
    is_available=lambda tx: preferences.load(tx, SearchKeys).is_set,
    needs_approval=lambda tx, search, origin: has_private_words(tx, as_sent(search.query), origin),
    preview=_search_preview,
)
def web_search(tx: Tx, search: WebSearch, origin: Origin) -> Result:
    """Search the public web. The query leaves this machine, so keep private details out of it."""
    query = as_sent(search.query)
    pages = search_web(tx, query)
    # An approval's outcome is shown to the user, and fenced when a model is told of it.
    text = "\n\n".join(pages if origin.is_approved else map(fence, pages)) or "Nothing found."
    is_cut = query.split() != search.query.split()
    return Result(
        f"The query was too long. Only this was sent: {query}\n{text}" if is_cut else text
    )


def _has_any(tx: Tx) -> bool:
    return bool(webhooks.list_webhooks(tx))


@TOOLS.read(doors=ASKED_DOORS, is_available=_has_any)
def list_webhooks(tx: Tx) -> Result:
    """List the user's webhooks."""
    return Result(
        "\n".join(f"{each.name}: {each.description}" for each in webhooks.list_webhooks(tx))
    )


def _preview(tx: Tx, call: WebhookCall) -> str:
    webhook = webhooks.find_webhook(tx, call.name)
    return localise(
        tx,
        "Call the webhook $name at $host\n\n$payload",
        name=webhook.name,
        host=webhook.host,
        payload=json.dumps(call.payload, ensure_ascii=False, indent=2),
    )


@TOOLS.outside(doors=EVERY_DOOR, is_available=_has_any, preview=_preview)
def call_webhook(tx: Tx, call: WebhookCall) -> Result:
    """Call one of the user's webhooks by name. The user approves it first."""
    answer = webhooks.post(webhooks.find_webhook(tx, call.name), call.payload, reach=reach_of(tx))
    return Result(localise(tx, "The webhook answered: $answer", answer=answer or "OK"))
