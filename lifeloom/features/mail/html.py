"""The text that a reader of an HTML mail sees."""

import re
from itertools import islice, pairwise

# Nested tags take quadratic time to parse, so a very long page is read in pieces.
TAGS_A_PIECE = 4000
MAX_PIECES = 50
CUT_NOTE = "[This mail is too long to read whole. Open it in your mail program for the rest.]"
_UNSEEN = (
    "head, script, style, template, [hidden], [style*='display:none' i], [style*='display: none' i]"
)
_BLOCKS = "address, article, blockquote, div, h1, h2, h3, h4, h5, h6, hr, li, p, pre, table, tr"
_BREAK = "\ue000"  # stands for a line break while the source's own white space is collapsed
_PADDING = dict.fromkeys(map(ord, "\u00ad\u034f\u200b\u200c\ufeff"))


def text_of(html: str) -> str:
    tags = islice(re.finditer("<", html), TAGS_A_PIECE, None, TAGS_A_PIECE)
    cuts = [0, *(tag.start() for tag in islice(tags, MAX_PIECES)), len(html)][: MAX_PIECES + 1]
    # Outside a table, the tags of its cells would be dropped, and their words joined.
    pieces = ("<table>" * (start > 0) + html[start:end] for start, end in pairwise(cuts))
    note = CUT_NOTE if cuts[-1] < len(html) else ""
    return "\n".join(filter(None, [*map(_text_of_piece, pieces), note]))


def _text_of_piece(html: str) -> str:
    from selectolax.lexbor import LexborHTMLParser

    tree = LexborHTMLParser(html)
    for node in reversed(tree.css(_UNSEEN)):  # inner ones first
        node.remove()
    for node in tree.css("pre"):
        node.replace_with(_BREAK + node.text().replace("\n", _BREAK) + _BREAK)
    for node in tree.css(_BLOCKS):
        node.insert_before(_BREAK)
        node.insert_after(_BREAK)
    for node in tree.css("br, td, th"):
        node.insert_after(_BREAK if node.tag == "br" else " ")
    words = " ".join((tree.text() or "").translate(_PADDING).split())
    return re.sub(f" ?{_BREAK}[ {_BREAK}]*", "\n", words).strip()
