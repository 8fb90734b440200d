"""Acting on many uploads and events at once."""

from uuid import UUID

from fastapi import APIRouter
from pydantic import BaseModel, Field

from api.access import Full
from lifeloom.services.intake import library

router = APIRouter(prefix="/library", tags=["uploads"])


class BulkAction(BaseModel):
    action: library.Action
    ids: list[UUID] = Field(max_length=200, description="of uploads or events")


@router.post("/actions", status_code=204)
def act_on_many(caller: Full, body: BulkAction) -> None:
    with caller.transaction() as tx:
        library.act_on(tx, body.action, body.ids)
