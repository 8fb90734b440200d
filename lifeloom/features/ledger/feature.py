"""What this feature offers."""

from lifeloom.core.language import marked
from lifeloom.features.ledger import alerts, booking, digest, model_questions, reviews, tools
from lifeloom.features.ledger.accounts import upgrading
from lifeloom.features.ledger.accounts.tools import TOOLS as ACCOUNT_TOOLS
from lifeloom.features.ledger.statements import reader
from lifeloom.features.ledger.texts import payments
from lifeloom.services.feature import Feature
from lifeloom.services.feed.digest import Section
from lifeloom.services.hooks import BeforeExpiry

FEATURE = Feature(
    readers=[reader.READER, reader.OTHER_TABLES],
    tools=[*tools.TOOLS, *ACCOUNT_TOOLS],
    jobs=[
        payments.FIND,
        model_questions.SETTLE,
        model_questions.CATEGORISE,
        booking.RESTATE,
        alerts.WATCH,
        upgrading.UPGRADE,
    ],
    digest=[Section(marked("Money"), digest.lines, place=40)],
    reviews=reviews.KINDS,
    hooks=[BeforeExpiry(booking.outlive)],
)
