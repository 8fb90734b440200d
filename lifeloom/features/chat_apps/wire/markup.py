"""Writes styled text in a chat app's markup, in parts that each fit a message."""

import html
import re
import unicodedata
from bisect import bisect_right
from collections.abc import Callable, Mapping
from dataclasses import dataclass

from lifeloom.features.chat_apps.wire.styled_text import (
    BLOCK,
    BOLD,
    CODE,
    ITALIC,
    LINK,
    STRUCK,
    Styled,
)

GAP = "\u200b"  # has no width, and ends whatever markup was forming
_BREAKS = [re.compile(each) for each in (r"\n\n", r"\n", r"[。！？；]|[.!?;] ", r"[ ，、]")]
_WORDS = re.compile(r"\S(?:.*\S)?")
_FLAG_HALVES = re.compile("[\U0001f1e6-\U0001f1ff]+")
_JOINS_BACK = re.compile("[\u200d\U0001f3fb-\U0001f3ff\U000e0020-\U000e007f]")
# A tag or mention, an image, a link, and a link's definition.
_WECOM_MARKUP = re.compile(r"<(?=[^\s\d=])|!(?=\[)|\](?=[(:])")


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
