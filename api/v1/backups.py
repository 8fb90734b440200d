"""Backups, key rotation and the export."""

from dataclasses import dataclass
from datetime import datetime, time
from typing import Literal
from uuid import UUID

from fastapi import Response

from api.access import Full
from api.downloads import ZipDownload
from api.routing import FullTx, Router
from api.v1.common import Paged
from lifeloom.core.accounts import preferences
from lifeloom.core.accounts.users import language_for, local_now, require_owner
from lifeloom.core.app import Tx
from lifeloom.core.language import explain_stored
from lifeloom.core.paging import Page, Paging
from lifeloom.features.backups import export, rotation, schedule
from lifeloom.features.backups.models import Backup
from lifeloom.features.backups.schedule import BackupOptions

router = Router(tags=["backups"])


@dataclass(frozen=True)
class ScheduleView:
    every: str
    at: time
    folder: str
    keep: int
    has_passphrase: bool
    set_by_environment: list[str]
    next_at: datetime | None
    is_running: bool


@dataclass(frozen=True)
class BackupView:
    id: UUID
    created_at: datetime
    path: str
    size: int
    unreadable: int
    error: str | None


@dataclass(frozen=True)
class RotationView:
    state: Literal["never", "running", "failed", "done"]
    rows: int = 0
    files: int = 0
    finished_at: datetime | None = None
    error: str | None = None
    old_key_kept_for: list[str] | None = None


def schedule_view(tx: Tx) -> ScheduleView:
    require_owner(tx)
    options = preferences.load(tx, BackupOptions)
    return ScheduleView(
        **options.model_dump(exclude={"passphrase"}),
        has_passphrase=bool(options.passphrase),
        set_by_environment=list(preferences.from_environment(tx, BackupOptions)),
        next_at=schedule.next_at(tx),
        is_running=schedule.is_running(tx),
    )


def backup_views(tx: Tx, paging: Paging) -> Page[BackupView]:
    def view(row: Backup) -> BackupView:
        error = explain_stored(language_for(tx), row.error)
        return BackupView(row.id, row.created_at, row.path, row.size, row.unreadable, error)

    return schedule.list_backups(tx, paging).map(view)


def rotation_view(tx: Tx) -> RotationView:
    require_owner(tx)
    if (row := rotation.latest(tx)) is None:
        return RotationView("never")
    error = explain_stored(language_for(tx), rotation.failure(tx, row))
    return RotationView(
        "done" if row.finished_at else "failed" if error else "running",
        row.row_count,
        row.file_count,
        row.finished_at,
        error,
        row.kept_for,
    )


@router.get("/settings/backups")
def get_backup_schedule(tx: FullTx) -> ScheduleView:
    return schedule_view(tx)


@router.patch("/settings/backups")
def set_backup_schedule(tx: FullTx, body: BackupOptions) -> ScheduleView:
    """Fields that are left out stay as they are. The owner only."""
    schedule.change_options(tx, body.model_dump(exclude_unset=True))
    return schedule_view(tx)


@router.get("/backups")
def list_backups(tx: FullTx, paging: Paged) -> Page[BackupView]:
    return backup_views(tx, paging)


@router.post("/backups", status_code=202)
def back_up_now(tx: FullTx) -> ScheduleView:
    """Write a backup to the schedule's folder."""
    schedule.back_up_now(tx)
    return schedule_view(tx)


@router.get("/keys/rotation")
def get_rotation(tx: FullTx) -> RotationView:
    return rotation_view(tx)


@router.post("/keys/rotation", status_code=202)
def rotate_keys(tx: FullTx) -> RotationView:
    """Encrypt everything under a new key, or go on with an unfinished rotation."""
    rotation.start(tx)
    return rotation_view(tx)


@router.get(
    "/export", response_class=Response, responses={200: {"content": {"application/zip": {}}}}
)
def download_export(caller: Full) -> Response:
    """All of the caller's data as a ZIP file: originals, Markdown, JSON and CSV. Not encrypted."""
    with caller.transaction() as tx:
        now = local_now(tx)
    pieces = export.as_zip(caller.app, caller.user_id, now)
    return ZipDownload(pieces, f"lifeloom-export-{now.date()}.zip")
