"""Web search, by Tavily or else Brave."""

from typing import Any, ClassVar

import httpx2
from pydantic import Field

from lifeloom.core.accounts import preferences
from lifeloom.core.app import Tx
from lifeloom.core.errors import LifeloomError

RESULTS = 5
TIMEOUT_SECONDS = 20


class SearchKeys(preferences.Preferences):
    group: ClassVar[str] = "web search"
    environment: ClassVar[dict[str, str]] = {
        "tavily_api_key": "tavily_api_key",
        "brave_api_key": "brave_api_key",
    }

    tavily_api_key: str = Field(default="", max_length=500, pattern=r"^[!-~]*$", repr=False)
    brave_api_key: str = Field(default="", max_length=500, pattern=r"^[!-~]*$", repr=False)

    @property
    def is_set(self) -> bool:
        return bool(self.tavily_api_key or self.brave_api_key)


def as_sent(query: str) -> str:
    return " ".join(query.split()[:50])[:400]  # Brave's limits; Tavily's is 400 characters too


def search_web(tx: Tx, query: str) -> list[str]:
    """Each page's title, address and excerpt."""
    keys, settings = preferences.load(tx, SearchKeys), tx.app.settings
    if keys.tavily_api_key:
        try:
            found = _fetch(
                "Tavily",
                "POST",
                f"{settings.tavily_url}/search",
                headers={"Authorization": f"Bearer {keys.tavily_api_key}"},
                json={"query": query, "max_results": RESULTS},
            )
            return _pages(found, "content")
        except LifeloomError:
            if not keys.brave_api_key:
                raise
    found = _fetch(
        "Brave",
        "GET",
        f"{settings.brave_url}/res/v1/web/search",
        headers={"X-Subscription-Token": keys.brave_api_key, "Accept": "application/json"},
        params={"q": query, "count": RESULTS, "text_decorations": "false"},
    )
    return _pages(found.get("web", {}), "description")


def _pages(found: Any, text_field: str) -> list[str]:
    return [
        f"{each['title']}\n{each['url']}\n{(each.get(text_field) or '')[:1500]}"
        for each in found.get("results", [])[:RESULTS]
    ]


def _fetch(service: str, method: str, url: str, **options: Any) -> Any:
    try:
        response = httpx2.request(method, url, timeout=TIMEOUT_SECONDS, **options)
        return response.raise_for_status().json()
    except httpx2.HTTPStatusError as error:
        raise LifeloomError(
            "$service answered $status. Check its key and its remaining quota.",
            service=service,
            status=error.response.status_code,
        ) from None
    except (httpx2.HTTPError, ValueError):
        raise LifeloomError(
            "$service could not be reached. Try again later.", service=service
        ) from None
