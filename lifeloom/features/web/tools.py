"""Tools that search the web, and call the webhooks that the user has named."""

import json
from typing import Annotated, Any

from pydantic import Field

from lifeloom.core.accounts import preferences
from lifeloom.core.accounts.users import localise, reach_of
from lifeloom.core.app import Tx
from lifeloom.features.web.search import SearchKeys, search_web
from lifeloom.services.gateway.tool import (
    ASKED_DOORS,
    CHAT_ONLY,
    EVERY_DOOR,
    Arguments,
    Result,
    ToolList,
)
from lifeloom.services.llm.prompts import fence
from lifeloom.services.remote import webhooks

TOOLS = ToolList()


class WebhookCall(Arguments):
    name: str = Field(description="from list_webhooks")
    payload: dict[str, Any] = Field(default={}, description="the JSON body")


@TOOLS.read(
    "standard", doors=CHAT_ONLY, is_available=lambda tx: preferences.load(tx, SearchKeys).is_set
)
def web_search(tx: Tx, query: Annotated[str, Field(min_length=1, max_length=1000)]) -> Result:
    """Search the public web. The query leaves this machine, so keep private details out of it."""
    return Result("\n".join(map(fence, search_web(tx, query))) or "Nothing found.")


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
