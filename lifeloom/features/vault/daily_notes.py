"""Where a day's note is, by Obsidian's own settings for daily notes."""

import json
import re
from datetime import datetime
from pathlib import Path

from babel.dates import format_datetime

from lifeloom.core.errors import InvalidError
from lifeloom.core.language import Language
from lifeloom.features.vault import folder

SETTINGS = ".obsidian/daily-notes.json"
# Obsidian's formats are those of Moment.js. These are Babel's for the same fields.
_FIELDS = {
    **{same: same for same in ("M", "MM", "MMM", "MMMM", "Q")},
    **{same: same for same in ("H", "HH", "h", "hh", "m", "mm", "s", "ss", "a")},
    **{"YYYY": "yyyy", "YY": "yy", "D": "d", "DD": "dd", "ddd": "EEE", "dddd": "EEEE"},
    **{"w": "w", "ww": "ww", "gggg": "YYYY", "dd": "EEEEEE", "A": "a"},
}
_ISO_FIELDS = {"W": "%-V", "WW": "%V", "GGGG": "%G"}
# Other letters, such as the T before a time, stand for themselves.
_TOKEN = re.compile(r"\[([^\]]*)\]|Do|([ADEGHLMNQSWXYZadeghklmswxyz])\2*|o")
_VARIABLE = re.compile(r"{{\s*(date|time|title)\s*(?::([^}]*))?}}", re.I)


def daily_note(root: Path, now: datetime, language: Language, given_folder: str) -> tuple[str, str]:
    """Its path, and the text that it starts with if it is new."""
    settings = _settings(root)
    place = (given_folder or settings.get("folder", "")).strip("/ ")
    name = _formatted(settings.get("format") or "YYYY-MM-DD", now, language)
    path = f"{place}/{name}.md".lstrip("/")
    try:
        template = settings["template"].strip("/ ").removesuffix(".md") + ".md"
        text = folder.read(root, template).decode()
    except (KeyError, OSError, ValueError):
        return path, ""

    def filled(variable: re.Match[str]) -> str:
        pattern = variable[2] or ("HH:mm" if variable[1].lower() == "time" else "")
        try:
            return _formatted(pattern.strip(), now, language) or name.rpartition("/")[2]
        except InvalidError:  # left for the user, which is better than no note
            return variable[0]

    return path, _VARIABLE.sub(filled, text)


def _settings(root: Path) -> dict[str, str]:
    try:
        given = json.loads(folder.read(root, SETTINGS))
        return {name: value for name, value in given.items() if isinstance(value, str)}
    except (OSError, ValueError, AttributeError):
        return {}


def _formatted(pattern: str, now: datetime, language: Language) -> str:
    def field(token: re.Match[str]) -> str:
        if token[1] is not None:
            return token[1]
        if token[0] == "Do":
            ending = {1: "st", 2: "nd", 3: "rd"}.get(now.day % 10 * (now.day // 10 != 1), "th")
            return f"{now.day}{'日' if language == 'zh' else ending}"
        if token[0] in _ISO_FIELDS:
            return now.strftime(_ISO_FIELDS[token[0]])
        if token[0] not in _FIELDS:
            raise InvalidError(
                "Lifeloom does not know $field in the date format of your daily notes. Choose "
                "another format in Obsidian.",
                field=token[0],
            )
        text = format_datetime(
            now, _FIELDS[token[0]], locale="zh_CN" if language == "zh" else "en_US"
        )
        return text.lower() if token[0] == "a" else text

    return _TOKEN.sub(field, pattern)
