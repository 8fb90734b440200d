"""What this feature offers."""

from lifeloom.features.shell import tools
from lifeloom.services.feature import Feature

FEATURE = Feature(tools=tools.TOOLS)
