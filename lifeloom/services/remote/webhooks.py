"""Webhooks that the user set up by name, signed as Standard Webhooks."""

import base64
import hmac
import json
from typing import Any, ClassVar

import httpx2
from pydantic import BaseModel, ConfigDict, Field, field_validator

from lifeloom.core import clock
from lifeloom.core.accounts import preferences
from lifeloom.core.app import Tx
from lifeloom.core.columns import new_id
from lifeloom.core.errors import InvalidError, LifeloomError
from lifeloom.core.network import Reach
from lifeloom.services.remote.calls import holds_error, unanswered

TIMEOUT_SECONDS = 30
MAX_ANSWER_BYTES = 2000


class Webhook(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True)

    name: str = Field(min_length=1, max_length=60)
    url: str = Field(max_length=2000, pattern=r"^https?://[^\s/]+\S*$", repr=False)
    description: str = Field(default="", max_length=300)
    secret: str = Field(default="", max_length=200, repr=False)

    @field_validator("url")
    @classmethod
    def _is_an_address(cls, url: str) -> str:
        try:
            httpx2.URL(url)
        except httpx2.InvalidURL as error:
            raise ValueError(str(error)) from None
        return url

    @field_validator("secret")
    @classmethod
    def _is_a_key(cls, secret: str) -> str:
        _signing_key(secret)
        return secret

    @property
    def host(self) -> str:
        """Shown in place of the address, whose path is often a secret."""
        return httpx2.URL(self.url).netloc.decode()


class _Saved(preferences.Preferences):
    group: ClassVar[str] = "webhooks"

    webhooks: list[Webhook] = Field(default=[], max_length=100)


def list_webhooks(tx: Tx) -> list[Webhook]:
    return preferences.load(tx, _Saved).webhooks


def find_webhook(tx: Tx, name: str) -> Webhook:
    known = list_webhooks(tx)
    for webhook in known:
        if webhook.name.casefold() == name.casefold():
            return webhook
    names = ", ".join(webhook.name for webhook in known)
    raise InvalidError(
        "There is no webhook called $name. There are: $names.", name=name, names=names
    )


def save_webhook(tx: Tx, webhook: Webhook) -> None:
    preferences.change(tx, _Saved, {"webhooks": [*_others(tx, webhook.name), webhook]})


def delete_webhook(tx: Tx, name: str) -> None:
    preferences.change(tx, _Saved, {"webhooks": _others(tx, name)})


def _others(tx: Tx, name: str) -> list[Webhook]:
    preferences.lock(tx)
    return [each for each in list_webhooks(tx) if each.name.casefold() != name.casefold()]


def post(webhook: Webhook, payload: Any, message_id: str | None = None, *, reach: Reach) -> str:
    """One attempt, with no redirects. Returns the start of the answer."""
    body = json.dumps(payload, ensure_ascii=False).encode()
    headers = {"Content-Type": "application/json", "Accept-Encoding": "identity"}
    headers |= _signed(webhook.secret, message_id or f"msg_{new_id().hex}", body)
    try:
        with (
            reach.client(timeout=TIMEOUT_SECONDS) as client,
            client.stream("POST", webhook.url, content=body, headers=headers) as response,
        ):
            answer = next(response.iter_raw(MAX_ANSWER_BYTES), b"").decode(errors="replace")
    except (httpx2.ConnectError, httpx2.ConnectTimeout):
        raise LifeloomError(
            "$host could not be reached. Check the webhook's address.", host=webhook.host
        ) from None
    except httpx2.HTTPError:
        raise unanswered(webhook.host) from None
    if not response.is_success or holds_error(answer):
        raise LifeloomError(
            "$host answered $status: $answer",
            host=webhook.host,
            status=response.status_code,
            answer=answer[:300],
        )
    return answer


def _signing_key(secret: str) -> bytes:
    if secret.startswith("whsec_"):
        return base64.b64decode(secret.removeprefix("whsec_") + "==")
    return secret.encode()


def _signed(secret: str, message_id: str, body: bytes) -> dict[str, str]:
    timestamp = str(int(clock.now().timestamp()))
    headers = {"webhook-id": message_id, "webhook-timestamp": timestamp}
    if secret:
        mac = hmac.digest(
            _signing_key(secret), f"{message_id}.{timestamp}.".encode() + body, "sha256"
        )
        headers["webhook-signature"] = f"v1,{base64.b64encode(mac).decode()}"
    return headers
