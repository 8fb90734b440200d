"""What this feature offers."""

from lifeloom.features.web import tools
from lifeloom.services.feature import Feature

FEATURE = Feature(tools=tools.TOOLS)
