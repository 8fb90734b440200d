"""The one reader of tables, whichever bank or app wrote them."""

import re
from collections.abc import Callable
from decimal import Decimal
from functools import lru_cache

from lifeloom.features.ledger import kind_words
from lifeloom.features.ledger.merchants import key_of, tidy
from lifeloom.features.ledger.money import currency_in
from lifeloom.features.ledger.sighting import Direction, Sighting
from lifeloom.features.ledger.statements import columns, currencies, fees, signs, totals, wallets
from lifeloom.features.ledger.statements.layout import Table, roles_in
from lifeloom.features.ledger.statements.lines import BLANKS, Line, LineReader
from lifeloom.features.ledger.statements.statement import Answer, QuestionError, Setting, Statement

_NOT_MADE = re.compile(
    r"关闭|關閉|失败|失敗|取消|已撤销|未支付|待支付|等待付款|待付款|已退还|已过期"
    r"|declined|failed|cancel|revert|denied|rejected|void|pending|expired"
    r"|vorgemerkt|storniert|en attente|pendiente",
    re.I,
)
_CARD_TITLE = re.compile(r"信用卡|贷记卡|credit card|card ?member|card ?(?:no|#|number)", re.I)
_OWN_NUMBER = re.compile(
    r"(?:卡\s*号|[账帐]\s*[号户]|account(?: number| no\.?| #)?|card(?: number)?|iban|konto\w*)"
    r"\s*[:：]?\s*\[?\s*([A-Z]{0,2}[\d*xX][\d*xX -]{2,32}\d)",
    re.I,
)


def read_table(table: Table, answer: Answer, setting: Setting) -> Statement:
    if not any(map(any, table.rows)):
        return Statement("", [])
    try:
        return _TableReader(table, answer, setting).statement()
    except QuestionError as question:
        question.layout, question.preview = table.signature, table.preview
        raise


@lru_cache(256)
def _is_made(status: str) -> bool:
    return not _NOT_MADE.search(status)


@lru_cache(256)
def last_digits(number: str) -> str:
    found = re.search(r"\d{4}$", re.sub(r"[\s'\"-]", "", number))
    return found[0] if found else ""


