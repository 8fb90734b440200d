"""Reads one Markdown note: its front matter, its links, and whose words it holds."""

import posixpath
import re
from dataclasses import dataclass
from datetime import datetime
from pathlib import PurePosixPath
from typing import Any
from urllib.parse import unquote

from lifeloom.core.decoding import decode

SUFFIXES = (".md", ".markdown")
WRITTEN_BY_AGENT = "<!-- lifeloom -->"
MAX_FRONT_MATTER = 20_000
MAX_LINKS = 5000
_FRONT_MATTER = re.compile(r"---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*$", re.S | re.M)
_CODE = re.compile(r"^```.*?(?:^```|\Z)|`[^`\n]{1,500}`", re.S | re.M)
_LINK = re.compile(r"\[\[([^\[\]|#\n]+)|\]\(<?([^()<>#:\n]{1,500}\.(?:md|markdown))[>)#]", re.I)
_DAY = re.compile(r"(?<!\d)((?:19|20)\d\d)(?:[-/.年_](\d\d?)[-/.月_](\d\d?)|(\d\d)(\d\d))(?!\d)")
_PICTURE_DATA = re.compile(r"data:[\w/+.-]{1,50};base64,[A-Za-z0-9+/=]+")
# What web clippers and read-later services leave in the notes that they save.
_CLIP_FIELDS = {
    "source",
    "url",
    "link",
    "author",
    "authors",
    "site",
    "clipped",
    "source_url",
    "来源",
    "作者",
}
_CLIP_PLACES = re.compile(
    r"\bclip(ping|ped)?s?\b|readwise|omnivore|instapaper|cubox|weread|剪藏|微信读书", re.I
)


@dataclass(frozen=True)
class Note:
    title: str
    text: str
    written_at: datetime | None  # naive means the user's zone
    names: set[str]  # what a link may call it
    links: set[str]
    own_words: bool


def read_note(path: str, data: bytes) -> Note:
    """`path` is from the top of the vault."""
    place = PurePosixPath(path)
    text = decode(data).removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")
    fields, body = _split(_PICTURE_DATA.sub("", text))
    title = " ".join(fields.get("title", []))[:500] or place.stem
    properties = [
        f"{name}: {', '.join(values)}" for name, values in fields.items() if name != "title"
    ]
    # The path comes last: it is found by search, and stays out of excerpts.
    text = "\n\n".join(filter(None, [body.strip(), "\n".join([*properties, path])]))
    tails = ["/".join(place.parts[start:]) for start in range(len(place.parts))]
    dates = [*fields.get("date", []), *fields.get("created", [])]
    labels = " ".join([str(place.parent), *fields.get("tags", []), *fields.get("category", [])])
    is_clipped = fields.keys() & _CLIP_FIELDS or _CLIP_PLACES.search(labels) or _cites_page(body)
    return Note(
        title,
        text,
        next(filter(None, [*map(_moment, dates), _day_in(place.stem)]), None),
        {name_of(name) for name in [*tails, *fields.get("aliases", []), *fields.get("alias", [])]},
        _links(place, text),
        not is_clipped and WRITTEN_BY_AGENT not in body,
    )


def name_of(link: str) -> str:
    """Links ignore case and the suffix."""
    name = link.strip().rstrip("\\").casefold()  # in a table, the bar after it is escaped
    return name.removesuffix(".md").removesuffix(".markdown").lstrip("/")


def _split(text: str) -> tuple[dict[str, list[str]], str]:
    """Front matter that is not valid stays part of the text."""
    if not (found := _FRONT_MATTER.match(text, 0, MAX_FRONT_MATTER)):
        return {}, text
    import yaml

    try:
        given = yaml.load(found[1], yaml.CBaseLoader) or {}  # text only: no tags, dates or merges
    except (yaml.YAMLError, RecursionError, UnicodeError):
        return {}, text
    if not isinstance(given, dict):
        return {}, text
    room = 50 * MAX_FRONT_MATTER // max(len(given), 1)
    fields = {str(name).casefold(): _texts(value, room) for name, value in given.items()}
    return {name: values for name, values in fields.items() if values}, text[found.end() :]


def _texts(value: Any, room: int) -> list[str]:
    """The text in a value, bounded, since aliases can make a small one vast."""
    found, waiting = [], [value]
    while waiting and room > 0:
        item = waiting.pop()
        if isinstance(item, list) and len(item) == 1 and isinstance(item[0], list):
            item = [f"[[{name}]]" for name in item[0] if isinstance(name, str)]  # an unquoted link
        if isinstance(item, str):
            found += [item[:room]] if item else []
        elif isinstance(item, list | dict):
            waiting += reversed(item.values() if isinstance(item, dict) else item)
        room -= len(item) + 10
    return found


def _cites_page(body: str) -> bool:
    return bool(
        re.search(r"(source|url|clipped from|来源|原文)\W{0,12}.{0,200}https?://", body[:600], re.I)
    )


def _links(place: PurePosixPath, text: str) -> set[str]:
    links = set()
    for wiki, plain in _LINK.findall(_CODE.sub("", text))[:MAX_LINKS]:
        target = wiki or unquote(plain)
        if target.startswith("."):
            target = posixpath.normpath(place.parent / target)
        links.add(name_of(target))
    return links


def _moment(text: str) -> datetime | None:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return _day_in(text)
    return moment if 1900 <= moment.year < 2100 else None


def _day_in(text: str) -> datetime | None:
    if not (found := _DAY.search(text)):
        return None
    try:
        return datetime.fromisoformat("-".join(f"{n:0>2}" for n in found.groups() if n))
    except ValueError:
        return None
