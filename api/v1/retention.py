"""How long things are kept."""

from typing import Annotated

from fastapi import Query

from api.routing import FullTx, Router
from lifeloom.core.accounts import preferences
from lifeloom.services.maintenance import retention
from lifeloom.services.maintenance.retention import Retention

router = Router(prefix="/settings/retention", tags=["retention"])


@router.get("")
def get_retention(tx: FullTx) -> Retention:
    return preferences.load(tx, Retention)


@router.get("/preview")
def preview_retention(
    tx: FullTx, keep_days: Annotated[int, Query(ge=1, le=36_500)]
) -> retention.Preview:
    """What would be deleted now with this setting."""
    return retention.preview(tx, keep_days)


@router.patch("")
def set_retention(tx: FullTx, body: Retention) -> retention.Preview | None:
    """Answers with what the next maintenance will delete. Null keeps everything."""
    preferences.save(tx, body)
    return retention.preview(tx, body.keep_days) if body.keep_days else None
