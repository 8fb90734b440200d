"""The features. None imports another; each declares what it offers in its `feature.py`."""

# In this order tools are offered, and readers are asked whether a file is theirs.
NAMES = (
    "lookup",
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
    "web",
    "shell",
    "chat_apps",
    "mcp",
    "backups",
)
