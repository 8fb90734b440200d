"""Files in S3-compatible storage."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import timedelta

from obstore.exceptions import BaseError
from obstore.store import S3Store

from lifeloom.core.errors import PostponedError
from lifeloom.core.settings import Settings
from lifeloom.core.storage import Stored, overlapped

RETRIES = 4


class BucketError(PostponedError):
    """Background work waits for the bucket, as it does for the database."""


class Bucket:
    def __init__(self, settings: Settings) -> None:
        assert settings.s3_access_key_id and settings.s3_secret_access_key
        self._name, endpoint = settings.s3_bucket, str(settings.s3_endpoint).rstrip("/")
        # With both keys given, the library looks for none at a cloud's metadata address.
        with _without_aws_variables(), self._explained():
            self._store = S3Store(
                settings.s3_bucket,
                prefix=settings.s3_prefix.strip("/") or None,
                endpoint=endpoint,
                region=settings.s3_region,
                access_key_id=settings.s3_access_key_id,
                secret_access_key=settings.s3_secret_access_key.get_secret_value(),
                virtual_hosted_style_request=f"://{settings.s3_bucket}." in endpoint,
                disable_bulk_delete=True,  # not every provider has it
                client_options={"allow_http": True, "timeout": timedelta(minutes=5)},
                retry_config={"max_retries": RETRIES, "retry_timeout": timedelta(seconds=30)},
            )

    def put(self, name: str, data: bytes) -> None:
        with self._explained():  # in one request: a broken multipart upload leaves parts behind
            self._store.put(name, data, use_multipart=False)

    def fill(self, files: Iterable[tuple[str, bytes]]) -> None:
        list(overlapped(lambda file: self.put(*file), files, lambda file: len(file[1])))

    def get(self, name: str, length: int | None = None) -> bytes | None:
        with self._explained(), suppress(FileNotFoundError):
            if length:
                return bytes(self._store.get_range(name, start=0, length=length))
            return bytes(self._store.get(name).bytes())
        return None

    def delete(self, name: str) -> None:
        with self._explained(), suppress(FileNotFoundError):
            self._store.delete(name)

    def rename(self, old: str, new: str) -> None:
        with self._explained(), suppress(FileNotFoundError):
            self._store.rename(old, new)

    def list(self, folder: str = "", stem: str = "") -> Iterator[Stored]:
        # The library takes only whole folders as prefixes. Keys come in order, from `offset` on.
        start = f"{folder}/{stem}" if stem else None
        with self._explained():
            for page in self._store.list(folder or None, offset=start):
                for each in page:
                    if start and not each["path"].startswith(start):
                        return
                    yield Stored(each["path"], each["size"], each["last_modified"].timestamp())

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (BaseError, FileNotFoundError) as error:
            code = re.search(r"<Code>(\w+)</Code>", str(error))
            raise BucketError(
                "The bucket $bucket cannot be used ($reason). Check that it exists and can be "
                "reached, and the LIFELOOM_S3_ settings.",
                bucket=self._name,
                reason=code[1] if code else type(error).__name__,
            ) from None


@contextmanager
def _without_aws_variables() -> Iterator[None]:
    """Left over from other projects, they would override the endpoint or add a session token."""
    hidden = {name: os.environ.pop(name) for name in list(os.environ) if name.startswith("AWS_")}
    try:
        yield
    finally:
        os.environ.update(hidden)
