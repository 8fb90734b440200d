"""The user's choices about what the agent may do."""

from typing import ClassVar

from pydantic import Field

from lifeloom.core.accounts.preferences import Preferences
from lifeloom.services.gateway.tool import ToolSet


class AgentOptions(Preferences):
    group: ClassVar[str] = "agent"
    environment: ClassVar[dict[str, str]] = {"approval_hours": "approval_hours"}

    tool_set: ToolSet = "all"
    approval_hours: float = Field(default=24, gt=0, le=720)
