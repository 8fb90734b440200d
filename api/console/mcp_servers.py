"""The MCP page."""

from fastapi import Response

from api.console.rendering import render
from api.routing import FullTx, Router
from api.v1 import accounts, mcp_servers
from lifeloom.core.accounts.models import Scope
from lifeloom.core.accounts.users import is_owner
from lifeloom.core.paging import Paging

router = Router()


@router.get("/settings/mcp")
def mcp_page(tx: FullTx) -> Response:
    tokens = accounts.list_tokens(tx, Paging(limit=200)).items
    return render(
        tx,
        "mcp_servers/settings.html",
        address=f"{tx.app.settings.url}/mcp",
        tokens=[token for token in tokens if token.scope in (Scope.ASSISTANT, Scope.READ)],
        servers=mcp_servers.list_servers(tx).items,
        is_owner=is_owner(tx),
    )
