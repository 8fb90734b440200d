"""Calls to the HTTP API of a WeCom self-built app, with its access token kept fresh."""

import time
from dataclasses import dataclass, field
from typing import Any

import httpx2

from lifeloom.core.errors import LifeloomError, UncertainError
from lifeloom.services.remote.calls import WaitError, tls, unanswered

TIMEOUT_SECONDS = 20
_STALE_TOKEN = (40001, 40014, 42001)
_UNTRUSTED_IP = 60020
REFUSED_CREDENTIALS = (40001, 40013, 40091)  # the secret, the company id, a revoked secret

_tokens: dict["WeComApp", tuple[str, float]] = {}  # WeCom limits how often one is asked for


class WeComError(LifeloomError):
    @property
    def code(self) -> int:
        return int(self.values["code"])


@dataclass(frozen=True)
class WeComApp:
    base_url: str  # `Settings.wecom_url`
    corp_id: str
    secret: str = field(repr=False)

    def call(self, path: str, body: dict[str, Any] | None = None, **query: str) -> Any:
        """The JSON answer to a POST of `body`, or to a GET without one."""
        return self.fetch(path, body, **query).json()

    def fetch(self, path: str, body: dict[str, Any] | None = None, **query: str) -> httpx2.Response:
        try:
            return request(self.base_url, path, body, query | {"access_token": self.token()})
        except WeComError as error:
            if error.code not in _STALE_TOKEN or not _tokens.pop(self, None):
                raise
        return request(self.base_url, path, body, query | {"access_token": self.token()})

    def token(self) -> str:
        token, expires = _tokens.get(self, ("", 0))
        if expires <= time.monotonic():
            query = {"corpid": self.corp_id, "corpsecret": self.secret}
            try:
                answer = request(self.base_url, "gettoken", None, query).json()
            except UncertainError:
                raise _unreachable() from None
            token = answer["access_token"]
            _tokens[self] = token, time.monotonic() + answer["expires_in"] - 300
        return token


def request(base_url: str, path: str, body: object, query: dict[str, str]) -> httpx2.Response:
    method, url = "GET" if body is None else "POST", f"{base_url}/cgi-bin/{path}"
    try:
        with httpx2.Client(timeout=TIMEOUT_SECONDS, verify=tls()) as client:
            response = client.request(method, url, params=query, json=body).raise_for_status()
    except (httpx2.ConnectError, httpx2.ConnectTimeout):
        raise _unreachable() from None
    except httpx2.HTTPError:
        raise unanswered("WeCom") from None
    if response.content.startswith(b"{") and (answer := response.json()).get("errcode"):
        raise refusal(answer)
    return response


def refusal(answer: dict[str, Any]) -> WeComError:
    if (code := answer["errcode"]) == _UNTRUSTED_IP:
        return WeComError(
            "WeCom refused this server's address (error $code). Add it to the app's trusted "
            "IPs in WeCom's admin console.",
            code=code,
        )
    return WeComError(
        "WeCom answered with error $code: $reason", code=code, reason=answer.get("errmsg")
    )


def _unreachable() -> LifeloomError:
    return WaitError("WeCom could not be reached. Check the server's connection.")
