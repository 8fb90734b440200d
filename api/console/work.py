"""Background work as the console shows it: what waits, what failed, and what the agent did."""

from fastapi import Request, Response

from api.console.rendering import render
from api.console.temporal_links import temporal_links
from api.routing import FullTx, Router
from api.v1.common import Paged
from lifeloom.core import failures
from lifeloom.core.accounts.users import language_for
from lifeloom.core.paging import Paging
from lifeloom.services.gateway import audit
from lifeloom.services.status import status_of

router = Router()


@router.get("/fragments/status")
def status_banner(tx: FullTx) -> Response:
    return render(tx, "status.html", status=status_of(tx, language_for(tx)))


@router.get("/settings/activity")
def activity_page(tx: FullTx, request: Request, paging: Paged, reads: bool = False) -> Response:
    return render(
        tx,
        "settings/activity.html",
        entries=audit.list_entries(tx, paging, with_reads=reads),
        reads=reads,
        status=status_of(tx, language_for(tx)),
        failures=failures.list_failures(tx, Paging(), language_for(tx)).items,
        temporal=temporal_links(request, tx),
    )
