"""Text for a chat app: characters with their styles, so that it can be cut anywhere."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

BOLD, ITALIC, STRUCK, CODE, BLOCK, LINK = (1 << bit for bit in range(6))
_STYLE_OF_TAG = {"strong": BOLD, "em": ITALIC, "s": STRUCK, "th": BOLD} | {
    f"h{level}": BOLD for level in range(1, 7)
}


@dataclass(frozen=True)
class Styled:
    text: str
    styles: bytes  # one for each character

    def __getitem__(self, span: slice) -> "Styled":
        return Styled(self.text[span], self.styles[span])

    def runs(self) -> Iterator[tuple[str, int]]:
        for run in re.finditer(rb"(.)\1*", self.styles, re.S):
            yield self.text[run.start() : run.end()], run[1][0]

    def linking_to(self, origin: str) -> "Styled":
        """Only Lifeloom's own pages become links: any other could carry private text away."""
        styles = bytearray(self.styles)
        for page in re.finditer(rf"(?<!\S){re.escape(origin)}/[a-z0-9/-]*(?!\S)", self.text):
            if not any(self.styles[page.start() : page.end()]):
                styles[page.start() : page.end()] = bytes([LINK]) * len(page[0])
        return Styled(self.text, bytes(styles))


def literal(text: str, style: int = 0) -> Styled:
    return Styled(text, bytes([style]) * len(text))


def joined(pieces: Sequence[Styled], separator: str = "") -> Styled:
    kept = [piece for piece in pieces if piece.text]
    return Styled(
        separator.join(piece.text for piece in kept),
        bytes(len(separator)).join(piece.styles for piece in kept),
    )


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Deeper nesting than `maxNesting` would be dropped.
    parser = MarkdownIt("commonmark", {"html": False, "maxNesting": 100})
    parser.enable(["table", "strikethrough"])
    return parser.disable(["link", "image", "autolink", "reference", "lheading"])


def from_markdown(source: str) -> Styled:
    pieces: list[Styled] = []
    gap, prefix, depth, quotes, style = "", "", 0, 0, 0
    for token in _parser().parse(source):
        if token.type in ("inline", "fence", "code_block", "hr"):
            lead = (gap if pieces else "") + ("" if gap == " | " else "> " * quotes) + prefix
            if token.type == "inline":
                pieces += [literal(lead), *_inline(token.children or [], style)]
            elif token.type == "hr":
                pieces.append(literal(f"{lead}———"))
            else:  # a fence must start its line
                lead += "\n" if prefix or quotes else ""
                pieces += [literal(lead), literal(token.content.rstrip("\n"), BLOCK)]
            gap, prefix = "\n" if depth else "\n\n", ""
        elif token.type == "list_item_open":
            prefix += f"{'    ' * (depth - 1)}{f'{token.info}.' if token.info else '-'} "
        elif token.tag in ("ul", "ol"):
            depth += token.nesting
            gap = gap if depth else "\n\n"
        elif token.tag == "blockquote":
            quotes += token.nesting
        elif token.nesting < 0:
            gap = {"th": " | ", "td": " | ", "tr": "\n", "table": "\n\n"}.get(token.tag, gap)
        style = _STYLE_OF_TAG.get(token.tag, 0) if token.nesting > 0 else 0
    return joined(pieces)


def _inline(tokens: Sequence["Token"], style: int) -> Iterator[Styled]:
    styles = [style]
    for token in tokens:
        if token.nesting > 0:
            styles.append(styles[-1] | _STYLE_OF_TAG.get(token.tag, 0))
        elif token.nesting < 0:
            styles.pop()
        elif token.type == "code_inline":
            yield literal(token.content, 0 if "`" in token.content else CODE)
        else:
            yield literal("\n" if token.type.endswith("break") else token.content, styles[-1])
