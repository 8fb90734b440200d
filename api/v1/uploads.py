"""Uploads and their files."""

from dataclasses import dataclass
from typing import Annotated
from urllib.parse import quote
from uuid import UUID

from fastapi import APIRouter, File, Form, Path, Query, Request, Response, UploadFile

from api.access import Caller, Full, Reader, Sender, Watcher
from api.problems import requested_language
from api.v1.common import Paged
from lifeloom.captures import library, uploads
from lifeloom.captures.analysis import estimate_analyses
from lifeloom.captures.library import UploadView
from lifeloom.captures.models import THUMBNAIL, page_name
from lifeloom.captures.uploads import Accepted
from lifeloom.core.clock import Moment
from lifeloom.core.errors import InvalidError, LifeloomError
from lifeloom.core.language import explain
from lifeloom.core.paging import Page
from lifeloom.events.models import Upload
from lifeloom.events.stream import delete_upload
from lifeloom.llm.usage import Estimate

router = APIRouter(prefix="/uploads", tags=["uploads"])


@dataclass(frozen=True)
class BatchItem:
    filename: str
    id: UUID | None = None
    duplicate: bool = False
    error: str | None = None


@router.post("", status_code=202)
def upload_file(
    caller: Sender,
    file: Annotated[list[UploadFile], File(description="one file")],
    modified_at: Annotated[Moment | None, Form()] = None,
) -> Accepted:
    """Answers once the file is on disk. `modified_at` dates a file that carries no time."""
    if len(file) != 1:
        raise InvalidError("Send one file here, or several to /api/v1/uploads/batch.")
    return _accept(caller, file[0], modified_at)


@router.post("/batch", status_code=202)
def upload_batch(caller: Sender, request: Request, file: list[UploadFile]) -> Page[BatchItem]:
    """Up to 1,000 parts named `file`. Each is accepted or refused on its own."""
    items = []
    for part in file:
        name = part.filename or ""
        try:
            accepted = _accept(caller, part, None)
            items.append(BatchItem(name, accepted.id, accepted.duplicate))
        except LifeloomError as error:
            items.append(BatchItem(name, error=explain(requested_language(request), error)))
    return Page(items)


def _accept(caller: Caller, part: UploadFile, modified_at: Moment | None) -> Accepted:
    with caller.transaction() as tx:
        return uploads.accept(tx, part.filename or "", part.file.read(), modified_at)


@router.get("")
def list_uploads(caller: Reader, paging: Paged, failed: bool = False) -> Page[UploadView]:
    with caller.transaction() as tx:
        return library.list_uploads(tx, paging, only_failed=failed)


@router.get("/estimate")
def estimate_import(
    caller: Watcher, images: Annotated[int, Query(ge=0, le=10**7)]
) -> Estimate | None:
    """What analysing that many images would use; null with no model."""
    with caller.transaction() as tx:
        return estimate_analyses(tx, images)


@router.get("/{upload_id}")
def get_upload(caller: Watcher, upload_id: UUID) -> UploadView:
    with caller.transaction() as tx:
        return library.view_upload(tx, upload_id)


@router.post("/{upload_id}/retry", status_code=202)
def retry_upload(caller: Full, upload_id: UUID) -> UploadView:
    """Repeat the step that failed, or else analyse the image again."""
    with caller.transaction() as tx:
        library.retry_upload(tx, upload_id)
        return library.view_upload(tx, upload_id)


@router.delete("/{upload_id}", status_code=204)
def remove_upload(caller: Full, upload_id: UUID) -> None:
    """Delete the file and everything derived from it."""
    with caller.transaction() as tx:
        delete_upload(tx, upload_id)


@router.get("/{upload_id}/file", response_class=Response)
def download_original(caller: Reader, upload_id: UUID) -> Response:
    upload, data = _stored(caller, upload_id, uploads.ORIGINAL)
    disposition = f"attachment; filename*=UTF-8''{quote(upload.filename, safe='')}"
    return Response(
        data, media_type=upload.media_type, headers={"Content-Disposition": disposition}
    )


@router.get("/{upload_id}/thumbnail", response_class=Response)
def get_thumbnail(caller: Reader, upload_id: UUID) -> Response:
    return Response(_stored(caller, upload_id, THUMBNAIL)[1], media_type="image/jpeg")


@router.get("/{upload_id}/pages/{number}", response_class=Response)
def get_page(
    caller: Reader, upload_id: UUID, number: Annotated[int, Path(ge=0, le=9999)]
) -> Response:
    """The upright image as JPEGs, numbered from 0. Only a very tall image has more than one."""
    return Response(_stored(caller, upload_id, page_name(number))[1], media_type="image/jpeg")


def _stored(caller: Caller, upload_id: UUID, name: str) -> tuple[Upload, bytes]:
    with caller.transaction() as tx:
        upload = tx.need(Upload, upload_id)
    return upload, caller.app.files.read(caller.user_id, upload_id, name)
