"""Web addresses in text, and the host that each really leads to."""

import re
from collections.abc import Iterator
from urllib.parse import quote, urlsplit

# Without the backslash, which a browser reads as a slash.
_URL = re.compile(r"https?://(?:[!#-'*-;=?-Z^_a-z|~]|\([!#-'*-;=?-Z^_a-z|~]*\))+", re.I | re.A)
_HOST = re.compile(r"[a-z0-9_.-]+")


def spans_of_urls(text: str) -> Iterator[tuple[int, int]]:
    for found in _URL.finditer(text):
        if host_of(url := found[0].rstrip(".,:;!?'*")):
            yield found.start(), found.start() + len(url)


def urls_in(text: str) -> set[str]:
    return {text[start:end] for start, end in spans_of_urls(text)}


def host_of(url: str) -> str:
    """Empty unless it is plain, so that what is shown is what a browser would ask."""
    try:
        host = urlsplit(url).hostname or ""
    except ValueError:
        return ""
    return host if _HOST.fullmatch(host) else ""


def spelt_out(href: str) -> str:
    """A web link in ASCII, which is found whole in a text again. Empty for any other link."""
    try:
        parts = urlsplit(href.strip().replace("\\", "/"))
        host = parts.netloc.rpartition("@")[2]
        url = parts._replace(netloc=host if host.isascii() else host.encode("idna").decode())
    except ValueError:
        return ""
    is_web = parts.scheme in ("http", "https") and host_of(url.geturl())
    return quote(url.geturl(), "%/:?#@!$&'*+,;=|", errors="replace") if is_web else ""
