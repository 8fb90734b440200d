"""The addresses behind a mail's links, as lines of its text."""

import re
from collections.abc import Sequence

from lifeloom.core.urls import urls_in

# Tracking addresses are long, and their noise would crowd an advert's words out of a search.
ROOM, ADVERT_ROOM = 10_000, 600  # characters
HEADING = "\nLinks:\n"
_LONG_URL = re.compile(r"(https?://[\w.-]+/)[!#-;=?-~]{60,}", re.A)


def lines_for(links: dict[str, str], body: str) -> list[str]:
    """`links` maps addresses to their words. One that the body spells out is not repeated."""
    spelt = urls_in(body) if links else set()
    lines = [f"{words}: {url}".lstrip(": ") for url, words in links.items() if url not in spelt]
    return sorted(lines, key=lambda line: " " not in line)  # those without words are pictures


def listed(lines: Sequence[str], is_advert: bool) -> str:
    kept, room = [], ADVERT_ROOM if is_advert else ROOM
    for line in lines:
        if len(line) <= room:
            kept.append(line)
            room -= len(line)
    rest = [f"({len(lines) - len(kept)} more links were not kept)"] * (len(kept) < len(lines))
    return HEADING + "\n".join([*kept, *rest]) if lines else ""


def thinned(advert: str) -> str:
    """Past its first few, long addresses in an advert's own text keep only their host."""
    room = ADVERT_ROOM

    def shortened(url: re.Match[str]) -> str:
        nonlocal room
        room -= len(url[0])
        return url[0] if room >= 0 else f"{url[1]}…"

    return _LONG_URL.sub(shortened, advert)
