"""Every router under /api/v1."""

from api.v1 import (
    accounts,
    agent_settings,
    approvals,
    chat,
    conversations,
    events,
    model,
    search,
    status,
    todos,
    uploads,
)

ROUTERS = [
    status.router,
    uploads.router,
    events.router,
    search.router,
    chat.router,
    conversations.router,
    approvals.router,
    todos.router,
    agent_settings.router,
    model.router,
    accounts.router,
]
