"""What this feature offers."""

from lifeloom.features.phone import connector
from lifeloom.services.feature import Feature

FEATURE = Feature(connectors=[connector.CONNECTOR])
