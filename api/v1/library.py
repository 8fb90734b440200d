"""Acting on many uploads and events at once."""

from uuid import UUID

from pydantic import BaseModel, Field

from api.routing import FullTx, Router
from lifeloom.services.intake import library

router = Router(prefix="/library", tags=["uploads"])


class BulkAction(BaseModel):
    action: library.Action
    ids: list[UUID] = Field(max_length=200, description="of uploads or events")


@router.post("/actions", status_code=204)
def act_on_many(tx: FullTx, body: BulkAction) -> None:
    library.act_on(tx, body.action, body.ids)
