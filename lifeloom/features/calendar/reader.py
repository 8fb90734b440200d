"""Reads uploaded calendars: an .ics file, or the zip of them that Google exports."""

import io
import zipfile
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import PurePosixPath
from typing import IO
from uuid import UUID

from lifeloom.core.accounts.users import language_for, localise
from lifeloom.core.app import App, Tx
from lifeloom.core.errors import InvalidError, TooLargeError
from lifeloom.core.language import explain
from lifeloom.core.upload_limits import MAX_UPLOAD_BYTES
from lifeloom.core.zip_stream import zipped
from lifeloom.features.calendar import store
from lifeloom.features.calendar.entries import Reading, read_entries
from lifeloom.features.calendar.trimming import without_deleted
from lifeloom.services.events.models import Upload
from lifeloom.services.feed import notes
from lifeloom.services.feed.digest import short
from lifeloom.services.intake import zips
from lifeloom.services.intake.reader import SOURCE, FileInfo, Store, in_memory

SUFFIXES = (".ics", ".ical", ".icalendar")
NAMED_FAULTS = 5


def _zipped(data: bytes) -> list[zipfile.ZipInfo]:
    """The calendars in a zip that holds nothing else of note."""
    members = []
    if data.startswith(b"PK"):
        with suppress(InvalidError), zips.opened(io.BytesIO(data)) as archive:
            members = archive.infolist()
    paths = {member: PurePosixPath(member.filename.lower()) for member in members}
    suffixes = {m: path.suffix for m, path in paths.items() if not path.name.startswith(".")}
    if set(suffixes.values()) - {*SUFFIXES, "", ".html", ".json"}:
        return []
    return [member for member, suffix in suffixes.items() if suffix in SUFFIXES]


def _files(data: bytes) -> list[bytes]:
    if not (members := _zipped(data)):
        return [data]
    if sum(member.file_size for member in members) > MAX_UPLOAD_BYTES:
        raise TooLargeError("The calendar is too large. Split it by year.")
    if any(member.flag_bits & 1 for member in members):  # it needs a password
        raise InvalidError("The zip cannot be opened. Upload the calendars inside it.")
    with zips.opened(io.BytesIO(data)) as archive:
        return [archive.open(member).read(member.file_size) for member in members]


def _accepts(filename: str, data: bytes) -> bool:
    opening = data[:200].replace(b"\0", b"").lstrip(b"\xef\xbb\xbf\xff\xfe \t\r\n").upper()
    is_named = filename.lower().endswith(SUFFIXES)
    return is_named or opening.startswith(b"BEGIN:VCALENDAR") or bool(_zipped(data))


def _inspect(filename: str, data: bytes) -> FileInfo:
    if _zipped(data):
        return FileInfo("application/zip")
    if b"BEGIN:VCALENDAR" not in data[:20_000].replace(b"\0", b"").upper():
        raise InvalidError("That is not a calendar. Export it again as iCalendar (.ics).")
    return FileInfo("text/calendar")


def _read(app: App, upload: Upload, data: bytes) -> Store:
    reading = read_entries(*_files(data))
    if not reading.entries and reading.faults:
        raise reading.faults[0].error
    if not reading.entries:
        raise InvalidError("The calendar holds no appointments. Export one that does.")

    def keep(tx: Tx) -> None:
        entries = {f"{upload.id}/{place}": each for place, each in enumerate(reading.entries)}
        first, *_ = store.keep(tx, entries, SOURCE, upload).values()
        if reading.faults or not reading.is_whole:
            _tell_of_faults(tx, upload, reading, first)

    return keep


def _tell_of_faults(tx: Tx, upload: Upload, reading: Reading, event_id: UUID) -> None:
    """The note cites one of the file's events, so that it goes when the file does."""
    title = localise(tx, "Part of $name could not be read", name=upload.filename)
    lines = [
        f"{short(fault.title or fault.uid)}: {explain(language_for(tx), fault.error)}"
        for fault in reading.faults[:NAMED_FAULTS]
    ]
    if len(reading.faults) > NAMED_FAULTS:
        lines.append(localise(tx, "and $n more", n=len(reading.faults) - NAMED_FAULTS))
    lines = lines or [localise(tx, "It breaks off in the middle. Export the calendar again.")]
    notes.add_note(tx, notes.Draft("note", title, "\n".join(lines), "", [event_id]))


def _trim(app: App, upload: Upload, file: IO[bytes]) -> Iterator[bytes] | None:
    data = file.read()
    kept = without_deleted(app, upload, _files(data))
    if kept is None or not (members := _zipped(data)):
        return kept
    files = ((member.filename, [each]) for member, each in zip(members, kept, strict=True))
    return zipped(files, upload.created_at)


READER = replace(in_memory(_accepts, _inspect, _read), trim=_trim)
