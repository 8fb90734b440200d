"""Background work as the console shows it: what waits, what failed, and what the agent did."""

from fastapi import APIRouter, Request, Response

from api.access import Full
from api.console.rendering import render
from api.v1 import status
from api.v1.common import Paged
from lifeloom.core.accounts.users import is_owner, language_for
from lifeloom.core.outbox import jobs
from lifeloom.core.paging import Paging
from lifeloom.services.gateway import audit
from lifeloom.status import status_of

router = APIRouter()


@router.get("/fragments/status")
def status_banner(caller: Full) -> Response:
    with caller.transaction() as tx:
        return render(tx, "status.html", status=status_of(tx, language_for(tx)))


@router.get("/settings/activity")
def activity_page(caller: Full, request: Request, paging: Paged, reads: bool = False) -> Response:
    with caller.transaction() as tx:
        ui = request.app.state.temporal_ui if is_owner(tx) else None
        workflows = f"{ui}/namespaces/{caller.app.settings.temporal_namespace}/workflows"

        def run_of(kind: str) -> str:
            """A queue has one workflow; other kinds are found by their type."""
            if kind in jobs():
                return f"{workflows}/{kind}-user-{caller.user_id}"
            return f"{workflows}?query=WorkflowType%3D%22{kind.capitalize()}%22"

        return render(
            tx,
            "settings/activity.html",
            entries=audit.list_entries(tx, paging, with_reads=reads),
            reads=reads,
            status=status_of(tx, language_for(tx)),
            failures=status.failures(tx, Paging(), language_for(tx)).items,
            temporal_ui=ui,
            run_of=run_of,
        )
