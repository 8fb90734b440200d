"""Imported statements. An import has its upload's id."""

from typing import Annotated
from uuid import UUID

from fastapi import Query

from api.access import Reader
from api.routing import FullTx, ReaderTx, Router
from api.v1.common import Paged
from lifeloom.core.paging import Page
from lifeloom.features.ledger.statements import imports, preview
from lifeloom.features.ledger.statements.answers import Answer
from lifeloom.features.ledger.statements.imports import ImportView
from lifeloom.services.events.stream import delete_upload

router = Router(prefix="/ledger/imports", tags=["ledger"])
Skip = Annotated[int, Query(ge=0, le=10**6, description="rows to pass over")]


@router.get("")
def list_imports(tx: ReaderTx, paging: Paged) -> Page[ImportView]:
    return imports.list_imports(tx, paging)


@router.get("/{import_id}")
def get_import(tx: ReaderTx, import_id: UUID) -> ImportView:
    return imports.view_import(tx, import_id)


@router.post("/{import_id}/preview")
def preview_import(
    caller: Reader,
    import_id: UUID,
    body: Answer | None = None,
    skip: Skip = 0,
    limit: Annotated[int, Query(ge=1, le=5000)] = preview.ROWS_SHOWN,
) -> preview.Preview:
    """What this answer would book, were it sent with `is_confirmed`. Nothing is stored."""
    return preview.preview(caller.app, caller.user_id, import_id, body or Answer(), skip, limit)


@router.post("/{import_id}/answer", status_code=202)
def answer_import(tx: FullTx, import_id: UUID, body: Answer) -> ImportView:
    """Read the file again with this answer, and so too its account's files with these headings."""
    imports.answer_import(tx, import_id, body)
    return imports.view_import(tx, import_id)


@router.delete("/{import_id}", status_code=204)
def undo_import(tx: FullTx, import_id: UUID) -> None:
    """Delete the file, and the entries that nothing else shows."""
    delete_upload(tx, imports.need_import(tx, import_id).id)
