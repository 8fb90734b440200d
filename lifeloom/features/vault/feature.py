"""What this feature offers."""

from lifeloom.features.vault import connector, tools
from lifeloom.services.feature import Feature

FEATURE = Feature(connectors=[connector.CONNECTOR], tools=tools.TOOLS)
