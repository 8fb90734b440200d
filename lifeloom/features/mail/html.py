"""The text and the links that a reader of an HTML mail sees."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise
from typing import TYPE_CHECKING

from lifeloom.core.urls import spelt_out

if TYPE_CHECKING:
    from selectolax.lexbor import LexborHTMLParser

# Nested tags take quadratic time to parse, so a very long page is read in pieces.
TAGS_A_PIECE = 4000
MAX_PIECES = 50
MAX_LINKS = 500
CUT_NOTE = "[This mail is too long to read whole. Open it in your mail program for the rest.]"
_UNSEEN = (
    "head, script, style, template, [hidden], [style*='display:none' i], [style*='display: none' i]"
)
_BLOCKS = "address, article, blockquote, div, h1, h2, h3, h4, h5, h6, hr, li, p, pre, table, tr"
_HREF = re.compile("href", re.I)
_VAGUE = re.compile(r"(?:click )?here|(?:this )?link|(?:点击?)?(?:这里|此处|链接)", re.I)
_BREAK = "\ue000"  # stands for a line break while the source's own white space is collapsed
_PADDING = dict.fromkeys(map(ord, "\u00ad\u034f\u200b\u200c\ufeff"))


def text_of(html: str) -> str:
    cuts = _cuts(html)
    note = CUT_NOTE if cuts[-1] < len(html) else ""
    return "\n".join(filter(None, [*map(_text_of_piece, _trees(html, cuts)), note]))


def links_of(html: str) -> dict[str, str]:
    """The address of each web link that a reader sees, with its words."""
    trees = _trees(html, _cuts(html)) if _HREF.search(html) else ()
    found: dict[str, str] = {}
    for node in islice((node for tree in trees for node in tree.css("a[href]")), MAX_LINKS):
        picture = node.css_first("img[alt]")
        words = node.text().strip() or (picture and picture.attributes["alt"]) or ""
        if _VAGUE.fullmatch(words) and node.prev:
            words = f"{node.prev.text()[-60:]}{words}"
        if url := spelt_out(node.attributes["href"] or ""):
            found[url] = found.get(url) or " ".join(words.translate(_PADDING).split())[:100]
    return found


def _cuts(html: str) -> list[int]:
    tags = islice(re.finditer("<", html), TAGS_A_PIECE, None, TAGS_A_PIECE)
    return [0, *(tag.start() for tag in islice(tags, MAX_PIECES)), len(html)][: MAX_PIECES + 1]


def _trees(html: str, cuts: list[int]) -> Iterator["LexborHTMLParser"]:
    from selectolax.lexbor import LexborHTMLParser

    for start, end in pairwise(cuts):
        # Outside a table, the tags of its cells would be dropped, and their words joined.
        tree = LexborHTMLParser("<table>" * (start > 0) + html[start:end])
        for node in reversed(tree.css(_UNSEEN)):  # inner ones first
            node.remove()
        yield tree


def _text_of_piece(tree: "LexborHTMLParser") -> str:
    for node in tree.css("pre"):
        node.replace_with(_BREAK + node.text().replace("\n", _BREAK) + _BREAK)
    for node in tree.css(_BLOCKS):
        node.insert_before(_BREAK)
        node.insert_after(_BREAK)
    for node in tree.css("br, td, th"):
        node.insert_after(_BREAK if node.tag == "br" else " ")
    words = " ".join((tree.text() or "").translate(_PADDING).split())
    return re.sub(f" ?{_BREAK}[ {_BREAK}]*", "\n", words).strip()
