"""Turns stored text into HTML that can neither run nor load anything."""

from collections.abc import Iterable

from markdown_it import MarkdownIt
from markupsafe import Markup, escape

# No raw HTML and no images. A link could carry private text to an outside address on one click,
# so its address is shown as plain text instead.
_MARKDOWN = (
    MarkdownIt("commonmark", {"html": False, "breaks": True})
    .enable(["table", "strikethrough"])
    .disable(["image", "link", "autolink", "reference"])
)


def markdown(text: str) -> Markup:
    return Markup(_MARKDOWN.render(text))


def marked(text: str, spans: Iterable[tuple[int, int]]) -> Markup:
    pieces, position = [], 0
    for start, end in spans:
        pieces += [escape(text[position:start]), Markup("<mark>{}</mark>").format(text[start:end])]
        position = end
    return Markup().join([*pieces, escape(text[position:])])
