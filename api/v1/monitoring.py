"""Metrics for Prometheus."""

from fastapi import APIRouter, Response
from fastapi.responses import PlainTextResponse

from api.access import Monitor
from lifeloom.core.accounts.users import require_owner

router = APIRouter(tags=["status"])


@router.get("/metrics", response_class=PlainTextResponse)
def get_metrics(caller: Monitor) -> Response:
    """Owner only. The totals of every API and worker process."""
    with caller.transaction() as tx:
        require_owner(tx)
    from lifeloom.core.prometheus import exposition

    return PlainTextResponse(exposition(caller.app), media_type="text/plain; version=0.0.4")
