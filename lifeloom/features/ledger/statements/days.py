"""Dates a table's rows."""

from collections.abc import Sequence

from lifeloom.features.ledger.statements import dates
from lifeloom.features.ledger.statements.amounts import BLANKS
from lifeloom.features.ledger.statements.date_order import Clues, Dating, dating_of
from lifeloom.features.ledger.statements.lines import Line
from lifeloom.features.ledger.statements.marks import starts_pending
from lifeloom.features.ledger.statements.reading import Reading
from lifeloom.features.ledger.statements.roles import Columns
from lifeloom.features.ledger.statements.statement import Setting


def set_days(
    lines: Sequence[Line], columns: Columns, setting: Setting, told: Reading, name: str
) -> Dating:
    """A row with no date has that of the row above. `told` gives the currency and decimal mark."""
    table, found = columns.table, columns.of("date", "posted")
    places = [next((n for n in found if line.cells[n] not in BLANKS), -1) for line in lines]
    moments = [
        dates.split_moment(line.cells[n]) if n >= 0 else ("", None)
        for line, n in zip(lines, places, strict=True)
    ]
    names = {columns.first("merchant", "note")(row).rstrip("0123456789/ ") for row in table.sample}
    clues = Clues(
        [day for day, _ in moments if dates.is_date(day, is_expected=True)],
        [
            (dates.split_moment(row[found[0]])[0], dates.split_moment(row[column])[0])
            for column in found[1:2]
            for row in table.sample
        ],
        f"{table.title_text}\n{name}",
        told.currency,
        told.decimal_mark == ",",
        len(names),
    )
    dating = dating_of(clues, setting.today, told.date_order)
    clocks, posted = columns.of("time")[:1], columns.of("posted")
    days = [dates.parse_day(text, dating.order, dating.latest) for text, _ in moments]
    last = next(filter(None, days), setting.today)
    for line, column, day, (_, clock) in zip(lines, places, days, moments, strict=True):
        line.is_dated, last = day is not None, day or last
        clock = clock or (dates.parse_clock(line.cells[clocks[0]]) if clocks else None)
        line.occurred_at, has_time = dates.at(last, clock, setting.zone)
        line.timing = "exact" if has_time else "posted" if column in posted else "day"
        if day is None and column >= 0 and line.value:
            line.reason = "status" if starts_pending(line.cells[column]) else "unreadable"
        elif day and not line.is_readable:
            line.reason = "unreadable"
    return dating
