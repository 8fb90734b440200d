"""From a file's bytes to its statements, with no database."""

from collections import Counter
from collections.abc import Callable

from lifeloom.core.decoding import decode
from lifeloom.core.errors import InvalidError
from lifeloom.features.ledger.sighting import Sighting, on_local_clock
from lifeloom.features.ledger.statements import files
from lifeloom.features.ledger.statements.camt import is_camt, read_camt
from lifeloom.features.ledger.statements.layout import find_table
from lifeloom.features.ledger.statements.ofx import is_ofx, read_ofx
from lifeloom.features.ledger.statements.reading import Reading, Role
from lifeloom.features.ledger.statements.statement import (
    Answer,
    Columns,
    Doubt,
    Known,
    QuestionError,
    Setting,
    Source,
    Statement,
    check_rows,
)
from lifeloom.features.ledger.statements.table import read_table

type Answers = Callable[[str], Answer]  # for a layout


def read_file(
    name: str,
    data: bytes,
    setting: Setting,
    known: Callable[[Source], Known] = lambda source: Known(),
    password: str | None = None,
) -> list[Statement]:
    """One for each sheet, or file of a zip. None if the file is no statement."""

    def answers(layout: str) -> Answer:
        told = known(Source(layout)).reading or Reading()
        given = {role: n for n, role in enumerate(told.columns or ())}
        return Answer(
            columns=Columns.model_validate(given) if "date" in given else None,
            skip_unreadable=told.is_confirmed,
            **told.model_dump(include={"date_order", "positive", "currency"}),
        )

    try:
        found = read_statements(name, data, setting, answers, password)
    except QuestionError as question:
        doubts: dict[str, Doubt] = {n: n for n in ("columns", "date_order", "positive")}
        headings, *rows = question.preview
        roles: list[Role] = ["ignored"] * len(headings)
        doubtful = Statement("", [], source=Source(question.layout), headings=headings, rows=rows)
        doubtful.verdict, doubtful.reading = "doubtful", Reading(columns=roles)
        doubtful.doubts = [doubts.get(question.topic, "rows")]
        return [doubtful]
    for each in found:
        each.source = Source(each.layout)
    return found


def read_statements(
    name: str, data: bytes, setting: Setting, answers: Answers, password: str | None = None
) -> list[Statement]:
    members = files.unzip(data, password) if files.is_archive(name, data) else [(name, data)]
    statements = [each for _, content in members for each in _read_file(content, setting, answers)]
    if not statements:
        raise InvalidError(
            "No table with dates and amounts was found. Upload a statement as your bank or "
            "payment app exports it."
        )
    check_rows(sum(len(each.sightings) for each in statements))
    distinct: dict[frozenset[str], Statement] = {}  # two sheets may have the same rows
    for statement in statements:
        _identify(statement.sightings)
        for row in statement.sightings:
            row.occurred_at = on_local_clock(row.occurred_at, setting.zone)
        distinct.setdefault(frozenset(each.identity for each in statement.sightings), statement)
    return list(distinct.values())


def _read_file(data: bytes, setting: Setting, answers: Answers) -> list[Statement]:
    if is_ofx(data[:1000]):
        return [read_ofx(decode(data), setting)]
    if is_camt(data[:2000]):
        return [read_camt(data, setting)]
    tables = list(filter(None, map(find_table, files.grids_of(data))))
    # Beside a sheet that is plainly a statement, the others are summaries.
    tables = [each for each in tables if each.is_recognised] or tables[:1]
    return [read_table(table, answers(table.signature), setting) for table in tables]


def _identify(sightings: list[Sighting]) -> None:
    """Rows that are exactly alike are numbered, so two coffees stay two in every export."""
    seen = Counter[str]()
    for each in sightings:
        # To the minute and by the file's own clock: a spreadsheet drops seconds.
        row = f"{each.identity} {each.occurred_at.isoformat()[:16]} {each.flow} {each.currency}"
        seen[row] += 1
        each.identity = f"{row} {seen[row]}"
