"""Splits iCalendar text into components. One bad line or appointment spoils no other."""

import re
from dataclasses import dataclass, field

from lifeloom.core.decoding import decode
from lifeloom.core.errors import InvalidError, TooLargeError

MAX_DEPTH = 8
MAX_LINES = 2_500_000
_START = re.compile(r"^[ \t\ufeff]*+BEGIN:VCALENDAR", re.I | re.M)
_MISQUOTED = re.compile(r':(\d{8}T\d{6})"$')  # TZID="Zone:20200609T090000"


@dataclass(frozen=True)
class Property:
    line: str

    def parts(self) -> tuple[dict[str, str], str]:
        """The parameters, and the value as written."""
        from icalendar.parser import Contentline

        head, _, value = self.line.partition(":")
        if ";" not in head:
            return {}, value.strip()
        line = Contentline.from_ical(_MISQUOTED.sub(r'":\1', self.line))  # type: ignore[no-untyped-call]
        _, parameters, value = line.raw_parts()
        joined = {k: v if isinstance(v, str) else ",".join(v) for k, v in parameters.items()}
        return joined, value.strip()


@dataclass
class Component:
    name: str
    properties: dict[str, list[Property]] = field(default_factory=dict)
    children: list["Component"] = field(default_factory=list)
    is_closed: bool = False

    def all(self, name: str) -> list[Property]:
        return self.properties.get(name, [])

    def text(self, name: str) -> str:
        """Empty if it is absent or malformed."""
        from icalendar.parser import unescape_backslash

        try:
            return str(unescape_backslash(self.all(name)[0].parts()[1])).strip()
        except (IndexError, ValueError):
            return ""

    def written(self) -> str:
        lines = [each.line for group in self.properties.values() for each in group]
        inner = [child.written() for child in self.children]
        return "\n".join([f"BEGIN:{self.name}", *lines, *inner, f"END:{self.name}"])


def _text_of(data: bytes) -> str:
    if not data.startswith((b"\xff\xfe", b"\xfe\xff")):
        data = re.sub(rb"\r?\n[ \t]", b"", data)  # a fold may fall inside a character
    return decode(data)


def calendars_in(data: bytes | str) -> list[Component]:
    text = re.sub(r"\r+\n?", "\n", data if isinstance(data, str) else _text_of(data))
    if text.count("\n") > MAX_LINES:
        raise TooLargeError("The calendar is too large. Split it by year.")
    if not _START.search(text):
        raise InvalidError("That is not a calendar. Export it again as iCalendar (.ics).")
    top = Component("")
    stack = [top]
    for folded in re.sub(r"(?<!\n)\n++[ \t]", "", text).split("\n"):
        line = folded.strip("\ufeff \t")
        name = line.partition(":")[0].partition(";")[0].strip().upper()
        if name == "BEGIN":
            child = Component(line[6:].strip().upper())
            if child.name in ("VCALENDAR", "VEVENT"):  # what came before may lack its END
                del stack[1 if child.name == "VCALENDAR" else 2 :]
            if len(stack) > MAX_DEPTH:
                raise InvalidError("That is not a calendar. Export it again as iCalendar (.ics).")
            stack[-1].children.append(child)
            stack.append(child)
        elif name == "END" and len(stack) > 1:
            names, closing = [each.name for each in stack], line[4:].strip().upper()
            depth = names.index(closing, 1) if closing in names[1:] else len(stack) - 1
            stack[depth].is_closed = True
            del stack[depth:]
        elif name:
            stack[-1].properties.setdefault(name, []).append(Property(line))
    return [each for each in top.children if each.name == "VCALENDAR"]
