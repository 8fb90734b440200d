"""Turns stored text into HTML that can neither run nor load anything."""

import re
from collections.abc import Iterable, Mapping, Sequence
from typing import Any
from urllib.parse import quote
from uuid import UUID

from markdown_it import MarkdownIt
from markdown_it.token import Token
from markupsafe import Markup, escape

from lifeloom.core.citations import NUMBERS, cited_numbers

MARKED_CHARACTERS = 300


class _Markdown(MarkdownIt):
    def validateLink(self, url: str) -> bool:  # noqa: N802
        """An outside address is shown as plain text: one click could carry private text to it."""
        return bool(re.fullmatch(r"/|(/\w+)+", url))


def _parser(*disabled: str) -> MarkdownIt:
    """No raw HTML and no images."""
    parser = _Markdown("commonmark", {"html": False, "breaks": True}).enable(
        ["table", "strikethrough"]
    )
    parser.disable(["image", "autolink", "reference", "lheading", *disabled])
    parser.add_render_rule("text", _text_with_citations)
    return parser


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


_MARKDOWN, _WITH_PAGE_LINKS = _parser("link"), _parser()


def markdown(text: str, citations: Iterable[Any] = (), pages: bool = False) -> Markup:
    """A cited number, such as [2], becomes a link to its event. `pages` allows our own pages."""
    links: Any = {citation.number: citation.event_id for citation in citations}
    return Markup((_WITH_PAGE_LINKS if pages else _MARKDOWN).render(text, links))


def markdown_inline(text: str) -> Markup:
    return Markup(_MARKDOWN.renderInline(text))


def marked(text: str, spans: Iterable[tuple[int, int]]) -> Markup:
    pieces, position = [], 0
    for start, end in spans:
        pieces += [escape(text[position:start]), Markup("<mark>{}</mark>").format(text[start:end])]
        position = end
    return Markup().join([*pieces, escape(text[position:])])
