"""Turns the payments of a bank's table into sightings."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

from lifeloom.core.errors import InvalidError
from lifeloom.features.ledger.kind_words import REFUND
from lifeloom.features.ledger.merchants import key_of, tidy
from lifeloom.features.ledger.sighting import Sighting
from lifeloom.features.ledger.statements.amounts import BLANKS, unit_in
from lifeloom.features.ledger.statements.kinds import set_kinds
from lifeloom.features.ledger.statements.lines import Line
from lifeloom.features.ledger.statements.roles import Columns
from lifeloom.features.ledger.statements.source import last_digits, number_in_title
from lifeloom.features.ledger.statements.statement import Source

_LABEL = re.compile(r"[\u4e00-\u9fff]{2,8}")  # a Chinese bank's 摘要 is its name for the type


def text_of(columns: Columns) -> Callable[[Line], str]:
    """Gives all that a row says in words."""
    said = columns.of("type", "note", "merchant", "payer", "payee")
    return lambda line: " ".join(line.cells[n] for n in said if line.cells[n] not in BLANKS)[:500]


def read(
    columns: Columns, lines: Sequence[Line], source: Source, currency: str
) -> list[tuple[Line, Sighting]]:
    """Each row, then its fee."""
    table, is_card = columns.table, source.type == "card"
    own, layout = number_in_title(table), table.signature
    # The number of an account is not that of its card, which texts show.
    shows_cards = is_card or re.search("卡|card", table.title_text + layout, re.I)
    card_cell, code = columns.first("card"), columns.first("currency")
    hint, way = columns.first("category"), columns.first("direction")
    type_, notes = columns.first("type"), columns.of("note")
    said, names = columns.of("type", "note", "merchant"), columns.of("merchant", "note", "type")
    other_party, digits, rows, labels = _other_party(columns), lru_cache(last_digits), [], []
    text = text_of(columns)
    for line in lines:
        cells = line.cells
        parties = [c for c in (other_party(line), *(cells[n] for n in names)) if c not in BLANKS]
        party = next((p for p in parties if "**" not in p[:4] and key_of(p)), "".join(parties[:1]))
        card = digits(card_cell(cells)) or own
        sign = cells[line.column].strip("-+0123456789.,() ")
        unit = (sign and unit_in(sign, currency)) or unit_in(table.headings[line.column], currency)
        rest = dict.fromkeys(cells[n] for n in said if cells[n] not in BLANKS and cells[n] != party)
        if REFUND.search(party.lower()) and not REFUND.search(tidy(party).lower()):
            rest[party] = None  # its purchase may be in another file
        rows.append(
            Sighting(
                abs(line.flow),
                line.occurred_at,
                _currency(code(cells), unit or currency),
                "income" if line.flow > 0 else "expense",
                "in" if line.flow > 0 else "out",
                line.timing,
                tidy(party),
                " · ".join(rest)[:500],
                f"{source.bank} ••{card}".strip() if card else source.bank,
                card if shows_cards else "",
                hint(cells),
                origin=f"bank {card} {layout}",
                identity=f"bank {card} {' '.join(party.casefold().split())}",
            )
        )
        named = (cells[n] for n in notes if _LABEL.fullmatch(cells[n]))
        label, mark = type_(cells) or next(named, ""), way(cells)
        labels.append((label or mark, f"{mark} {text(line)}".lstrip() if is_card else text(line)))
    set_kinds(rows, labels, is_card=is_card)
    heading = "".join(table.headings[n] for n in columns.of("fee")[:1])
    return [
        (line, each)
        for line, row in zip(lines, rows, strict=True)
        for each in _with_fee(row, line, heading)
    ]


def _other_party(columns: Columns) -> Callable[[Line], str]:
    """Of a payer and a payee, the one who is not in nearly every row."""
    payer, payee = columns.first("payer"), columns.first("payee")
    sample = columns.table.sample
    counts = Counter(name for row in sample for name in {payer(row), payee(row)} if name)
    holders = [name for name, count in counts.items() if count > max(1, len(sample) * 0.8)]
    holder = holders[0] if len(holders) == 1 else None

    def name(line: Line) -> str:
        near, far = payee(line.cells), payer(line.cells)
        near, far = (far, near) if line.flow > 0 else (near, far)
        return far if near == holder and far else near

    return name


def _currency(cell: str, usual: str) -> str:
    """Some banks give a number of their own for the account's currency."""
    if not cell or cell.isdigit():
        return usual
    if found := unit_in(cell, usual):
        return found
    raise InvalidError(
        "“$cell” is no known currency. Write its ISO code, such as USD, in the file.",
        cell=cell[:40],
    )


def _with_fee(row: Sighting, line: Line, heading: str) -> Iterator[Sighting]:
    if row.amount:
        yield row
    if line.fee:
        yield replace(
            row,
            amount=abs(line.fee),
            kind="expense" if line.fee > 0 else "refund",
            direction="out" if line.fee > 0 else "in",
            merchant=(heading or row.merchant) if row.amount else row.merchant,
            note=row.merchant if row.amount else row.note,
            hint="fee",
            identity=f"{row.identity} fee",
        )
