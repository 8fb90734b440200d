"""Makes a table of the words on a PDF's pages, by where they stand."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from lifeloom.features.ledger.sighting import Direction
from lifeloom.features.ledger.statements.amounts import figure_in, unit_in
from lifeloom.features.ledger.statements.dates import is_date
from lifeloom.features.ledger.statements.headings import folded, is_header, suggested, words
from lifeloom.features.ledger.statements.layout import Table
from lifeloom.features.ledger.statements.marks import direction_in, label_of
from lifeloom.features.ledger.statements.pdf_lines import Piece, Printed, lines_of
from lifeloom.features.ledger.statements.roles import FIGURES
from lifeloom.features.ledger.statements.statement import Grid
from lifeloom.services.intake.pdfs import Word

_CENTS = re.compile(r"\d[.,]\d\d(?![\d.,/])|\d[.,]\d{3}\b")
_SECTIONS: dict[Direction, re.Pattern[str]] = {
    "in": words(r"(\w+ ){0,3}(deposits|credits|additions)\b|payments$|money in|存入|收入"),
    "out": words(
        r"(\S+ ){0,4}(withdrawals|debits|subtractions|purchases|checks|fees|charges|charged)\b"
        r"|money out|支出"
    ),
}


@dataclass
class _Row:
    line: Printed
    days: list[Piece]
    texts: list[Piece]
    figures: list[Piece]
    section: str = ""
    notes: list[Printed] = field(default_factory=list)  # the lines that it is made of


@dataclass
class _Span:
    """Of a column."""

    left: float
    right: float
    heading: str = ""

    def distance(self, piece: "Piece | _Span") -> float:
        """Below zero where they overlap."""
        return max(self.left, piece.left) - min(self.right, piece.right)


def table_of(pages: Sequence[Sequence[Word]]) -> Table | None:
    lines = [line for number, page in enumerate(pages) for line in lines_of(number, page)]
    header = _align(lines)
    start = lines.index(header) + 1 if header else 0
    rows = [_split(line, header) for line in lines[start:]]
    dated = [row for row in rows if row.days and row.figures and (row.texts or header)]
    if not dated and not (header and any(row.days for row in rows)):
        return None
    if not header:
        rows = rows[(start := rows.index(dated[0])) :]
    spans = _figure_spans(rows, dated, header)
    if not spans:
        return None
    for row in rows:
        _keep_aligned(row, spans)
    title = [line.cells for line in lines[:start] if line is not header]
    body, notes = _merge(rows, _section_of(" ".join(title[-1])) if title else "")
    used = [piece for row in body for piece in row.figures]
    spans = [s for s in spans if s.heading or any(s.distance(piece) < 0 for piece in used)]
    headings, grid = _grid(body, spans, header)
    return Table(title, headings, grid, 1, notes, is_printed=True) if grid else None


def _align(lines: list[Printed]) -> Printed | None:
    """The first line of headings. A later page that has them further over is moved to match."""
    first, shifts = None, dict[int, float]()
    for before, line in pairwise([None, *lines]):
        if line and before and _is_upper_half(before, line):
            line.absorb(before)
        if line and is_header(line.cells) and not any(map(_CENTS.search, line.cells)):
            first, line.is_header = first or line, True
            if line.cells == first.cells:
                shifts.setdefault(line.page, first.pieces[0].left - line.pieces[0].left)
    for line in lines:
        for piece in line.pieces:
            piece.left += shifts.get(line.page, 0)
            piece.right += shifts.get(line.page, 0)
    return first


def _is_upper_half(upper: Printed, lower: Printed) -> bool:
    """Of headings that take two lines."""
    both = [*upper.cells, *lower.cells]
    return (
        lower.follows(upper, 1.5)
        and len(both) > 3
        and not re.search(r"\d", "".join(both))
        and not upper.is_header
        and (len(upper.pieces) > 1 or not is_header(lower.cells))
        and is_header(both)
        and all(len(cell) < 25 for cell in both)
    )


def _split(line: Printed, header: Printed | None) -> _Row:
    row, pieces = _Row(line, [], [], []), list(line.pieces)
    if len(pieces) > 2 and pieces[0].text.isdigit() and _day_in(pieces[1]):  # a serial number
        row.texts += [] if is_date(pieces[0].text) else [pieces.pop(0)]
    while pieces and len(row.days) < 2 and (found := _day_in(pieces[0])):
        row.days.append(found[0])
        pieces[:1] = found[1:]
    money = [h for h in header.pieces if _is_for_figures(h.text)] if header else []
    for piece in (part for whole in pieces for part in _figures_apart(whole)):
        is_under = any(piece.left < h.right + 10 and h.left < piece.right for h in money)
        last = row.figures[-1] if row.figures else None
        if figure_in(piece.text) and (_CENTS.search(piece.text) or is_under):
            row.figures.append(piece)
        elif last and piece.left - last.right < 25 and figure_in(f"{last.text} {piece.text}"):
            last.text += f" {piece.text}"  # such as CR
        else:
            row.texts.append(piece)
    return row


def _is_for_figures(heading: str) -> bool:
    return (suggested(heading) or ("",))[0] in FIGURES


def _day_in(piece: Piece) -> list[Piece] | None:
    """The date that it starts with, and what is left."""
    for count in range(min(5, len(piece.words)), 0, -1):
        day, *rest = piece.cut(count)
        is_dotted = re.fullmatch(r"\d\d\.\d\d", day.text) is not None
        is_a_number = re.fullmatch(r"[\d ]{1,7}|\d\d?[/-]\d\d? \d+", day.text)
        if is_date(day.text, is_expected=is_dotted) and not is_a_number:
            return [day, *rest]
    return None


def _figures_apart(piece: Piece) -> list[Piece]:
    """Columns may stand as close as words do."""
    if len(piece.words) > 1 and not figure_in(piece.text):
        for count in (2, 1):
            *rest, last = piece.cut(max(1, len(piece.words) - count))
            is_one = count == 1 or not last.words[0][0][-1].isdigit() or not last.text[-1].isdigit()
            if is_one and _CENTS.search(last.text) and figure_in(last.text):
                return [*_figures_apart(rest[0]), last]
    return [piece]


def _figure_spans(rows: list[_Row], dated: list[_Row], header: Printed | None) -> list[_Span]:
    """Figures that stand below one another make a column, which takes the nearest heading."""
    named = [_Span(p.left, p.right, p.text) for p in header.pieces] if header else []
    money = [each for each in named if _is_for_figures(each.heading)]
    pieces = [piece for row in dated for piece in row.figures]
    pieces += [p for row in rows for p in row.figures if any(h.distance(p) < 0 for h in money)]
    # A figure within a description stands anywhere, with words below it.
    texts = [piece for row in dated[:200] for piece in row.texts]
    spans = list[_Span]()
    for piece in sorted(pieces, key=lambda each: each.left):
        middle = (piece.left + piece.right) / 2
        if any(text.left < middle < text.right for text in texts) and not any(
            each.distance(piece) < 0 for each in money
        ):
            continue
        if spans and piece.left < spans[-1].right:
            spans[-1].right = max(spans[-1].right, piece.right)
        else:
            spans.append(_Span(piece.left, piece.right))
    if len(spans) == len(money):
        return [_Span(a.left, a.right, b.heading) for a, b in zip(spans, money, strict=True)]
    pairs = sorted(
        ((s, h) for s in spans for h in named), key=lambda each: each[0].distance(each[1])
    )
    taken = list[_Span]()
    for span, heading in pairs:
        if not (span.heading or heading in taken) and (
            heading in money or span.distance(heading) < 0
        ):
            span.heading = heading.heading
            taken.append(heading)
    spans = [
        s for s in spans if not money or _is_for_figures(s.heading) or not suggested(s.heading)
    ]
    return sorted([*spans, *(h for h in money if h not in taken)], key=lambda each: each.left)


def _keep_aligned(row: _Row, spans: list[_Span]) -> None:
    """Other figures are part of the text."""
    aligned = [piece for piece in row.figures if any(span.distance(piece) < 0 for span in spans)]
    row.texts += [piece for piece in row.figures if piece not in aligned]
    row.texts.sort(key=lambda piece: piece.left)
    row.figures = aligned


def _merge(rows: list[_Row], section: str) -> tuple[list[_Row], Grid]:
    """One row for each payment, with its wrapped lines; and the lines that belong to none."""
    margins = [row.texts[-1].left for row in rows if row.days and row.texts]
    margin = min((row.days[-1].right for row in rows if row.days and row.figures), default=0)
    # Some banks put the amount on a description's last line, and others on its first.
    ends_with_amount = sum(bool(r.days and r.texts and not r.figures) for r in rows) * 8 > len(
        margins
    )
    ends_with_amount = ends_with_amount or any(
        a.texts and not (a.figures or a.days) and b.figures and b.texts and not b.days
        for a, b in pairwise(rows)
    )
    body, notes, last = list[_Row](), Grid(), None
    ahead = list[Piece]()  # of a description that starts above its date
    for before, row, after in zip([None, *rows], rows, [*rows[1:], None], strict=False):
        text = " ".join(piece.text for piece in row.texts)
        is_indented = all(piece.left >= margin for piece in row.texts)
        is_next = last is not None and row.line.follows(last, 2.2)
        is_open = bool(body and not body[-1].figures)
        if row.line.is_header or not (row.days or row.figures or is_indented):
            notes.append(row.line.cells)
            section = _section_of(text) or section
            continue
        if not (row.days or row.figures) and _leads(before, row, after, is_begun=bool(ahead)):
            ahead += row.texts
            continue
        row.texts, ahead = ahead + row.texts, []
        if row.days or (row.figures and (not is_open or label_of(text))):
            row.section = section
            body.append(row)
        elif body and (is_next or (is_open and row.figures)) and not label_of(text):
            if ends_with_amount and not is_open:
                body.append(row)
            else:
                body[-1].texts += row.texts
                body[-1].figures += row.figures
        else:
            notes.append(row.line.cells)
            section = _section_of(text) or section
            continue
        body[-1].notes.append(last := row.line)
    return _payments(body, notes), notes


def _leads(before: _Row | None, row: _Row, after: _Row | None, *, is_begun: bool) -> bool:
    """Whether a line of words goes with the line below, which is nearer than the one above."""
    if after is None or not after.line.follows(row.line, 1.6):
        return False
    if is_begun or before is None or before.line.is_header:
        return True
    above, below = before.line.base - row.line.base, row.line.base - after.line.base
    return below < 0.9 * above


def _payments(rows: list[_Row], notes: Grid) -> list[_Row]:
    """A date and figures with no words are from a list of balances."""
    kept, day = list[_Row](), list[Piece]()
    for row in rows:
        has_words = not all(is_date(each.text) or figure_in(each.text) for each in row.texts)
        if row.figures and (has_words or not row.days):
            row.days, day = row.days or day, []
            kept.append(row)
        elif row.texts and not row.days and kept:
            kept[-1].texts += row.texts
        else:
            day = row.days if not (row.texts or row.figures) else []  # it heads the day's rows
            notes += [line.cells for line in row.notes if not row.figures]
    return kept


def _section_of(text: str) -> str:
    plain = folded(text) if len(text) < 50 and not label_of(text) else ""
    return next((side for side, pattern in _SECTIONS.items() if pattern.match(plain)), "")


def _grid(rows: list[_Row], spans: list[_Span], header: Printed | None) -> tuple[list[str], Grid]:
    named = [_Span(p.left, p.right, p.text) for p in header.pieces] if header else []
    is_day = [(suggested(each.heading) or ("",))[0] in ("date", "posted", "time") for each in named]
    count = max((len(row.days) for row in rows), default=1) or 1
    days = [each for each, own in zip(named, is_day, strict=True) if own][:count]
    taken = {each.heading for each in spans}
    texts = [each for each in named if each not in days and each.heading not in taken]
    texts = texts or [_Span(0, 0)]
    headings = [*(d.heading for d in days), *[""] * (count - len(days))]
    headings += [each.heading for each in (*texts, *spans)]
    grid = [list(_cells(row, count, texts, spans)) for row in rows]
    amounts = [cell for cells in grid for cell in cells[-len(spans) :] if cell]
    has_signs = any((f := figure_in(cell)) and (f[0] < 0 or f[1]) for cell in amounts)
    sections = {row.section for row in rows if row.days}
    if len(spans) == 1 and sections == {"in", "out"} and not has_signs:
        return [*headings, "In/Out"], [[*c, r.section] for c, r in zip(grid, rows, strict=True)]
    return headings, grid


def _cells(row: _Row, days: int, texts: list[_Span], spans: list[_Span]) -> Iterator[str]:
    yield from ([piece.text for piece in row.days] + [""] * days)[:days]
    cells = [list[str]() for _ in (*texts, *spans)]
    for piece in row.texts:
        # Words run on to the right of where their heading starts.
        starts = [n for n, span in enumerate(texts) if span.left < piece.left + 8]
        under = [n for n, span in enumerate(texts) if span.distance(piece) < 0]
        is_short = direction_in(piece.text) or unit_in(piece.text)
        cells[
            under[0]
            if under and (is_short or not starts or starts[-1] not in under)
            else (starts or [0])[-1]
        ].append(piece.text)
    for piece in row.figures:
        nearest = min(range(len(spans)), key=lambda n: spans[n].distance(piece))
        cells[len(texts) + nearest].append(piece.text)
    yield from map(" ".join, cells)
