"""The features. None imports another; each declares what it offers in its `feature.py`."""

# A file goes to the first reader that accepts it, in this order.
NAMES = (
    "images",
    "documents",
    "mail",
    "phone",
    "calendar",
    "vault",
    "health",
    "ledger",
    "stories",
    "insights",
    "lookup",
    "web",
    "shell",
    "chat_apps",
    "mcp",
    "backups",
)
