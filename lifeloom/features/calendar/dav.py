"""The few CalDAV requests that reading and adding appointments need (RFC 4791 and 6764).

The `caldav` package cannot send through `Reach`'s client, and its dependency `urllib3-future`
overwrites `urllib3` for every library in the environment.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from urllib.parse import unquote
from xml.etree import ElementTree
from xml.sax.saxutils import escape

import httpx2

from lifeloom.core.errors import InvalidError
from lifeloom.features.calendar import http
from lifeloom.services.remote.calls import unanswered
from lifeloom.services.sources.connector import SignInError

_NAMES = {"d": "DAV:", "c": "urn:ietf:params:xml:ns:caldav", "s": "http://calendarserver.org/ns/"}
_DECLARED = " ".join(f'xmlns:{prefix}="{name}"' for prefix, name in _NAMES.items())
_WAY = ("d:resourcetype", "d:current-user-principal", "c:calendar-home-set")
_ABOUT = (
    "d:resourcetype",
    "d:displayname",
    "d:sync-token",
    "s:getctag",
    "d:current-user-privilege-set",
    "c:supported-calendar-component-set",
)


@dataclass(frozen=True)
class Calendar:
    url: str
    name: str
    tag: str  # changes with its content; empty if the server has none
    is_writable: bool


@dataclass(frozen=True)
class Resource:
    url: httpx2.URL
    properties: ElementTree.Element

    def all(self, path: str) -> list[ElementTree.Element]:
        return self.properties.findall(path, _NAMES)

    def text(self, path: str) -> str:
        return (self.properties.findtext(path, "", _NAMES)).strip()


def key_of(url: httpx2.URL | str) -> str:
    """Servers differ in what they quote, and iCloud moves accounts between hosts."""
    return unquote(httpx2.URL(url).raw_path.decode())


class Dav:
    def __init__(self, client: httpx2.Client, url: str, username: str, password: str) -> None:
        self._client, self._url, self._account = client, http.address(url), (username, password)
        self._auth: httpx2.Auth = httpx2.BasicAuth(username, password)

    def calendars(self) -> list[Calendar]:
        """From the address of a server, an account or one calendar."""
        for start in self._url, self._url.join("/.well-known/caldav"):
            if found := list(self._calendars_from(start)):
                return found
        raise InvalidError(
            "No calendar was found at $host. Give the CalDAV address that your provider names.",
            host=self._url.host,
        )

    def versions(self, calendar: Calendar) -> dict[str, tuple[httpx2.URL, str]]:
        """The address and ETag of each resource, by its key."""
        found = self._find(httpx2.URL(calendar.url), 1, ("d:getetag", "d:resourcetype"))
        return {
            key_of(each.url): (each.url, each.text("d:getetag"))
            for each in found
            if not each.all("d:resourcetype/d:collection")
            and key_of(each.url).rstrip("/") != key_of(calendar.url).rstrip("/")
        }

    def fetch(self, calendar: Calendar, urls: Sequence[httpx2.URL]) -> dict[str, str]:
        hrefs = "".join(f"<d:href>{escape(url.raw_path.decode())}</d:href>" for url in urls)
        body = (
            f"<c:calendar-multiget {_DECLARED}><d:prop><d:getetag/><c:calendar-data/></d:prop>"
            f"{hrefs}</c:calendar-multiget>"
        )
        found = _resources(self._send("REPORT", httpx2.URL(calendar.url), body.encode(), Depth="1"))
        texts = {key_of(each.url): each.text("c:calendar-data") for each in found}
        return {key: text for key, text in texts.items() if text}

    def put(self, url: str, ics: str) -> None:
        """Never replaces anything."""
        headers = {"If-None-Match": "*", "Content-Type": "text/calendar; charset=utf-8"}
        answer = self._send("PUT", httpx2.URL(url), ics.encode(), **headers)
        if answer.status in (502, 504):
            raise unanswered(answer.url.host)
        if answer.status not in (200, 201, 204):
            raise answer.refusal()

    def _calendars_from(self, url: httpx2.URL) -> Iterator[Calendar]:
        homes = []
        for _ in range(2):  # the address itself, then the account that it names
            if not (found := self._find(url, 0, _WAY, may_fail=True)):
                return
            here, homes = found[0], [found[0].url]
            if here.all("d:resourcetype/c:calendar"):
                break
            if named := here.all("c:calendar-home-set/d:href"):
                homes = [http.resolve(here.url, (href.text or "").strip()) for href in named]
                break
            if not (account := here.text("d:current-user-principal/d:href")):
                break
            url = http.resolve(here.url, account)
        depth = 0 if here.all("d:resourcetype/c:calendar") else 1
        for each in (each for home in homes for each in self._find(home, depth, _ABOUT)):
            kinds = {kind.get("name") for kind in each.all("c:supported-calendar-component-set/*")}
            rights = {r.tag for r in each.all("d:current-user-privilege-set/d:privilege/*")}
            if each.all("d:resourcetype/c:calendar") and (not kinds or "VEVENT" in kinds):
                yield Calendar(
                    str(each.url).rstrip("/") + "/",
                    each.text("d:displayname") or each.url.path.rstrip("/").rpartition("/")[2],
                    each.text("s:getctag") or each.text("d:sync-token"),
                    not rights or bool(rights & {"{DAV:}all", "{DAV:}write", "{DAV:}bind"}),
                )

    def _find(
        self, url: httpx2.URL, depth: int, names: Sequence[str], *, may_fail: bool = False
    ) -> list[Resource]:
        wanted = "".join(f"<{name}/>" for name in names)
        body = f"<d:propfind {_DECLARED}><d:prop>{wanted}</d:prop></d:propfind>"
        answer = self._send("PROPFIND", url, body.encode(), Depth=str(depth))
        is_other_page = answer.status not in (207, 429) and answer.status <= 501
        return [] if may_fail and is_other_page else _resources(answer)

    def _send(self, method: str, url: httpx2.URL, body: bytes, **headers: str) -> http.Answer:
        """Follows redirects itself, to keep the method, the body and the password."""
        headers = {"Content-Type": "application/xml; charset=utf-8"} | headers
        for _ in range(http.MAX_REDIRECTS):
            self._require_same_site(url)
            answer = http.send(
                self._client, method, url, content=body, headers=headers, auth=self._auth
            )
            if answer.status == 401:
                wants_digest = "digest" in answer.headers.get("www-authenticate", "").lower()
                if not wants_digest or isinstance(self._auth, httpx2.DigestAuth):
                    raise SignInError(
                        "$host refused the user name or password. Many providers need an app "
                        "password here.",
                        host=url.host,
                    )
                self._auth = httpx2.DigestAuth(*self._account)
            elif answer.location:
                url = answer.location
            else:
                return answer
        raise http.too_many_redirects(url)

    def _require_same_site(self, url: httpx2.URL) -> None:
        """The password goes only where the user sent it, or over TLS to a sibling host."""
        given, parent = self._url, self._url.host.partition(".")[2]
        # The parent of a.example.com, but not of an IP address or of example.co.uk.
        has_siblings = "." in parent and len(parent.partition(".")[0]) > 3
        site = parent if has_siblings else given.host
        is_near = url.scheme == "https" and f".{url.host}".endswith(f".{site}")
        if not is_near and (url.scheme, url.netloc) != (given.scheme, given.netloc):
            raise InvalidError(
                "The server points to $address, which your password was not meant for. If you "
                "trust it, give that address instead.",
                address=f"{url.scheme}://{url.netloc.decode()}",
            )


def _resources(answer: http.Answer) -> list[Resource]:
    if answer.status != 207:
        raise answer.refusal()
    try:
        root = ElementTree.fromstring(answer.body)  # expat bounds entities, and loads none
    except (ElementTree.ParseError, ValueError):
        raise InvalidError("The calendar arrived incomplete. Try again later.") from None
    found = []
    for response in root.findall("d:response", _NAMES):
        properties = ElementTree.Element("properties")
        for group in response.findall("d:propstat", _NAMES):
            if " 200" in group.findtext("d:status", "", _NAMES):
                properties.extend(group.findall("d:prop/*", _NAMES))
        if " 404" not in response.findtext("d:status", "", _NAMES):
            href = response.findtext("d:href", "", _NAMES).strip()
            found.append(Resource(http.resolve(answer.url, href), properties))
    return found
