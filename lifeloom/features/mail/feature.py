"""What this feature offers."""

from lifeloom.features.mail import imap, outlook, readers, tools
from lifeloom.services.feature import Feature

FEATURE = Feature(
    readers=readers.READERS, connectors=[imap.CONNECTOR, outlook.CONNECTOR], tools=tools.TOOLS
)
