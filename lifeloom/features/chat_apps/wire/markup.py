"""Turns Markdown into a chat app's markup, in parts that each fit a message.

In between, a text is its characters with their styles, so that it can be cut anywhere.
"""

import html
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Iterator, Mapping, Sequence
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

GAP = "\u200b"  # has no width, and ends whatever markup was forming
_BREAKS = [re.compile(each) for each in (r"\n\n", r"\n", r"[。！？；]|[.!?;] ", r"[ ，、]")]
_WORDS = re.compile(r"\S(?:.*\S)?")
_FLAG_HALVES = re.compile("[\U0001f1e6-\U0001f1ff]+")
_JOINS_BACK = re.compile("[\u200d\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]")
# A tag or mention, an image, a link, and a link's definition.
_WECOM_MARKUP = re.compile(r"<(?=[^\s\d=])|!(?=\[)|\](?=[(:])")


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


@dataclass(frozen=True)
class Dialect:
    limit: int
    size: Callable[[str], int]
    marks: Mapping[int, str]
    escape: Callable[[str], str] = str  # each run
    guard: Callable[[str], str] = str  # the whole message
    link: str = "{}"

    def write(self, styled: Styled) -> str:
        written = [""]
        was_marked = False
        for text, style in styled.runs():
            piece = self._run(self.escape(text), style)
            is_marked = bool(style & (BOLD | ITALIC | STRUCK | CODE) and self.marks)
            # A mark that touches a letter, as it does in Chinese, is not read as one.
            outside = written[-1][-1:] if is_marked else piece[0] if was_marked else ""
            if outside.strip() and (
                outside.isalnum() or not outside.isascii() or was_marked == is_marked
            ):
                written.append(GAP)
            written.append(piece)
            was_marked = is_marked
        return self.guard("".join(written))

    def split(self, styled: Styled) -> list[str]:
        """A style that spans a cut is closed before it and opened again after it."""
        parts, start = [], 0
        while start < len(styled.text):
            window = styled[start : start + self.limit + 1]
            end = self._end(window)
            text = window.text[:end]
            if text.strip():
                first, last = len(text) - len(text.lstrip("\n")), len(text.rstrip())
                parts.append(self.write(window[first:last]))
            start += end
        return parts

    def _end(self, window: Styled) -> int:
        def size(end: int) -> int:
            return self.size(self.write(window[:end]))

        length = len(window.text)
        if length <= self.limit and size(length) <= self.limit:
            return length
        most = bisect_right(range(length), self.limit, key=size) - 1
        for pattern in _BREAKS:
            if found := list(pattern.finditer(window.text, most // 2, most)):
                return _between_characters(window.text, found[-1].end())
        return _between_characters(window.text, most)

    def _run(self, text: str, style: int) -> str:
        if style == LINK:
            return self.link.format(text)
        if style == BLOCK and self.marks:
            return f"```\n{re.sub('`(?=``)', '`' + GAP, text)}\n```"
        opening = "".join(mark for each, mark in self.marks.items() if style & each)
        return (
            _WORDS.sub(lambda words: opening + words[0] + opening[::-1], text) if opening else text
        )


def _between_characters(text: str, end: int) -> int:
    """The last place up to `end` that parts no accent from its letter, and no emoji."""
    for place in range(end, max(end - 32, 0), -1):
        flags = _FLAG_HALVES.match(text[place::-1])
        if not (
            unicodedata.category(text[place]).startswith("M")
            or _JOINS_BACK.match(text[place])
            or text[place - 1] == "\u200d"
            or (flags and len(flags[0]) % 2 == 0)
        ):
            return place
    return end


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "replace")) // 2


def defused(text: str) -> str:
    """WeCom has no escapes."""
    return _WECOM_MARKUP.sub(rf"\g<0>{GAP}", text)


def wecom_dialect(limit: int, *, has_markdown: bool) -> Dialect:
    marks = {BOLD: "**", STRUCK: "~~", CODE: "`"} if has_markdown else {}
    return Dialect(limit, lambda text: len(text.encode(errors="replace")), marks, guard=defused)


SLACK = Dialect(
    3800,
    utf16_length,
    {BOLD: "*", ITALIC: "_", STRUCK: "~", CODE: "`"},
    escape=lambda text: html.escape(text, quote=False),
    link="<{}>",
)
