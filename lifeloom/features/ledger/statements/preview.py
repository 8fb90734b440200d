"""The one screen: a file's rows as they would be booked, and every choice behind them."""

from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from uuid import UUID

from lifeloom.core.accounts.users import language_for
from lifeloom.core.app import App
from lifeloom.core.language import Language, translate
from lifeloom.features.ledger.accounts.models import AccountType
from lifeloom.features.ledger.money import exact
from lifeloom.features.ledger.sighting import Direction, Kind
from lifeloom.features.ledger.statements.answers import EVERY_PART, Answer, answered
from lifeloom.features.ledger.statements.imports import need_import
from lifeloom.features.ledger.statements.opening import Opening, Placed
from lifeloom.features.ledger.statements.reading import Reading
from lifeloom.features.ledger.statements.statement import (
    Balance,
    Check,
    LeftOut,
    Proof,
)
from lifeloom.features.ledger.statements.wording import DOUBT_TEXTS
from lifeloom.services.events.models import Upload
from lifeloom.services.intake.originals import open_original

ROWS_SHOWN = 50
SAMPLES = 3


@dataclass(frozen=True)
class RowView:
    line: int
    day: date
    merchant: str
    amount: Decimal
    currency: str
    kind: Kind
    direction: Direction


@dataclass(frozen=True)
class ColumnView:
    heading: str
    samples: list[str]


@dataclass(frozen=True)
class Total:
    currency: str
    money_in: Decimal
    money_out: Decimal


@dataclass(frozen=True)
class PartPreview:
    account_id: UUID | None  # None if it would be opened
    account: str
    account_type: AccountType
    doubts: list[str]  # why the file was not booked unasked
    can_be_booked: bool
    reading: Reading | None  # None if the format leaves no choice
    assumed_currency: str | None
    columns: list[ColumnView]
    totals: list[Total]
    row_count: int
    rows: list[RowView]
    left_out_count: int
    left_out: list[LeftOut]
    proofs: list[Proof]
    checks: list[Check]
    opening: Balance | None
    closing: Balance | None


@dataclass(frozen=True)
class Preview:
    parts: list[PartPreview]  # one for each statement in the file


def preview(
    app: App,
    user_id: int,
    import_id: UUID,
    answer: Answer,
    skip: int = 0,
    limit: int = ROWS_SHOWN,
) -> Preview:
    """What answering so, with `is_confirmed`, would book."""
    with app.transaction(user_id) as tx:
        outcome, upload = need_import(tx, import_id).outcome, tx.need(Upload, import_id)
        language = language_for(tx)
    opening = Opening(
        app, upload, answered(outcome, answer.model_copy(update={"is_confirmed": True}))
    )
    placed, shown = opening.read(open_original(app, upload).read()), slice(skip, skip + limit)
    doubts = outcome.get("doubts", {})
    return Preview(
        [
            _part(e, doubts.get(e.part.key) or doubts.get(EVERY_PART, []), language, shown)
            for e in placed
        ]
    )


def _part(placed: Placed, doubts: list[str], language: Language, shown: slice) -> PartPreview:
    statement, account = placed.statement, placed.proposal.account
    lines = statement.lines or [0] * len(statement.sightings)
    sure = [(n, e) for n, e in zip(lines, statement.sightings, strict=True) if e.standing == "sure"]
    return PartPreview(
        None if placed.is_new else account.id,
        account.name,
        account.type,
        [translate(language, DOUBT_TEXTS[each]) for each in doubts or statement.doubts],
        statement.verdict != "doubtful",
        statement.reading,
        statement.assumed_currency,
        [
            ColumnView(name, _samples(statement.rows, n))
            for n, name in enumerate(statement.headings)
        ],
        [Total(c, exact(e["in"]), exact(e["out"])) for c, e in statement.totals().items()],
        len(sure),
        [
            RowView(n, e.day, e.merchant, exact(e.amount), e.currency, e.kind, e.direction)
            for n, e in sure[shown]
        ],
        len(statement.left_out),
        statement.left_out[shown],
        statement.proofs,
        statement.checks,
        statement.opening,
        statement.closing,
    )


def _samples(rows: list[list[str]], column: int) -> list[str]:
    cells = (row[column][:60] for row in rows[:200] if column < len(row) and row[column])
    return list(dict.fromkeys(cells))[:SAMPLES]
