"""The first released schema, less the triggers that the next revision replaces."""

import re
from importlib import import_module

from alembic import op

from lifeloom.core.migrations.tables import protect

revision = "0016"
down_revision = None

# Each refers only to the tables of those before it.
_SERVICES = ("instance", "events", "search", "agent", "memory", "feed")
_FEATURES = ("ledger", "health", "chat_apps", "stories")
# Whose a row is, where no `user_id` says so. The system is user 0.
_OWNERS = {"users": "id", "counters": "0", "password_attempts": "0"}
# A bot serves several users, and must find the one to whom a message belongs.
_OF_BOTS = {"bots", "link_codes", "chats", "incoming", "outgoing"}
_SYSTEM_SEES = {"users", "tokens", "tasks", *_OF_BOTS}


def upgrade() -> None:
    for area in (*_SERVICES, *_FEATURES):
        sql = import_module(f"lifeloom.core.migrations.baseline.{area}").SQL
        op.execute(sql)
        for table in re.findall(r"CREATE (?:UNLOGGED )?TABLE (\w+)", sql):
            if table != "instance":
                protect(table, _OWNERS.get(table, "user_id"), system_sees_all=table in _SYSTEM_SEES)
