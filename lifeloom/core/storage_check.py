"""Makes sure, at each start, that the files in the storage are this database's."""

from typing import Any

import psycopg

from lifeloom.core.errors import SetupError
from lifeloom.core.files import owner_of
from lifeloom.core.settings import Settings
from lifeloom.core.storage import Storage, Stored, local_storage, open_storage, overlapped

# Two instances in one bucket would delete each other's files as orphans.
CLAIM = "instance"


def holds_files(storage: Storage) -> bool:
    return any(owner_of(file.name) for file in storage.list())


def place_of(settings: Settings) -> str:
    if settings.s3_bucket:
        return f"s3://{settings.s3_bucket}/{settings.s3_prefix}"
    return str(settings.home / "files")


def refuse_foreign_files(settings: Settings) -> None:
    if holds_files(open_storage(settings)):
        raise SetupError(
            "$place holds uploaded files, but the database is empty. Point LIFELOOM_DATABASE_URL "
            "at the database they belong to, or choose another LIFELOOM_HOME or bucket.",
            place=place_of(settings),
        )


def settle_storage(settings: Settings, connection: psycopg.Connection[Any]) -> None:
    """Claim the bucket, if there is one, and move the home's files into it."""
    [(instance_id, was_in_bucket)] = connection.execute("SELECT id::text, in_bucket FROM instance")
    bucket = open_storage(settings) if settings.s3_bucket else None
    claim = bucket.get(CLAIM) if bucket else None
    if was_in_bucket and claim is None:
        raise SetupError(
            "This instance keeps its files in a bucket, and $place is not that one. Set the "
            "LIFELOOM_S3_ settings as they were. To move the files, back up and restore.",
            place=place_of(settings),
        )
    if bucket is None:
        return
    if claim is None:
        bucket.put(CLAIM, instance_id.encode())
    elif claim != instance_id.encode():
        raise SetupError(
            "$place belongs to another Lifeloom. Give this one its own LIFELOOM_S3_PREFIX.",
            place=place_of(settings),
        )
    connection.execute("UPDATE instance SET in_bucket = true WHERE NOT in_bucket")
    folder = local_storage(settings)

    def move(file: Stored) -> None:
        if owner_of(file.name) and (sealed := folder.get(file.name)):
            bucket.put(file.name, sealed)
            folder.delete(file.name)

    list(overlapped(move, folder.list(), lambda file: file.size))
