"""Reads a file as the ledger would, with no database."""

from datetime import UTC, date
from decimal import Decimal
from pathlib import Path

from lifeloom.features.ledger.statements.parsing import read_file
from lifeloom.features.ledger.statements.reading import Reading
from lifeloom.features.ledger.statements.statement import Known, Setting

SETTING = Setting(UTC, date(2027, 1, 4), "USD")
REPORTED = Path(__file__).parent / "reported"


def read(data, name="statement.csv", password=None, type=None, balance=None, **reading):
    data = data.encode() if isinstance(data, str) else data
    known = Known(Reading(**reading) if reading else None, type, balance=balance)
    [statement] = read_file(name, data, SETTING, lambda source: known, password)
    return statement


def booked(statement):
    return [
        (f"{each.occurred_at:%m-%d}", each.kind, each.amount, each.currency)
        for each in statement.sightings
        if each.standing == "sure"
    ]


def flows(statement):
    return [(row.day, Decimal(row.flow) / 1000) for row in statement.sightings]
