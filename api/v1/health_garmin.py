"""Signing in to Garmin Connect, the record of its syncs, and its raw replies."""

from dataclasses import dataclass
from datetime import datetime
from typing import Annotated
from uuid import UUID

from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field, StringConstraints

from api.access import Full, Reader
from api.downloads import ZipDownload
from api.routing import FullTx, ReaderTx, Router
from api.v1.common import Paged
from lifeloom.core import outbox
from lifeloom.core.accounts.users import language_for, local_now
from lifeloom.core.language import explain_stored
from lifeloom.core.paging import Page
from lifeloom.core.zip_stream import zipped
from lifeloom.features.health import queries
from lifeloom.features.health.garmin import raw_replies
from lifeloom.features.health.garmin import sign_in as garmin_sign_in
from lifeloom.features.health.garmin.client import GarminConfig, HistoryDays, Region
from lifeloom.features.health.garmin.sign_in import Progress
from lifeloom.features.health.models import SyncStatus

router = Router(prefix="/health/garmin", tags=["health"])


class SignIn(BaseModel):
    email: Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=320)]
    password: str = Field(min_length=1, max_length=1000, repr=False)
    region: Region = "global"
    history_days: HistoryDays = 365


class Code(BaseModel):
    ticket: str = Field(max_length=100_000)
    code: str = Field(min_length=1, max_length=40)


@dataclass(frozen=True)
class SyncView:
    id: UUID
    source_id: UUID
    status: SyncStatus
    started_at: datetime
    finished_at: datetime | None
    requests: int
    changed: int
    failed_kinds: list[str]
    reason: str | None


@router.post("/sign-in")
def sign_in(caller: Full, given: SignIn) -> Progress:
    """Gives a `source_id`, or a `ticket` if Garmin asks for a code. The password is not kept."""
    account = GarminConfig(**given.model_dump(exclude={"password"}), tokens="")
    return garmin_sign_in.begin(caller.app, caller.user_id, account, given.password)


@router.post("/code")
def send_code(caller: Full, given: Code) -> Progress:
    return garmin_sign_in.finish(caller.app, caller.user_id, given.ticket, given.code)


@router.get("/syncs")
def list_syncs(tx: ReaderTx, paging: Paged) -> Page[SyncView]:
    """The runs of the last 90 days."""
    return queries.list_syncs(tx, paging).map(
        lambda run: SyncView(
            **run.model_dump(exclude={"user_id", "created_at", "reason"}),
            started_at=run.created_at,
            reason=explain_stored(language_for(tx), run.reason),
        )
    )


@router.get("/replies", response_class=StreamingResponse)
def export_replies(caller: Reader) -> StreamingResponse:
    """A zip with one JSON file for each kind and day."""
    with caller.transaction() as tx:
        now = local_now(tx)
    files = raw_replies.export(caller.app, caller.user_id)
    return ZipDownload(zipped(files, now), "garmin-replies.zip")


@router.post("/replies/reread", status_code=202)
def reread_replies(tx: FullTx) -> None:
    """Parse the kept replies again, without asking Garmin."""
    outbox.enqueue(tx, raw_replies.REREAD.kind, [outbox.own_subject(tx)])
