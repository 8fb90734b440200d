"""Every router of the console.

Pages only read. To change something, an element names an API call in `data-api` (see
static/actions.js), so the console and the API share one set of rules.
"""

from api.console import (
    agenda,
    backups,
    chat,
    chat_apps,
    detail,
    feed,
    health,
    inbox,
    ledger,
    library,
    mcp_servers,
    memory,
    search,
    settings,
    share_target,
    signin,
    sources,
    stories,
    today,
    welcome,
    work,
)

ROUTERS = [
    signin.router,
    today.router,
    welcome.router,
    library.router,
    detail.router,
    share_target.router,
    work.router,
    search.router,
    chat.router,
    memory.router,
    feed.router,
    inbox.router,
    agenda.router,
    ledger.router,
    health.router,
    stories.router,
    chat_apps.router,
    mcp_servers.router,
    backups.router,
    sources.router,
    settings.router,
]
