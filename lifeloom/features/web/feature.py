"""What this feature offers."""

from lifeloom.features.web import search_tool, webhook_tools
from lifeloom.services.feature import Feature

FEATURE = Feature(tools=[*search_tool.TOOLS, *webhook_tools.TOOLS])
