"""Every router under /api/v1, in the order of the schema."""

from importlib import import_module

_MODULES = (
    "status",
    "uploads",
    "events",
    "library",
    "search",
    "chat",
    "conversations",
    "approvals",
    "notes",
    "todos",
    "notifications",
    "retention",
    "memories",
    "reviews",
    "sources",
    "phones",
    "agenda",
    "ledger",
    "health",
    "stories",
    "chat_apps",
    "mcp_servers",
    "backups",
    "agent_settings",
    "model",
    "accounts",
    "users",
    "monitoring",
)
ROUTERS = [import_module(f"api.v1.{name}").router for name in _MODULES]
