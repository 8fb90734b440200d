"""The app's calls about itself and its screenshots."""

from typing import Annotated

from fastapi import Form, Query, UploadFile
from pydantic import BaseModel, Field

from api.android.address import App, AppTx
from api.large_files import LargeFileRoute
from api.routing import Router
from lifeloom.features.phone import android
from lifeloom.services.notify.receivers import register_device

router = Router(prefix="/api", route_class=LargeFileRoute)
YEAR_9000 = 221_845_392_000_000
DeviceId = Annotated[str, Field(min_length=1, max_length=300)]
Milliseconds = Annotated[int, Form(le=YEAR_9000)]


class Registration(BaseModel):
    device_id: DeviceId
    token: str = Field(default="", max_length=4000)
    device_name: str = Field(default="", max_length=300)


@router.get("/health")
def health(caller: App) -> dict[str, str]:
    return {"status": "ok"}


@router.get("/photos/sync-state")
def get_mark(caller: App, device_id: Annotated[DeviceId, Query()]) -> dict[str, int | str]:
    with caller.transaction() as tx:
        mark = android.report_mark(tx, caller.credential, device_id)
    return {"device_id": device_id, "last_synced_ts_ms": mark.reported, "total_synced": mark.total}


@router.post("/photos/sync-state")
def set_mark(
    caller: App, device_id: Annotated[DeviceId, Form()], since_ms: Milliseconds = 0
) -> dict[str, str]:
    with caller.transaction() as tx:
        android.set_mark(tx, caller.credential, device_id, max(since_ms, 0))
    return {"status": "ok"}


@router.post("/photos/upload")
def upload_photo(
    caller: App,
    file: UploadFile,
    device_id: Annotated[DeviceId, Form()],
    local_media_store_id: Annotated[int, Form()] = 0,
    original_timestamp: Milliseconds = 0,
) -> dict[str, bool | int | str]:
    name = file.filename or ""
    photo = android.Photo(device_id, local_media_store_id, max(original_timestamp, 0), name)
    with caller.transaction() as tx:
        number, is_new = android.take_photo(tx, caller.credential, photo, file.file)
    return {"id": max(number, 1), "filename": name, "dedup": not is_new}


@router.post("/push/register")
def register(tx: AppTx, body: Registration) -> dict[str, str]:
    register_device(tx, body.device_id, body.token or body.device_id, body.device_name)
    return {"status": "ok"}
