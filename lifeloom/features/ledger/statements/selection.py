"""Which rows are payments. Words raise a suspicion, and the file's arithmetic settles it."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from lifeloom.features.ledger.statements.amounts import BLANKS
from lifeloom.features.ledger.statements.lines import NOTHING, Line
from lifeloom.features.ledger.statements.marks import Label, label_of, starts_pending, was_made
from lifeloom.features.ledger.statements.reading import Reading
from lifeloom.features.ledger.statements.roles import MONEY, Columns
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
    found.append(_under_pending(free, columns))
    found += _unposted([line for line in free if not line.reason], columns)
    found += _idle([line for line in free if not line.reason], columns)
    return [each for each in found if each.lines]


def lack_amounts(lines: list[Line], columns: Columns) -> list[Line]:
    """Rows that are dated as payments are, and have no figure for an amount, not even a zero."""
    money, status, every = columns.of(*MONEY), columns.first("status"), range(len(columns.roles))
    return [
        line
        for line in lines
        if line.reason == "zero"
        and line.is_dated
        and all(line.cells[n] in BLANKS for n in money)
        and not (label_in(line, every) or ("", False))[1]
        and was_made(status(line.cells)) is not False
    ]


def _summaries(lines: list[Line], columns: Columns) -> list[Suspects]:
    sure, unsure, alike, undated = (list[Line]() for _ in range(4))
    sums = _Sums(lines)
    for line, label in zip(lines, _labels(lines, columns), strict=True):
        is_explained = label and sums.explain(line, label[0])
        if label and label[0] == "total" and not label[1] and sums.count < 2:
            is_explained = False  # TOTAL WINE may cost what the row above did
        if label and (label[1] or not line.is_dated or is_explained):
            line.reason = "summary"
            if line.value and line.is_dated:
                (sure if is_explained else unsure).append(line)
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


def _labels(lines: list[Line], columns: Columns) -> list[tuple[Label, bool] | None]:
    texts = columns.of("merchant", "payer", "payee", "note", "type")
    every = range(len(columns.roles))
    labels = [
        label_in(line, texts if line.is_dated and any(line.cells[n] for n in texts) else every)
        for line in lines
    ]
    has_opening = any(label and label[0] == "opening" for label in labels)
    for index, (line, label) in enumerate(zip(lines, labels, strict=True)):
        if not (label and line.value and line.is_dated):
            continue
        if label[0] != "total" and line.balance and abs(line.balance) != abs(line.value):
            labels[index] = None  # a row that states a balance has no other amount
        elif "new balance" in " ".join(line.cells).lower():  # which is also a shop
            is_an_end = has_opening and index in (0, len(lines) - 1)
            labels[index] = label if is_an_end else None
    return labels


class _Sums:
    """What a total could come to."""

    def __init__(self, lines: list[Line]) -> None:
        self._all, self._block = [NOTHING, NOTHING], [NOTHING, NOTHING]  # in and out
        self._lines, self.count = lines, 0

    def add(self, line: Line) -> None:
        self.count += 1
        self._all[line.flow < 0] += line.flow
        self._block[line.flow < 0] += line.flow

    def close(self) -> None:
        self._block, self.count = [NOTHING, NOTHING], 0

    def explain(self, line: Line, label: Label) -> bool:
        """Whether its amount, or for a balance its place, bears its label out."""
        if label in ("opening", "closing"):
            return any(line is end for end in (*self._lines[:2], *self._lines[-2:]))
        if label == "balance" or not line.value:
            return False
        sums = [*self._all, sum(self._all, NOTHING), *self._block, sum(self._block, NOTHING)]
        if line is self._lines[0]:
            sums.append(sum((each.flow for each in self._lines[1:]), NOTHING))
        return abs(line.flow) in map(abs, sums)


def _unnamed(paid: list[Line]) -> Suspects:
    """A total, or a pair of balances, in words that are not known."""
    found = list[Line]()
    if len(paid) > 2:
        first, *middle, last = paid
        between = sum((line.change for line in middle), NOTHING)
        is_telling = last.balance is None and between and (len(middle) > 1 or last.flow % 1)
        if is_telling and abs(between) == abs(last.flow - first.flow):
            is_total = between + first.flow == last.flow and first.flow < 0
            found = [last] if is_total else [first, last]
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


def _under_pending(lines: list[Line], columns: Columns) -> Suspects:
    """Rows below a caption such as "Pending transactions", up to the next caption."""
    above = [row for row in columns.table.title if any(row)][-1:]
    is_pending, found = any(_is_caption(row) and starts_pending("".join(row)) for row in above), []
    for line in lines:
        if not line.value and _is_caption(line.cells):
            is_pending = starts_pending("".join(line.cells))
        elif is_pending and not line.reason:
            line.reason = "status"
            found.append(line)
    # With no caption after them, it is not said where they end.
    is_open = is_pending and len(found) > 1
    return Suspects(found, "status", "rows" if is_open else None)


def _is_caption(row: list[str]) -> bool:
    return sum(map(bool, row)) == 1 and not any(map(str.isdigit, "".join(row)))


def _unposted(paid: list[Line], columns: Columns) -> list[Suspects]:
    """Rows that look pending, though no status says so."""
    texts, days = columns.of("merchant", "note", "type"), columns.of("date", "posted")
    status = columns.first("status")
    paid = [e for e in paid if e.balance is None and not was_made(status(e.cells))]
    said = [line for line in paid if any(starts_pending(line.cells[n]) for n in texts)]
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
    """Rows with no balance, or with the one that they found."""
    if len({line.balance for line in paid}) < 2:
        return []
    status, in_order = columns.first("status"), paid[::-1] if paid[0].day > paid[-1].day else paid
    still = [b for a, b in pairwise(in_order) if a.balance == b.balance is not None]
    return [
        Suspects(group, "no_effect")
        for group in ([line for line in paid if line.balance is None], still)
        if not any(was_made(status(line.cells)) for line in group)
    ]
