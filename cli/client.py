"""Talks to a running Lifeloom."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import httpx2

from lifeloom.core.errors import LifeloomError, SetupError

TIMEOUT = httpx2.Timeout(600, connect=10)


class RefusalError(LifeloomError):
    """The server answered with a problem document."""

    def __init__(self, response: httpx2.Response) -> None:
        self.status = response.status_code
        is_problem = response.headers.get("content-type") == "application/problem+json"
        detail = response.json()["detail"] if is_problem else f"The server answered {self.status}."
        super().__init__("$detail", detail=detail)


class Client:
    """Uses LIFELOOM_URL and LIFELOOM_TOKEN, or else this machine's instance, as its owner."""

    def __init__(self) -> None:
        url, token = os.environ.get("LIFELOOM_URL"), os.environ.get("LIFELOOM_TOKEN")
        if url and not token:
            raise SetupError(
                "LIFELOOM_URL needs LIFELOOM_TOKEN. `lifeloom token create` makes one."
            )
        is_remote = bool(url)
        if not (url and token):
            url, token = _local_instance(token)
        self.url = url.rstrip("/")
        self._http = httpx2.Client(
            base_url=f"{self.url}/api/v1",
            headers={"Authorization": f"Bearer {token}"},
            timeout=TIMEOUT,
            trust_env=is_remote,  # a proxy has no business with this machine's own traffic
            verify=self.url.startswith("https:"),  # loading certificates is slow
        )

    def get(self, path: str, **parameters: Any) -> Any:
        return json.loads(self.download(path, **parameters))

    def get_all(self, path: str, **parameters: Any) -> list[Any]:
        """The items of every page."""
        pages = [self.get(path, **parameters)]
        while cursor := pages[-1]["next_cursor"]:
            pages.append(self.get(path, cursor=cursor, **parameters))
        return [item for page in pages for item in page["items"]]

    def download(self, path: str, **parameters: Any) -> bytes:
        given = {name: value for name, value in parameters.items() if value is not None}
        with self._opened("GET", path, params=given) as response:
            return response.read()

    def post(self, path: str, **body: Any) -> Any:
        return self.send("POST", path, json=body)

    def send(self, method: str, path: str, **options: Any) -> Any:
        with self._opened(method, path, **options) as response:
            return json.loads(response.read() or "null")

    def events(self, path: str, **body: Any) -> Iterator[tuple[str, Any]]:
        """POST, and yield the name and data of each server-sent event."""
        with self._opened(
            "POST", path, json=body, headers={"Accept": "text/event-stream"}
        ) as response:
            for event in httpx2.EventSource(response):
                yield event.event, event.json()

    @contextmanager
    def _opened(self, method: str, path: str, **options: Any) -> Iterator[httpx2.Response]:
        try:
            with self._http.stream(method, path, **options) as response:
                if not response.is_success:
                    response.read()
                    raise RefusalError(response)
                yield response
        except httpx2.TransportError:
            raise SetupError(
                "Lifeloom does not answer at $url. Start it with `lifeloom up`.", url=self.url
            ) from None


def _local_instance(token: str | None) -> tuple[str, str]:
    from infra.layout import Layout, not_running
    from lifeloom.core.keyring import local_token, read_keyring
    from lifeloom.core.settings import load_settings

    settings = load_settings()
    running = Layout(settings.home).addresses()
    if not token and settings.owner_token:
        token = settings.owner_token.get_secret_value()
    if not token and running is None:
        raise not_running()  # another home's instance may have the port
    url = running.url if running else settings.local_url
    return url, token or local_token(read_keyring(settings.key_file))
