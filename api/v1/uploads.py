"""Uploads and their files."""

from dataclasses import dataclass
from typing import Annotated
from urllib.parse import quote
from uuid import UUID

from fastapi import Body, Form, Path, Query, Request, Response, UploadFile
from fastapi.responses import StreamingResponse

from api.access import Caller, Reader, Sender
from api.large_files import LargeFileRoute, LargeFilesRoute
from api.problems import requested_language
from api.routing import FullTx, ReaderTx, Router, SenderTx, WatcherTx
from api.v1.common import Paged
from lifeloom.core.clock import Moment
from lifeloom.core.errors import LifeloomError
from lifeloom.core.language import explain
from lifeloom.core.paging import Page
from lifeloom.core.upload_limits import BULK_IMPORT
from lifeloom.features.images.analysis import estimate_analyses
from lifeloom.features.ledger.statements.imports import choose_account
from lifeloom.services.events import stream
from lifeloom.services.intake import uploads, views
from lifeloom.services.intake.trimming import kept_content
from lifeloom.services.intake.uploads import Accepted
from lifeloom.services.intake.views import UploadView
from lifeloom.services.llm.usage import Estimate
from lifeloom.services.pictures.models import THUMBNAIL, page_name
from lifeloom.services.sources import holders

router = Router(prefix="/uploads", tags=["uploads"])


@dataclass(frozen=True)
class BatchItem:
    filename: str
    id: UUID | None = None
    duplicate: bool = False
    error: str | None = None


def upload_file(
    tx: SenderTx,
    file: UploadFile,
    modified_at: Annotated[Moment | None, Form()] = None,
    password: Annotated[str | None, Form(max_length=200)] = None,
    bulk: Annotated[bool, Form(description="one of many, so other uploads may go first")] = False,
    account: Annotated[
        str, Form(max_length=200, description="a statement's: its id or name; a new name opens one")
    ] = "",
) -> Accepted:
    """Answers once the file is on disk. `modified_at` dates a file that carries no time."""
    found = uploads.accept(tx, file.filename or "", file.file, modified_at, password, is_bulk=bulk)
    if account.strip():
        choose_account(tx, found.id, account)
    return found


router.add_api_route(
    "", upload_file, methods=["POST"], status_code=202, route_class_override=LargeFileRoute
)


def upload_batch(caller: Sender, request: Request, file: list[UploadFile]) -> Page[BatchItem]:
    """Up to 1,000 parts named `file`. Each is accepted or refused on its own."""
    items = []
    for part in file:
        name = part.filename or ""
        try:
            with caller.transaction() as tx:
                accepted = uploads.accept(tx, name, part.file, is_bulk=len(file) >= BULK_IMPORT)
            items.append(BatchItem(name, accepted.id, accepted.duplicate))
        except LifeloomError as error:
            items.append(BatchItem(name, error=explain(requested_language(request), error)))
    return Page(items)


router.add_api_route(
    "/batch", upload_batch, methods=["POST"], status_code=202, route_class_override=LargeFilesRoute
)


@router.get("")
def list_uploads(tx: ReaderTx, paging: Paged, failed: bool = False) -> Page[UploadView]:
    return views.list_uploads(tx, paging, only_failed=failed)


@router.get("/estimate")
def estimate_import(
    tx: WatcherTx, images: Annotated[int, Query(ge=0, le=10**7)]
) -> Estimate | None:
    """What analysing that many images would use; null with no model."""
    return estimate_analyses(tx, images)


@router.get("/{upload_id}")
def get_upload(tx: WatcherTx, upload_id: UUID) -> UploadView:
    """Asking for one that is pending makes it go ahead of any import."""
    return views.watch_upload(tx, upload_id)


@router.post("/{upload_id}/retry", status_code=202)
def retry_upload(
    tx: FullTx,
    upload_id: UUID,
    password: Annotated[str | None, Body(embed=True, max_length=200)] = None,
) -> UploadView:
    """Repeat the step that failed, or else analyse the image again. `password` opens a zip."""
    views.retry_upload(tx, upload_id, password)
    return views.view_upload(tx, upload_id)


@router.delete("/{upload_id}", status_code=204)
def remove_upload(tx: FullTx, upload_id: UUID) -> None:
    """Delete the file and what is derived from it. A mailbox leaves the mail that others hold."""
    holders.remove_upload(tx, upload_id)


@router.get("/{upload_id}/file", response_class=Response)
def download_original(caller: Reader, upload_id: UUID) -> Response:
    with caller.transaction() as tx:
        upload = stream.get_upload(tx, upload_id)
    length = {} if upload.holds_deleted else {"Content-Length": str(upload.size)}
    disposition = f"attachment; filename*=UTF-8''{quote(upload.filename, safe='')}"
    return StreamingResponse(
        kept_content(caller.app, upload),
        media_type=upload.media_type,
        headers={"Content-Disposition": disposition, **length},
    )


@router.get("/{upload_id}/thumbnail", response_class=Response)
def get_thumbnail(caller: Reader, upload_id: UUID) -> Response:
    return Response(_stored(caller, upload_id, THUMBNAIL), media_type="image/jpeg")


@router.get("/{upload_id}/pages/{number}", response_class=Response)
def get_page(
    caller: Reader, upload_id: UUID, number: Annotated[int, Path(ge=0, le=9999)]
) -> Response:
    """The upright image as JPEGs, numbered from 0. Only a very tall image has more than one."""
    return Response(_stored(caller, upload_id, page_name(number)), media_type="image/jpeg")


def _stored(caller: Caller, upload_id: UUID, name: str) -> bytes:
    with caller.transaction() as tx:
        stream.get_upload(tx, upload_id)
    return caller.app.files.read(caller.user_id, upload_id, name)
