"""Tools for the webhooks that the user has named."""

import json
from typing import Any

from pydantic import Field

from lifeloom.core.accounts.users import language_for, reach_of
from lifeloom.core.app import Tx
from lifeloom.core.language import translate
from lifeloom.services.gateway.tool import (
    ASKED_DOORS,
    EVERY_DOOR,
    Arguments,
    Level,
    Origin,
    Result,
    Tool,
)
from lifeloom.services.remote.webhooks import find_webhook, list_webhooks, post


class WebhookCall(Arguments):
    name: str = Field(description="from list_webhooks")
    payload: dict[str, Any] = Field(default={}, description="the JSON body")


def _list(tx: Tx, arguments: Arguments, origin: Origin) -> Result:
    return Result("\n".join(f"{each.name}: {each.description}" for each in list_webhooks(tx)))


def _preview(tx: Tx, call: WebhookCall) -> str:
    webhook = find_webhook(tx, call.name)
    return translate(
        language_for(tx),
        "Call the webhook $name at $host\n\n$payload",
        name=webhook.name,
        host=webhook.host,
        payload=json.dumps(call.payload, ensure_ascii=False, indent=2),
    )


def _call(tx: Tx, call: WebhookCall, origin: Origin) -> Result:
    answer = post(find_webhook(tx, call.name), call.payload, reach=reach_of(tx))
    return Result(
        translate(language_for(tx), "The webhook answered: $answer", answer=answer or "OK")
    )


def _has_any(tx: Tx) -> bool:
    return bool(list_webhooks(tx))


TOOLS: list[Tool[Any]] = [
    Tool(
        "list_webhooks",
        "List the user's webhooks.",
        Arguments,
        _list,
        Level.READ,
        doors=ASKED_DOORS,
        is_available=_has_any,
    ),
    Tool(
        "call_webhook",
        "Call one of the user's webhooks by name. The user approves it first.",
        WebhookCall,
        _call,
        doors=EVERY_DOOR,
        is_available=_has_any,
        preview=_preview,
    ),
]
