"""What this feature offers."""

from lifeloom.features.mcp import toolbox
from lifeloom.services.feature import Feature
from lifeloom.services.gateway.toolbox import ToolSource

FEATURE = Feature(tools=[ToolSource(toolbox.outside_tools)])
