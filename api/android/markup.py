"""The app shows little Markdown: no links, no code blocks, and no empty table cells."""

import re

from lifeloom.core.citations import NUMBERS

_LINK = re.compile(r"!?\[((?:\\.|[^\]\\\n]){1,500})]\(([^)\s]{1,2000})\)")


def simplified(markdown: str) -> str:
    text = _LINK.sub(lambda m: m[1] if m[2].startswith("/") else f"{m[1]} ({m[2]})", markdown)
    text = re.sub(r"^ *```.*\n?", "", text, flags=re.M)
    text = re.sub(r"^#{4,} ", "### ", text, flags=re.M)
    text = re.sub(r"^\|.*", lambda row: re.sub(r"\| *(?=\|)", "| – ", row[0]), text, flags=re.M)
    return re.sub(r"\\([\\`*_\[\]<>|~&])", r"\1", text)


def uncited(markdown: str) -> str:
    return simplified(NUMBERS.sub("", markdown))
