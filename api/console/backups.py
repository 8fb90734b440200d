"""The page of backups, key rotation and the export."""

from fastapi import Response

from api.console.rendering import render
from api.routing import FullTx, Router
from api.v1.backups import backup_views, rotation_view, schedule_view
from lifeloom.core.accounts.users import is_owner
from lifeloom.core.paging import Paging

router = Router()


@router.get("/settings/backups")
def backups_page(tx: FullTx) -> Response:
    if not is_owner(tx):
        return render(tx, "backups/settings.html", schedule=None)
    return render(
        tx,
        "backups/settings.html",
        schedule=schedule_view(tx),
        backups=backup_views(tx, Paging(limit=5)).items,
        rotation=rotation_view(tx),
    )