class _TableReader:
    def __init__(self, table: Table, answer: Answer, setting: Setting) -> None:
        self.table, self.answer = table, answer
        self.home = answer.currency or setting.currency_for(table.signature)
        self.roles = roles_in(table, answer.columns)
        self.reader = LineReader(table, self.roles, answer, setting)
        self.provider, self.title = columns.provider_of(table.headings), " ".join(table.title)

    def first(self, *roles: str) -> Callable[[Line], str]:
        """Gives a line's first filled cell of these roles."""
        found = [column for role in roles for column in self.roles.get(role, ())]

        def cell(line: Line) -> str:
            for column in found:
                if line.cells[column] not in BLANKS:
                    return line.cells[column]
            return ""

        return cell

    def statement(self) -> Statement:
        named = currencies.named_in(self.table, self.roles, self.home, self.answer.currency)
        all_lines = self.reader.lines(named)
        if "direction" in self.roles:
            direction = self.first("direction")
            for line in all_lines:
                line.mark = columns.direction_in(direction(line)) or line.mark
        status = self.first("status")
        if self.provider:
            lines = [line for line in all_lines if line.value]
            name = columns.PROVIDERS[self.provider][0]
            made = [_is_made(status(line)) for line in lines]
            sightings = wallets.read(self.provider, lines, made, self.first)
            flows = [(line.mark, abs(line.value), ok) for line, ok in zip(lines, made, strict=True)]
            booked = sum(each.standing == "sure" for each in sightings)
        else:
            lines = [e for e in all_lines if (e.value or e.fee) and _is_made(status(e))]
            rows = self._bank_rows(lines, named)
            sightings, booked = self._with_fees(rows, lines), len(rows)
            name = sightings[0].account if sightings else ""
            flows = [(each.direction, each.amount, True) for each in rows]
        is_assumed = not (named or self.provider or "currency" in self.roles)
        return Statement(
            name,
            sightings,
            max(0, len(all_lines) - booked) + self.reader.unreadable,
            totals.check(self.table, self.roles, self.reader, len(all_lines), flows, sightings),
            self.table.signature,
            sightings[0].currency if is_assumed and sightings else None,
        )

    def _with_fees(self, rows: list[Sighting], lines: list[Line]) -> list[Sighting]:
        if not any(charged := [line.fee for line in lines]):
            return rows
        amount_heading = columns.bare(self.reader.amount_heading)
        if not fees.are_extra(rows, charged, self._balances(lines), amount_heading):
            charged = [Decimal() if line.value else line.fee for line in lines]
        return list(fees.with_fees(rows, charged, self.table.headings[self.roles["fee"][0]]))

    def _balances(self, lines: list[Line]) -> list[Decimal | None]:
        balance = self.first("balance")
        return [self.reader.number(cell) if (cell := balance(line)) else None for line in lines]

    def _bank_rows(self, lines: list[Line], named: str | None) -> list[Sighting]:
        said = [c for role in ("type", "note", "merchant") for c in self.roles.get(role, ())]
        texts = [[line.cells[c] for c in said if line.cells[c] not in BLANKS] for line in lines]
        words = [" ".join(each)[:500] for each in texts]
        paid = [n for n, line in enumerate(lines) if line.value]  # the others are only fees
        ways = iter(self._directions([lines[n] for n in paid], [words[n] for n in paid]))
        directions: list[Direction] = [next(ways) if line.value else "out" for line in lines]
        on_card = bool(re.search("信用卡|credit card", self.title, re.I)) or any(
            # Only a card's statement shows a payment that comes in as negative.
            kind_words.kind_of(text, "in", on_credit_card=line.value < 0) == "repayment"
            for line, text, direction in zip(lines, words, directions, strict=True)
            if direction == "in"
        )
        own = last_digits(found[1]) if (found := _OWN_NUMBER.search(self.title)) else ""
        bank = found[0] if (found := re.search(r"[\u4e00-\u9fff]{2,6}?银行", self.title)) else ""
        usual = named or self.answer.currency or currencies.likely_in(self.table, self.home)
        layout = self.table.signature
        # The number of an account is not that of its card, which texts show.
        shows_cards = on_card or re.search("卡|card", self.title + layout, re.I)
        card_cell, currency_cell, hint = map(self.first, ("card", "currency", "category"))
        parties = [c for role in ("merchant", "note", "type") for c in self.roles.get(role, ())]
        sightings = []
        for line, cells, text, direction in zip(lines, texts, words, directions, strict=True):
            names = [line.cells[c] for c in parties if line.cells[c] not in BLANKS]
            party = next(
                (n for n in names if "**" not in n[:4] and key_of(n)), names[0] if names else ""
            )
            card = last_digits(card_cell(line)) or own
            in_amount = line.amount_cell.strip("-+0123456789.,() ")
            unit = currency_cell(line) or currency_in(in_amount, usual) or ""
            sightings.append(
                Sighting(
                    abs(line.value),
                    line.occurred_at,
                    currencies.of_cell(unit, usual),
                    kind_words.kind_of(text, direction, on_credit_card=on_card),
                    direction,
                    line.timing,
                    tidy(party),
                    " · ".join(dict.fromkeys(cell for cell in cells if cell != party))[:500],
                    f"{bank} ••{card}".strip() if card else bank,
                    card if shows_cards else "",
                    hint(line),
                    origin=f"bank {card} {layout}",
                    identity=f"bank {card} {' '.join(party.casefold().split())}",
                )
            )
        return sightings

    def _directions(self, lines: list[Line], words: list[str]) -> list[Direction]:
        values, marks = [line.value for line in lines], [line.mark for line in lines]
        if any(marks):
            # Where only credits are marked, as "12.00 CR", the rest are the opposite.
            is_signed = any(line.value < 0 for line in lines)
            rest: Direction = "in" if is_signed or "in" not in marks else "out"
            return [
                mark or ("out" if value < 0 else rest)
                for mark, value in zip(signs.as_marked(values, marks), values, strict=True)
            ]
        if not lines:
            return []
        is_card = _CARD_TITLE.search(" ".join([self.title, *self.table.headings])) is not None
        return signs.directions(
            signs.Amounts(values, words, self._balances(lines), is_card), self.answer.positive
        )
