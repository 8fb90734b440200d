"""Every router under /api/v1."""

from api.v1 import (
    accounts,
    agent_settings,
    approvals,
    chat,
    conversations,
    events,
    memories,
    model,
    notes,
    push,
    retention,
    reviews,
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
    notes.router,
    todos.router,
    push.router,
    retention.router,
    memories.router,
    reviews.router,
    agent_settings.router,
    model.router,
    accounts.router,
]
