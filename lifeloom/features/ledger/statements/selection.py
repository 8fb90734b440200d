"""Which rows are payments. Words raise a suspicion, and the file's arithmetic settles it."""

from collections.abc import Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import pairwise

from lifeloom.features.ledger.statements.amounts import BLANKS
from lifeloom.features.ledger.statements.lines import NOTHING, Line
from lifeloom.features.ledger.statements.marks import Label, label_of, starts_pending, was_made
from lifeloom.features.ledger.statements.reading import Reading
from lifeloom.features.ledger.statements.roles import Columns
from lifeloom.features.ledger.statements.statement import Doubt, Reason

MOST_STATUSES = 3  # unknown ones that are tried each way


@dataclass(frozen=True)
class Suspects:
    """Rows that are either all payments, or all left out for one reason."""

    lines: list[Line]
    reason: Reason
    doubt: Doubt | None = None  # unless the arithmetic decides

    def switch(self) -> None:
        for line in self.lines:
            line.reason = None if line.reason else self.reason


def label_in(line: Line, texts: Sequence[int]) -> tuple[Label, bool] | None:
    """What the row is called. It is surely so called if no other cell names a party."""
    found, has_other = None, False
    for column in texts:
        if label := label_of(line.cells[column]):
            found = label if found is None or label[1] else found
        else:
            has_other = has_other or line.cells[column] not in BLANKS
    return found and (found[0], found[1] and (found[0] in ("opening", "closing") or not has_other))


def select(lines: list[Line], columns: Columns, told: Reading) -> list[Suspects]:
    """Gives each row that is likely no payment its reason, and returns the other possibilities."""
    left, chosen = set(told.leave_out), {*told.take_in, *told.leave_out}
    for line in lines:
        if line.number in left:
            line.reason = "chosen"
        elif not (line.value or line.fee):
            line.reason = line.reason or "zero"
        elif line.number in chosen:
            line.reason = None
    free = [line for line in lines if line.number not in chosen]
    found = [*_summaries(free, columns), *_by_status(free, columns, told)]
    found += _unposted([line for line in free if not line.reason], columns)
    found += _idle([line for line in free if not line.reason], columns)
    return [each for each in found if each.lines]


def _summaries(lines: list[Line], columns: Columns) -> list[Suspects]:
    texts = columns.of("merchant", "payer", "payee", "note", "type")
    everywhere = range(len(columns.roles))
    sure, unsure, alike, undated = (list[Line]() for _ in range(4))
    sums = _Sums(lines)
    for line in lines:
        label = label_in(
            line, texts if line.is_dated and any(line.cells[n] for n in texts) else everywhere
        )
        if label and (label[1] or not line.is_dated or sums.explain(line, label[0])):
            line.reason = "summary"
            if line.value and line.is_dated:
                is_sure = label[0] not in ("total", "balance") or sums.explain(line, label[0])
                (sure if is_sure else unsure).append(line)
            sums.close()
        elif line.reason:
            continue
        elif not line.is_dated and sums.explain(line, "total"):
            line.reason = "summary"
        else:
            sums.add(line)
            alike += [line] if label else []
            undated += [] if line.is_dated else [line]
    found = [Suspects(sure, "summary"), Suspects(unsure, "summary", "rows")]
    found += [Suspects([line], "summary") for line in alike[:2]]
    last = max((line.number for line in lines if line.is_dated and line.value), default=0)
    trailing = [line for line in undated if line.number > last]
    found += [Suspects(undated, "summary", "rows"), Suspects(trailing, "summary", "rows")]
    return [*found, _unnamed([line for line in lines if not line.reason])]


class _Sums:
    """What a total, or a balance in the column of amounts, could come to."""

    def __init__(self, lines: list[Line]) -> None:
        self._all, self._block = [NOTHING, NOTHING], [NOTHING, NOTHING]  # in and out
        self._ends = lines[:1] + lines[-1:]
        self._lines = lines

    def add(self, line: Line) -> None:
        self._all[line.flow < 0] += line.flow
        self._block[line.flow < 0] += line.flow

    def close(self) -> None:
        self._block = [NOTHING, NOTHING]

    def explain(self, line: Line, label: Label) -> bool:
        if label in ("opening", "closing"):
            return any(line is end for end in self._ends)
        if label == "balance" or not line.value:
            return False
        sums = [*self._all, sum(self._all), *self._block, sum(self._block)]
        if line is self._ends[0]:
            sums.append(sum(each.flow for each in self._lines[1:]))
        return abs(line.flow) in map(abs, sums)


def _unnamed(paid: list[Line]) -> Suspects:
    """A total, or a pair of balances, in words that are not known."""
    found = list[Line]()
    if len(paid) > 2:
        first, *middle, last = paid
        between = sum((line.flow for line in middle), Decimal())
        if first.balance is not None or not between:
            pass
        elif len(middle) > 1 and between in (last.flow - first.flow, first.flow - last.flow):
            found = (
                [last] if between + first.flow == last.flow and first.flow < 0 else [first, last]
            )
        elif between + first.flow == last.flow and last.flow % 1:
            found = [last]
    for line in found:
        line.reason = "summary"
    return Suspects(found, "summary", "rows")


def _by_status(lines: list[Line], columns: Columns, told: Reading) -> list[Suspects]:
    by_value, statuses = dict[str, list[Line]](), columns.of("status")
    for line in lines:
        if line.reason in (None, "unreadable"):
            for column in statuses:
                by_value.setdefault(line.cells[column], []).append(line)
    unmade, unknown = list[Line](), list[list[Line]]()
    for value, own in by_value.items():
        is_made = told.statuses.get(value, was_made(value))
        if is_made is False:
            unmade += [e for e in own if was_made(value) is False and not e.reason]
            for line in own:
                line.reason = "status"
        elif is_made is None and value not in BLANKS and len(by_value) > 1:
            unknown.append(own)
    # A row that is called pending may be in the balance all the same.
    found = [Suspects([line for line in unmade if line.balance is not None], "status")]
    unknown.sort(key=len)
    return found + [
        Suspects([line for line in own if not line.reason], "status", "statuses")
        for own in unknown[:MOST_STATUSES]
    ]


def _unposted(paid: list[Line], columns: Columns) -> list[Suspects]:
    """Rows that look pending, though no status says so."""
    texts, days = columns.of("merchant", "note", "type"), columns.of("date", "posted")
    status = columns.first("status")
    said = [line for line in paid if any(starts_pending(line.cells[n]) for n in texts)]
    if starts_pending(" ".join(columns.table.title[-1] if columns.table.title else ())):
        said = paid
    for line in said:
        line.reason = "status"
    blank = [
        line
        for column in days[1:2]
        for line in paid
        if line.cells[column] in BLANKS
        and line.is_dated
        and not (line.reason or status(line.cells))
    ]
    if 2 * len(blank) > len(paid) or columns.table.is_printed:
        blank = []
    for line in blank:
        line.reason = "status"
    return [Suspects(said, "status", "rows"), Suspects(blank, "status", "rows")]


def _idle(paid: list[Line], columns: Columns) -> list[Suspects]:
    """Rows with no balance, or with that of the row above or below."""
    if not columns.of("balance"):
        return []
    balances, status = {line.balance for line in paid}, columns.first("status")
    pairs = [(a, b) for a, b in pairwise(paid) if a.balance == b.balance is not None]
    groups = [[line for line in paid if line.balance is None], *map(list, zip(*pairs, strict=True))]
    return [
        Suspects(group, "no_effect")
        for group in groups
        if len(balances) > 1 and not any(was_made(status(line.cells)) for line in group)
    ]
