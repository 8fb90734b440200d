"""The reader of uploaded health files. It goes by their content."""

import io
import os
import re
from typing import IO, Literal

from lifeloom.core.accounts.users import language_for, zone_of
from lifeloom.core.app import App, Tx
from lifeloom.core.errors import InvalidError, TooLargeError
from lifeloom.core.language import Language, explain, translate
from lifeloom.core.upload_limits import MAX_UPLOAD_BYTES
from lifeloom.features.health import archives
from lifeloom.features.health.apple_export import HEAD_BYTES, is_apple_export, read_export
from lifeloom.features.health.auto_export import is_auto_export, read_whole
from lifeloom.features.health.event_texts import record_quietly
from lifeloom.features.health.findings import Findings
from lifeloom.features.health.fit import FitFiles, is_fit
from lifeloom.features.health.models import Origin, Provider
from lifeloom.features.health.store import store
from lifeloom.services.events.models import Upload
from lifeloom.services.intake import zips
from lifeloom.services.intake.reader import FileInfo, Reader, Store, draft_for

KIND = "health_import"
type _Format = Literal["zip", "fit", "apple", "auto", "garmin"]
_MEDIA_TYPES = {"zip": "application/zip", "fit": "application/vnd.ant.fit", "apple": "text/xml"}
_GARMIN_KEYS = re.compile(
    rb'"(calendarDate|dailySleepDTO|summarizedActivitiesExport|startTimeGMT|bodyBatteryImpact'
    rb'|dailyWeightSummaries|dateWeightList|hrvSummaries)"\s*:'
)


def _format_of(filename: str, file: IO[bytes]) -> _Format | None:
    head = file.read(HEAD_BYTES)
    file.seek(0)
    if is_fit(head):
        return "fit"
    if head.startswith(b"PK\x03\x04"):
        return "zip" if _is_our_zip(head, file) else None
    if filename.lower().endswith((".txt", ".md", ".markdown", ".html")):
        return None
    if is_apple_export(head):
        return "apple"
    if is_auto_export(head):
        return "auto"
    is_json = head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith((b"{", b"["))
    return "garmin" if is_json and _GARMIN_KEYS.search(head) else None


def _is_our_zip(head: bytes, file: IO[bytes]) -> bool:
    try:
        with zips.opened(file) as archive:
            return archives.origin_of(archive) is not None
    except InvalidError:  # ours by its first name, so that the user hears what is wrong with it
        return re.search(rb"apple_health_export|DI_CONNECT", head[:200]) is not None


def _inspect(filename: str, file: IO[bytes]) -> FileInfo:
    kind, size = _format_of(filename, file), file.seek(0, os.SEEK_END)
    if kind == "fit" and size > MAX_UPLOAD_BYTES:  # it is read whole
        raise TooLargeError("The FIT file is larger than 50 MB, which no real one is. Check it.")
    if kind == "zip":
        with zips.opened(file) as archive:
            archives.unpacked_size(archive, size)
    return FileInfo(_MEDIA_TYPES.get(kind or "", "application/json"))


def _read(app: App, upload: Upload, file: IO[bytes]) -> Store:
    with app.transaction(upload.user_id) as tx:
        zone = zone_of(tx)
    found, skipped = Findings(zone), list[InvalidError]()
    match kind := _format_of(upload.filename, file):
        case "zip":
            reader = archives.ArchiveReader(zone, app.settings.home, upload.size)
            with zips.opened(file) as archive:
                origin = archives.origin_of(archive) or Origin.GARMIN_EXPORT
                found, skipped = reader.read(archive), reader.skipped
        case "fit":
            fit = FitFiles(zone)
            fit.read(io.BytesIO(file.read()))
            origin, found = Origin.FIT, fit.findings()
        case "apple":
            origin, found = Origin.APPLE_EXPORT, read_export(file, zone)
        case "auto":
            origin, found = Origin.AUTO_EXPORT, read_whole(file, zone)
        case _:
            origin = Origin.GARMIN_EXPORT
            archives.read_garmin_file(found, upload.filename, file)
    if not (found.values or found.workouts) and (skipped or kind == "fit"):
        raise next(iter(skipped), None) or InvalidError(
            "The FIT file holds no dated workout, steps or weight. Upload an activity, a "
            "monitoring or a weight file."
        )

    def keep(tx: Tx) -> None:
        store(tx, Provider(upload.id, origin, upload.id), found)
        record_quietly(tx, [draft_for(upload, KIND, _summary(language_for(tx), found, skipped))])

    return keep


def _summary(language: Language, found: Findings, skipped: list[InvalidError]) -> str:
    """Without figures, which would outlive the deletion of a day or a workout."""
    workouts, lines = found.workouts.values(), []
    if not (days := found.days | {workout.day for workout in workouts}):
        lines.append(translate(language, "It holds no health values."))
    else:
        lines.append(
            translate(
                language,
                "Health data from $start to $end. Days: $days. Workouts: $workouts.",
                start=min(days),
                end=max(days),
                days=len(found.days),
                workouts=len(workouts),
            )
        )
    if skipped:
        lines.append(translate(language, "Files in it that could not be read: $n.", n=len(skipped)))
        lines.append(explain(language, skipped[0]))
    return "\n".join(lines)


READER = Reader(lambda name, file: _format_of(name, file) is not None, _inspect, _read)
