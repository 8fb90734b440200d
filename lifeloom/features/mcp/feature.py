"""What this feature offers."""

from lifeloom.features.mcp import tools
from lifeloom.services.feature import Feature
from lifeloom.services.gateway.toolbox import ToolSource

FEATURE = Feature(tools=[ToolSource(tools.outside_tools)])
