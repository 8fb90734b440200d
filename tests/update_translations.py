"""`./run dev python -m tests.update_translations` adds new texts to zh.po and drops unused ones."""

import ast
import re
from collections.abc import Container, Iterator
from io import BytesIO
from pathlib import Path
from typing import Any

from babel.messages import Catalog, pofile
from babel.messages.extract import extract

from lifeloom.core.language import CATALOGUES

ROOT = CATALOGUES.parent.parent
CHINESE = CATALOGUES / "zh.po"
_PACKAGES = ("activities", "api", "graphs", "lifeloom")
_EXTRACTORS = {".py": "python", ".html": "jinja2"}
# Shown only in a terminal, before there is a user with a language.
_START_UP_ONLY = {
    ROOT / f"lifeloom/core/{name}.py" for name in ("database", "keyring", "schema", "settings")
}
# No longer raised, but a home may still hold errors that were stored with these words.
_STORED = ["$n mail(s) could not be read, and the rest are in. Number $first: $reason"]


def texts_of(paths: list[Path]) -> Catalog:
    """What is given to `translate`, `marked`, `plural`, `_` or an error that `paths` define."""
    keywords: dict[str, Any] = {"translate": (2,), "marked": (1,), "plural": (1, 2), "_": (1,)}
    keywords["localise"] = (2,)
    for path in paths:
        keywords |= dict.fromkeys(re.findall(r"(?m)^class (\w+Error)\(", path.read_text()), (1,))
    texts = Catalog()
    for path in paths:
        source = path.read_text()
        if path.suffix == ".py":
            source = "\n".join(_calls(source, keywords))
        file = BytesIO(source.encode())
        found = extract(_EXTRACTORS[path.suffix], file, keywords, options={"silent": "false"})
        for _, text, _, _ in found:
            if re.search(r"(?<![\w$])\w", str(text)):  # more than placeholders
                texts.add(text)
    return texts


def _calls(source: str, names: Container[str]) -> Iterator[str]:
    """Each on its own and without its values: Babel misses a call deep inside another."""
    for node in ast.walk(ast.parse(source)):
        match node:
            case ast.Call(ast.Name(name) | ast.Attribute(attr=name), arguments) if name in names:
                yield ast.unparse(ast.Call(ast.Name(name), arguments, []))


def updated() -> Catalog:
    paths = {path for package in _PACKAGES for path in (ROOT / package).rglob("*.*")}
    texts = texts_of([path for path in paths - _START_UP_ONLY if path.suffix in _EXTRACTORS])
    for text in _STORED:
        texts.add(text)
    with CHINESE.open("rb") as file:
        catalogue = pofile.read_po(file)
    catalogue.update(texts, no_fuzzy_matching=True, update_creation_date=False)
    return catalogue


if __name__ == "__main__":
    chinese = updated()
    with CHINESE.open("wb") as file:
        pofile.write_po(file, chinese, width=0, sort_output=True, ignore_obsolete=True)
    for message in chinese:
        if message.id and not any(message.string or ""):
            print(f"Needs its Chinese: {message.id!r}")
