"""Limits of uploads that clients check too."""

from lifeloom.core.errors import TooLargeError

MAX_UPLOAD_BYTES = 50 * 1024 * 1024
BULK_IMPORT = 20  # from this many images on, an import shows its estimate first


def too_large() -> TooLargeError:
    return TooLargeError("The file is larger than 50 MB. Scale it down or split it.")
