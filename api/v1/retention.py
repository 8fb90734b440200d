"""How long things are kept."""

from typing import Annotated

from fastapi import APIRouter, Query

from api.access import Full
from lifeloom.core.accounts import preferences
from lifeloom.services.maintenance import retention
from lifeloom.services.maintenance.retention import Retention

router = APIRouter(prefix="/settings/retention", tags=["retention"])


@router.get("")
def get_retention(caller: Full) -> Retention:
    with caller.transaction() as tx:
        return preferences.load(tx, Retention)


@router.get("/preview")
def preview_retention(
    caller: Full, keep_days: Annotated[int, Query(ge=1, le=36_500)]
) -> retention.Preview:
    """What would be deleted now with this setting."""
    with caller.transaction() as tx:
        return retention.preview(tx, keep_days)


@router.patch("")
def set_retention(caller: Full, body: Retention) -> retention.Preview | None:
    """Answers with what the next maintenance will delete. Null keeps everything."""
    with caller.transaction() as tx:
        preferences.save(tx, body)
        return retention.preview(tx, body.keep_days) if body.keep_days else None
