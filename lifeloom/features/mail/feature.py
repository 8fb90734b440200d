"""What this feature offers."""

from lifeloom.features.mail import imap, outlook, reader, tools
from lifeloom.services.feature import Feature

FEATURE = Feature(
    readers=reader.READERS, connectors=[imap.CONNECTOR, outlook.CONNECTOR], tools=tools.TOOLS
)
