"""What this feature offers."""

from lifeloom.features.mail import digest, imap, outlook, reader, tools, upgrading
from lifeloom.services.feature import Feature

FEATURE = Feature(
    readers=reader.READERS,
    connectors=[imap.CONNECTOR, outlook.CONNECTOR],
    tools=tools.TOOLS,
    jobs=[upgrading.UPGRADE],
    digest=digest.SECTIONS,
)
