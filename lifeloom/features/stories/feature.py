"""What this feature offers."""

from lifeloom.features.stories import reflection, tools
from lifeloom.services.feature import Feature

FEATURE = Feature(tools=tools.TOOLS, jobs=[reflection.REFLECT])
