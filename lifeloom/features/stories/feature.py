"""What this feature offers."""

from lifeloom.features.stories import reflecting, tools
from lifeloom.services.feature import Feature

FEATURE = Feature(tools=tools.TOOLS, jobs=[reflecting.REFLECT])
