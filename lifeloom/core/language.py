"""Translation. English text is the key; each file in `lifeloom/locale/zh` maps some to Chinese."""

import json
from functools import cache
from pathlib import Path
from string import Template
from typing import Literal

from lifeloom.core.errors import LifeloomError

Language = Literal["en", "zh"]
LANGUAGE_NAMES: dict[Language, str] = {"en": "English", "zh": "Simplified Chinese"}


@cache
def catalogue(language: Language) -> dict[str, str]:
    folder = Path(__file__).parent.parent / "locale" / language
    return {
        english: translated
        for path in sorted(folder.glob("*.json"))
        for english, translated in json.loads(path.read_bytes()).items()
    }


def translate(language: Language, template: str, /, **values: object) -> str:
    return Template(catalogue(language).get(template, template)).safe_substitute(values)


def marked(template: str) -> str:
    """Marks text that is translated later, so that the check for missing translations finds it."""
    return template


def explain(language: Language, error: LifeloomError) -> str:
    return translate(language, error.template, **error.values)


def explain_stored(language: Language, stored: dict[str, str] | None) -> str | None:
    return explain(language, LifeloomError(**stored)) if stored else None


def language_of(text: str) -> Language:
    """The language to answer `text` in."""
    return "zh" if any("\u4e00" <= character <= "\u9fff" for character in text) else "en"
