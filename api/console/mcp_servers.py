"""The MCP page."""

from fastapi import APIRouter, Response

from api.access import Full
from api.console.rendering import render
from api.v1 import accounts, mcp_servers
from lifeloom.core.accounts.models import Scope
from lifeloom.core.accounts.users import is_owner
from lifeloom.core.paging import Paging

router = APIRouter()


@router.get("/settings/mcp")
def mcp_page(caller: Full) -> Response:
    tokens = accounts.list_tokens(caller, Paging(limit=200)).items
    servers = mcp_servers.list_servers(caller).items
    with caller.transaction() as tx:
        return render(
            tx,
            "mcp_servers/settings.html",
            address=f"{caller.app.settings.url}/mcp",
            tokens=[token for token in tokens if token.scope in (Scope.ASSISTANT, Scope.READ)],
            servers=servers,
            is_owner=is_owner(tx),
        )
