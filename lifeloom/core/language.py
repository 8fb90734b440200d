"""Translation by gettext. English text is the key, and `lifeloom/locale/zh.po` has the Chinese."""

from functools import cache
from gettext import GNUTranslations, NullTranslations
from io import BytesIO
from pathlib import Path
from string import Template
from typing import TYPE_CHECKING, Literal

if TYPE_CHECKING:
    from lifeloom.core.errors import LifeloomError

Language = Literal["en", "zh"]
LANGUAGE_NAMES: dict[Language, str] = {"en": "English", "zh": "Simplified Chinese"}
CATALOGUES = Path(__file__).parent.parent / "locale"
_BETWEEN_FORMS = "\x1f"


@cache
def _translations(language: Language) -> NullTranslations:
    """Compiled in memory, so there is no build step."""
    if language == "en":
        return NullTranslations()
    from babel.messages import mofile, pofile

    compiled = BytesIO()
    with (CATALOGUES / f"{language}.po").open("rb") as source:
        mofile.write_mo(compiled, pofile.read_po(source))
    return GNUTranslations(BytesIO(compiled.getvalue()))


def translate(language: Language, template: str, /, **values: object) -> str:
    one, _, many = template.partition(_BETWEEN_FORMS)
    if many:
        count = int(str(values["n"]).replace(",", ""))
        text, values["n"] = _translations(language).ngettext(one, many, count), f"{count:,}"
    else:
        text = one and _translations(language).gettext(one)  # "" is the key of gettext's header
    return Template(text).safe_substitute(values)


def marked(template: str) -> str:
    """Marks text that is translated later, so that it gets into the catalogue."""
    return template


def plural(one: str, many: str) -> str:
    """A template in two forms, for `translate` or an error. Their value `n` chooses the form."""
    return one + _BETWEEN_FORMS + many


def counted(count: int, one: str, many: str = "") -> str:
    """A count with its noun, for text that is always English: the command's, and the model's."""
    return f"{count:,} {one if count == 1 else many or one + 's'}"


def explain(language: Language, error: "LifeloomError") -> str:
    return translate(language, error.template, **error.values)


def explain_stored(language: Language, stored: dict[str, str] | None) -> str | None:
    return translate(language, stored["template"], **stored) if stored else None


def language_of(text: str) -> Language:
    """The language to answer `text` in."""
    return "zh" if any("\u4e00" <= character <= "\u9fff" for character in text) else "en"
