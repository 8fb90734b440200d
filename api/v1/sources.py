"""Mail accounts, calendars, folders, phones and other sources."""

from dataclasses import dataclass
from typing import Annotated, Any
from uuid import UUID

from fastapi import Response
from pydantic import BaseModel, StringConstraints

from api.access import Full, Reader
from api.routing import FullTx, ReaderTx, Router
from api.v1.common import Paged
from lifeloom.core.accounts.users import reach_of
from lifeloom.core.errors import LifeloomError
from lifeloom.core.paging import Page
from lifeloom.features.mail import outlook
from lifeloom.services.sources import items, managing
from lifeloom.services.sources.connector import connectors
from lifeloom.services.sources.managing import SourceView

router = Router(prefix="/sources", tags=["sources"])
Name = Annotated[str, StringConstraints(strip_whitespace=True, max_length=200)]


class NewSource(BaseModel):
    kind: str
    name: Name = ""
    config: dict[str, Any] = {}


class SourceChange(BaseModel):
    name: Name | None = None
    config: dict[str, Any] | None = None
    paused: bool | None = None


@dataclass(frozen=True)
class SourceKind:
    kind: str
    title: str
    about: str
    config: dict[str, Any]  # a JSON schema


@dataclass(frozen=True)
class Unread:
    id: UUID
    key: str
    error: str


@router.get("/kinds")
def list_kinds(caller: Reader) -> Page[SourceKind]:
    return Page(
        [
            SourceKind(each.kind, each.title, each.about, each.config.model_json_schema())
            for each in connectors().values()
        ]
    )


@router.get("")
def list_sources(tx: ReaderTx) -> Page[SourceView]:
    return Page(managing.views(tx, managing.sources_of(tx)))


@router.post("/test", status_code=204)
def try_source(caller: Full, new: NewSource) -> None:
    """Try settings without saving them."""
    managing.check(caller.app, caller.user_id, new.kind, new.config)


@router.post("/outlook/sign-in")
def begin_outlook_sign_in(caller: Full, application: outlook.Application) -> outlook.Invitation:
    """Once the user has entered `user_code`, add the source with `device_code`."""
    with caller.transaction() as tx:
        reach = reach_of(tx)
    return outlook.begin_sign_in(reach, application)


@router.post("", status_code=201)
def add_source(caller: Full, new: NewSource) -> SourceView:
    """Saved only if the connection works. The first sync starts at once."""
    config = managing.check(caller.app, caller.user_id, new.kind, new.config)
    with caller.transaction() as tx:
        return managing.views(tx, [managing.add(tx, new.kind, config, new.name)])[0]


@router.get("/{source_id}")
def get_source(tx: ReaderTx, source_id: UUID) -> SourceView:
    return managing.view_source(tx, source_id)


@router.patch("/{source_id}")
def change_source(caller: Full, source_id: UUID, change: SourceChange) -> SourceView:
    """A secret that is left out is kept, unless the address changes."""
    config = None
    if change.config is not None:
        config = managing.check_changes(caller.app, caller.user_id, source_id, change.config)
    with caller.transaction() as tx:
        changed = managing.change(tx, source_id, config, change.name, change.paused)
        return managing.views(tx, [changed])[0]


@router.delete("/{source_id}", status_code=204)
def remove_source(tx: FullTx, source_id: UUID, erase: bool = False) -> None:
    """What it brought in stays, unless `erase` is set."""
    managing.remove(tx, source_id, erase)


@router.post("/{source_id}/sync", status_code=202)
def sync_source(tx: FullTx, source_id: UUID) -> SourceView:
    """Sync now, and try again whatever could not be read."""
    managing.sync_now(tx, source_id)
    return managing.view_source(tx, source_id)


@router.get("/{source_id}/unread")
def list_unread(tx: ReaderTx, source_id: UUID, paging: Paged) -> Page[Unread]:
    return items.list_unread(tx, source_id, paging).map(
        lambda item: Unread(item.id, item.key, str(LifeloomError(**item.error)))
    )


@router.get("/unread/{item_id}/raw", response_class=Response)
def download_unread(tx: ReaderTx, item_id: UUID) -> Response:
    raw = items.read_raw(tx, item_id)
    return Response(
        raw,
        media_type="application/octet-stream",
        headers={"Content-Disposition": "attachment"},
    )
