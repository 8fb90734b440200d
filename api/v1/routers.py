"""Every router under /api/v1."""

from api.v1 import accounts, events, model, search, status, uploads

ROUTERS = [
    status.router,
    uploads.router,
    events.router,
    search.router,
    model.router,
    accounts.router,
]
