"""Limits of uploads that clients check too."""

from pathlib import PureWindowsPath

from lifeloom.core.errors import TooLargeError

MAX_UPLOAD_BYTES = 50 * 1024 * 1024
MAX_ARCHIVE_BYTES = 20 * 1024**3
ARCHIVE_SUFFIXES = ("", ".json", ".mbox", ".xml", ".zip")  # Thunderbird's mailboxes have none
BULK_IMPORT = 20  # from this many images on, an import shows its estimate first


def check_size(filename: str, size: int) -> None:
    if size > MAX_ARCHIVE_BYTES:
        raise TooLargeError("The file is larger than 20 GB. Split it.")
    if size > MAX_UPLOAD_BYTES and PureWindowsPath(filename).suffix.lower() not in ARCHIVE_SUFFIXES:
        raise too_large()


def too_large() -> TooLargeError:
    return TooLargeError("The file is larger than 50 MB. Scale it down or split it.")
