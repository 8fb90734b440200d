"""Turns stored text into HTML that can neither run nor load anything."""

import re
from collections import deque
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any
from urllib.parse import quote
from uuid import UUID

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from lifeloom.core.citations import NUMBERS, cited_numbers
from lifeloom.core.urls import host_of, spans_of_urls

MARKED_CHARACTERS = 300
_OUTWARD = Markup('<a class="outward" href="{}" target="_blank" rel="noopener noreferrer">')
_HOST = Markup('</a> <span class="pill host">{}</span>')


class _Markdown(MarkdownIt):
    """No raw HTML and no images. It links to our own `pages`, and to the addresses in `urls`."""

    def __init__(self, pages: bool, urls: Collection[str] = ()) -> None:
        super().__init__("commonmark", {"html": False, "breaks": True})
        self._pages, self._urls = pages, set(map(self.normalizeLink, urls))
        self.enable(["table", "strikethrough"]).disable(["image", "reference", "lheading"])
        self.disable([] if urls else ["autolink"] if pages else ["autolink", "link"])
        self.add_render_rule("text", _text_with_citations)
        self.add_render_rule("link_open", _link_start)
        self.add_render_rule("link_close", _link_end)

    def validateLink(self, url: str) -> bool:  # noqa: N802
        """Any other address is shown as plain text: one click could carry private text to it."""
        return url in self._urls or (self._pages and bool(re.fullmatch(r"/|(/\w+)+", url)))

    def normalizeLinkText(self, link: str) -> str:  # noqa: N802
        """A host is not turned into the letters that could disguise it."""
        return link


def _link_start(renderer: object, tokens: Sequence[Token], index: int, *_: object) -> str:
    url = str(tokens[index].attrs["href"])
    return str((_OUTWARD if host_of(url) else Markup('<a href="{}">')).format(url))


def _link_end(renderer: object, tokens: Sequence[Token], index: int, *_: object) -> str:
    start = next(token for token in reversed(tokens[:index]) if token.type == "link_open")
    host = host_of(str(start.attrs["href"]))
    return str(_HOST.format(host)) if host else "</a>"


def _text_with_citations(
    renderer: object,
    tokens: Sequence[Token],
    index: int,
    options: object,
    links: Mapping[int, UUID],
) -> str:
    def linked(group: re.Match[str]) -> str:
        numbers = cited_numbers(group[0])
        if not any(number in links for number in numbers):
            return group[0]
        earlier = "".join(token.content for token in tokens[:index])
        claim = _last_sentence(earlier + Markup(text[: group.start()]).unescape())
        link = Markup('<a class="cite" href="{}">{}</a>')
        return "".join(link.format(source_url(links[n], claim), n) for n in numbers if n in links)

    text = str(escape(tokens[index].content))
    return NUMBERS.sub(linked, text)


def source_url(event_id: UUID, words: str = "") -> str:
    """The event's page, with these words marked on it."""
    query = " ".join(NUMBERS.sub("", words).split())[:MARKED_CHARACTERS]
    return (
        f"/events/{event_id}?q={quote(query, errors='replace')}" if query else f"/events/{event_id}"
    )


def _last_sentence(text: str) -> str:
    return re.split(r"[。！？]|[.!?] ", NUMBERS.sub("", text[-400:]).rstrip("。！？.!? "))[-1]


_MARKDOWN, _WITH_PAGE_LINKS = _Markdown(pages=False), _Markdown(pages=True)


def markdown(text: str, citations: Collection[Any] = (), pages: bool = False) -> Markup:
    """A cited number, such as [2], becomes a link to its event. `pages` allows our own pages.

    A web address becomes a link only if a source holds that very address.
    """
    links: Any = {citation.number: citation.event_id for citation in citations}
    if urls := {url for citation in citations for url in getattr(citation, "links", ())}:
        return Markup(_Markdown(pages, urls).render(_as_autolinks(text, urls), links))
    return Markup((_WITH_PAGE_LINKS if pages else _MARKDOWN).render(text, links))


def _as_autolinks(text: str, urls: Collection[str]) -> str:
    for start, end in reversed(list(spans_of_urls(text))):
        if text[start:end] in urls and not text[:start].endswith(("](", "<", "`", "[")):
            text = f"{text[:start]}<{text[start:end]}>{text[end:]}"
    return text


def markdown_inline(text: str) -> Markup:
    return Markup(_MARKDOWN.renderInline(text))


def marked(text: str, spans: Iterable[tuple[int, int]]) -> Markup:
    pieces, position = [], 0
    for start, end in spans:
        pieces += [escape(text[position:start]), Markup("<mark>{}</mark>").format(text[start:end])]
        position = end
    return Markup().join([*pieces, escape(text[position:])])


def with_links(text: str, spans: Sequence[tuple[int, int]]) -> Markup:
    """Marked like `marked`. Each web address is a link, followed by its host."""
    pieces, position, marks = [], 0, deque(spans)

    def up_to(end: int) -> Markup:
        inside = []
        while marks and marks[0][0] < end:
            first, last = marks.popleft()
            inside.append((first - position, min(last, end) - position))
        return marked(text[position:end], inside)

    for start, end in spans_of_urls(text):
        url = text[start:end]
        pieces += [up_to(start), _OUTWARD.format(url)]
        position = start
        pieces += [up_to(end), _HOST.format(host_of(url))]
        position = end
    return Markup().join([*pieces, up_to(len(text))])
