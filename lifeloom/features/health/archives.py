"""Reads zips: Apple's export, Garmin's export, and any other of FIT files."""

import io
import re
import shutil
import zipfile
import zlib
from bisect import bisect_left
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import datetime, timedelta, tzinfo
from itertools import accumulate
from pathlib import Path
from typing import IO

from lifeloom.core.errors import InvalidError, TooLargeError
from lifeloom.core.file_parts import ScratchFile
from lifeloom.core.upload_limits import MAX_ARCHIVE_BYTES, MAX_UPLOAD_BYTES
from lifeloom.features.health.apple_export import HEAD_BYTES, is_apple_export, read_export
from lifeloom.features.health.findings import Findings
from lifeloom.features.health.fit import FitFiles
from lifeloom.features.health.garmin.parsing import read_json
from lifeloom.features.health.models import Origin
from lifeloom.services.intake import zips

MAX_RATIO = 500  # exports shrink to a thirtieth or so
RAW_FOLDER = "garmin-replies"  # of Lifeloom's own export
_MAX_XML_TRIED = 10
_MAX_DEPTH = 20
_MAX_CONTAINERS = 2_000_000  # lists and objects in one file; an item is built whole
_NESTING = {"start_map": 1, "start_array": 1, "end_map": -1, "end_array": -1}
_SAME_START = timedelta(minutes=2)
_JSON = re.compile(
    r"(UDSFile[^/]*|sleepData|summarizedActivities|healthStatusData|userBioMetrics"
    rf"|{RAW_FOLDER}/[^/]+/[^/]+)\.json$",
    re.I,
)
_FIT = re.compile(r"\.fit$", re.I)
_NESTED = re.compile(r"(Uploaded-Files/[^/]*|UploadedFiles[^/]*)\.zip$", re.I)


def _members(archive: zipfile.ZipFile, pattern: re.Pattern[str]) -> list[zipfile.ZipInfo]:
    """Without the shadow files that macOS adds, and without any that need a password."""
    return [
        each
        for each in archive.infolist()
        if pattern.search(each.filename) and "__MACOSX" not in each.filename
        if not each.flag_bits & 1
    ]


def _apple_member(archive: zipfile.ZipFile) -> zipfile.ZipInfo | None:
    """By content, since its name is in the phone's language."""
    candidates = _members(archive, re.compile(r"\.xml$", re.I))
    for member in sorted(candidates, key=lambda each: -each.file_size)[:_MAX_XML_TRIED]:
        with archive.open(member) as content:
            if is_apple_export(content.read(HEAD_BYTES)):
                return member
    return None


def origin_of(archive: zipfile.ZipFile) -> Origin | None:
    if _members(archive, _JSON) or _members(archive, _NESTED):
        return Origin.GARMIN_EXPORT
    if _apple_member(archive):
        return Origin.APPLE_EXPORT
    return Origin.FIT if _members(archive, _FIT) else None


def unpacked_size(archive: zipfile.ZipFile, packed: int, so_far: int = 0) -> int:
    """zipfile reads no more than a member declares, so the declared sizes can be trusted."""
    size = so_far + sum(each.file_size for each in archive.infolist())
    if size > 2 * MAX_ARCHIVE_BYTES or size > max(MAX_UPLOAD_BYTES, MAX_RATIO * packed):
        raise TooLargeError(
            "The zip unpacks to more than 40 GB, or to over $ratio times its size. No health "
            "export does: check the file.",
            ratio=MAX_RATIO,
        )
    return size


def read_garmin_file(found: Findings, name: str, file: IO[bytes]) -> None:
    """One item at a time, since a file can list years of days."""
    import ijson

    head = file.read(4096)
    rest = file.read(MAX_UPLOAD_BYTES)
    if len(rest) == MAX_UPLOAD_BYTES:
        raise InvalidError(
            "$name is larger than 50 MB, which none of Garmin's JSON files is. Check the file.",
            name=name.rpartition("/")[2],
        )
    start = file.seek(3 if head.startswith(b"\xef\xbb\xbf") else 0)
    path = "item" if head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"[") else ""
    if b'"summarizedActivitiesExport"' in head:
        path = f"{path}.summarizedActivitiesExport.item".lstrip(".")
    try:
        if rest.count(b"[") + rest.count(b"{") > _MAX_CONTAINERS:
            raise ijson.JSONError
        depths = accumulate(_NESTING.get(event, 0) for event, _ in ijson.basic_parse(file))
        if any(depth > _MAX_DEPTH for depth in depths):
            raise ijson.JSONError
        file.seek(start)
        for item in ijson.items(file, path, use_float=True):
            read_json(found, item, name)
    except (ijson.JSONError, UnicodeDecodeError):
        raise InvalidError(
            "$name is cut off or is not JSON. Download it again.", name=name.rpartition("/")[2]
        ) from None


class ArchiveReader:
    """One damaged member does not cost the rest: it is counted in `skipped`."""

    def __init__(self, zone: tzinfo, scratch: Path, packed: int) -> None:
        self.skipped: list[InvalidError] = []
        self._zone, self._scratch, self._packed, self._unpacked = zone, scratch, packed, 0
        self._found, self._fit = Findings(zone), FitFiles(zone)
        self._starts: list[datetime] = []

    def read(self, archive: zipfile.ZipFile) -> Findings:
        self._unpacked = unpacked_size(archive, self._packed)
        if member := _apple_member(archive):
            with archive.open(member) as content:
                self._found = read_export(content, self._zone)
        # Daily summaries come last, since they are the final word on a day.
        for member in sorted(_members(archive, _JSON), key=lambda m: "UDSFile" in m.filename):
            with self._tolerating(), archive.open(member) as content:
                read_garmin_file(self._found, member.filename, content)
        self._starts = sorted(self._found.workouts)
        self._read_fit_files(archive)
        for member in _members(archive, _NESTED):
            with self._tolerating(), io.BufferedRandom(ScratchFile(self._scratch)) as copy:
                with archive.open(member) as content:
                    shutil.copyfileobj(content, copy)
                with zips.opened(copy) as inner:
                    self._unpacked = unpacked_size(inner, self._packed, self._unpacked)
                    self._read_fit_files(inner)
        self._found.fill_from(self._fit.findings())
        return self._found

    def _read_fit_files(self, archive: zipfile.ZipFile) -> None:
        for member in _members(archive, _FIT):
            with self._tolerating(), archive.open(member) as content:
                self._fit.read(content, self._is_known)

    def _is_known(self, kind: str, created: datetime) -> bool:
        """Decoding is slow, and an export's summaries already tell of most of its files."""
        if kind == "activity":
            index = bisect_left(self._starts, created - _SAME_START)
            return index < len(self._starts) and self._starts[index] <= created + _SAME_START
        if kind.startswith("monitoring"):
            return ("steps", created.astimezone(self._zone).date()) in self._found.values
        return kind != "weight"

    @contextmanager
    def _tolerating(self) -> Iterator[None]:
        try:
            yield
        except InvalidError as error:
            self.skipped.append(error)
        except (zipfile.BadZipFile, zlib.error, EOFError):
            self.skipped.append(zips.damaged())
