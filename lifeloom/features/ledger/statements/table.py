"""The one reader of tables: it makes each choice of a reading, and notes those left in doubt."""

from dataclasses import replace
from datetime import timedelta
from itertools import islice

from lifeloom.features.ledger.sighting import Direction, Sighting
from lifeloom.features.ledger.statements import bank_rows, candidates, signs, wallets
from lifeloom.features.ledger.statements.amounts import decimal_mark, figure_in, number_in
from lifeloom.features.ledger.statements.days import set_days
from lifeloom.features.ledger.statements.detection import is_about_money
from lifeloom.features.ledger.statements.formats import format_of
from lifeloom.features.ledger.statements.headings import bare, rank_of, suggested
from lifeloom.features.ledger.statements.layout import Table
from lifeloom.features.ledger.statements.lines import NOTHING, Line, read_lines, set_flows
from lifeloom.features.ledger.statements.marks import direction_in, was_made
from lifeloom.features.ledger.statements.proof import Evidence, Trial
from lifeloom.features.ledger.statements.reading import Reading
from lifeloom.features.ledger.statements.roles import FIGURES, MONEY, Columns, propose
from lifeloom.features.ledger.statements.selection import lack_amounts, select
from lifeloom.features.ledger.statements.source import (
    likely_currency,
    lists_cards,
    named_currency,
    seems_no_account,
    source_of,
)
from lifeloom.features.ledger.statements.stated import stated_in
from lifeloom.features.ledger.statements.statement import (
    DOUBTS,
    Balance,
    Doubt,
    Knowledge,
    LeftOut,
    Setting,
    Statement,
    Verdict,
)
from lifeloom.features.ledger.statements.witnesses import (
    Witnesses,
    direction_column,
    meanings,
    opposite,
)

MOST_VALUES = 200  # of a status or direction column, that a reading lists


def read_table(table: Table, name: str, setting: Setting, known: Knowledge) -> Statement | None:
    """None if the table is no statement."""
    if not any(map(any, table.rows)):
        return Statement("", [], headings=table.headings) if table.is_recognised else None
    return _TableReader(table, name, setting, known).read()


class _TableReader:
    def __init__(self, table: Table, name: str, setting: Setting, known: Knowledge) -> None:
        self.table, self.name, self.setting = table, name, setting
        self.format, self.columns = format_of(table.headings), propose(table)
        self.source = source_of(self.columns, self.format, name, setting.currency)
        self.known = known(self.source)
        self.source = replace(self.source, type=self.known.type or self.source.type)
        self.told = self.known.reading or Reading()
        self.reading = self.told.model_copy(deep=True)
        self.is_told = len(self.told.columns or ()) == len(table.headings)
        self.doubts = set[Doubt]()
        self.result = Statement("", [], headings=table.headings, rows=table.rows)
        self.result.first_line = table.first_line

    def read(self) -> Statement | None:
        self._choose_columns()
        if not (self.is_told or self.format or is_about_money(self.columns)):
            return None
        if not self.columns.are_enough:
            self.doubts.add("columns")
            return self._finish([], [])
        lines = read_lines(self.columns, self.table.rows, self.mark, self.told.directions)
        usual = self.format.date_order if self.format else None
        told = Reading(currency=self.named, decimal_mark=self.mark)
        told.date_order = self.told.date_order or usual
        self.dating = set_days(lines, self.columns, self.setting, told, self.name)
        self.reading.date_order = self.dating.order if self.dating.matters else self.told.date_order
        self._doubt("date_order", not self.dating.is_sure)
        if self.format and self.format.provider:
            return self._finish(lines, self._wallet_rows(lines, self.format.provider))
        evidence = self._prove(lines)
        if not self._is_an_account(evidence):
            return None
        rows = bank_rows.read(self.columns, evidence.paid, self.source, self.currency)
        return self._finish(lines, rows)

    def _doubt(self, doubt: Doubt, is_open: object) -> None:
        if is_open:
            self.doubts.add(doubt)

    def _choose_columns(self) -> None:
        """With them come the currency and the decimal mark, which help to choose them too."""
        if self.is_told:
            self.columns = Columns(self.table, list(self.told.columns or ()))
        elif not (self.format and self.format.provider):
            self._set_units()
            self.columns, is_sure = candidates.choose(self.columns, self.mark)
            self._doubt("columns", not (is_sure or self.format))
        self._doubt("decimal_mark", not self._set_units())

    def _set_units(self) -> bool:
        table, given = self.table, self.told.currency or self.known.currency
        self.named = named_currency(self.columns, given or self.setting.currency)
        likely, is_plain = likely_currency(self.columns, self.setting.currency)
        self.named = self.named or (self.format.currency if self.format else None)
        self.named = self.named or (likely if is_plain and not given else None)
        self.currency = self.named or given or likely
        figures = self.columns.of(*FIGURES) or range(len(table.headings))
        cells = {row[n] for row in table.rows[:2000] + table.sample for n in figures}
        own = self.named or given or (likely if likely != self.setting.currency else None)
        self.mark, is_sure = decimal_mark(filter(figure_in, cells), own)
        if self.told.decimal_mark and (self.told.is_confirmed or not is_sure):
            self.mark, is_sure = self.told.decimal_mark, True
        return is_sure

    def _wallet_rows(self, lines: list[Line], provider: str) -> list[tuple[Line, Sighting]]:
        others = [line for line in lines if not line.is_dated]
        stated = stated_in(self.columns, others, self.mark, self.dating)
        rows, self.result.checks = wallets.read(provider, lines, self.columns, self.told, stated)
        self._doubt("rows", any(line.reason == "unreadable" for line in lines))
        return rows

    def _prove(self, lines: list[Line]) -> Evidence:
        unmarked = self.columns
        has_signs = self._read_marks(lines)
        suspects = select(lines, self.columns, self.told)
        trial = Trial(self.columns, lines, self.mark, self.dating, has_signs)
        self._settle_fees(trial)
        evidence = trial.settle(suspects)
        if evidence.unsigned is not None:  # the balance gave the directions
            self.columns, self.reading.directions = unmarked, self.told.directions
        if evidence.is_balanced:
            self.doubts -= {"directions", "columns"}
        else:
            self.doubts |= {each.doubt for each in suspects if each.doubt}
            self._doubt("rows", lack_amounts(lines, self.columns))
            self._doubt("proof", self.table.is_printed and not (evidence.proofs or evidence.fails))
        self._doubt("rows", not evidence.ends and any(e.reason == "unreadable" for e in lines))
        self._doubt("checks", evidence.fails and not self.format)
        if evidence.chain.links and evidence.chain.accounts == 1 and self.columns.of("currency"):
            self._keep_one_currency(evidence)
        self._settle_signs(evidence)
        self.result.proofs = evidence.proofs
        # What a card paid for never passes through a wallet's balance.
        is_funded = self.source.type == "wallet" and self.columns.of("method")
        self.result.checks = [] if is_funded else evidence.checks
        return evidence

    def _keep_one_currency(self, evidence: Evidence) -> None:
        """Where one balance runs through several currencies, they are only where it was spent."""
        code = self.columns.first("currency")
        if evidence.chain.holds and len({code(line.cells) for line in evidence.paid} - {""}) > 1:
            self.columns = self.columns.changed({}, ("currency",))

    def _read_marks(self, lines: list[Line]) -> bool:
        """Whether signs or marks tell the rows' directions apart. If not, it guesses them."""
        paid = [line for line in lines if line.value and line.is_dated]
        self.are_marks_named = self.is_told or all(
            (suggested(self.table.headings[n]) or ("",))[0] == self.columns.roles[n]
            for n in self.columns.of("money_out", "money_in")
        )
        if all(line.mark for line in paid) or any(line.value < 0 for line in paid):
            return True
        if not (self.source.type or self.columns.of("balance")) and lists_cards(self.table):
            self.source = replace(self.source, type="card")
        is_card, text = self.source.type == "card", bank_rows.text_of(self.columns)
        column = direction_column(self.columns, paid)
        if self.is_told:
            column = next(iter(self.columns.of("direction")), None)
        if column is not None:
            found, are_said = meanings(column, paid, text, self.told.directions, is_card=is_card)
            self.reading.directions = found
            self.columns = self.columns.changed({column: "direction"}, ("direction",))
            self._doubt("directions", not are_said)
            self.are_marks_named = self.are_marks_named and are_said
            for line in lines:
                line.mark = found.get(line.cells[column])
            set_flows(lines)
        return False

    def _settle_fees(self, trial: Trial) -> None:
        charged = [(line, line.fee) for line in trial.lines if line.fee and line.value]
        if not charged:
            return
        amount = self.columns.of(*MONEY)[0]
        as_extra = trial.run()
        for line, _ in charged:
            line.fee = NOTHING
        as_included = trial.run()
        merits = [(each.is_balanced, each.chain.links) for each in (as_extra, as_included)]
        line, fee = charged[0]
        beside = {number_in(cell, self.mark) for cell in line.cells} - {line.value}
        heading = bare(self.table.headings[amount])
        if self.told.fees and (self.told.is_confirmed or merits[0] == merits[1]):
            is_extra = self.told.fees == "extra"
        elif merits[0] != merits[1]:
            is_extra = merits[0] > merits[1]
        elif heading.startswith("net") or rank_of(heading) > 1 or line.flow + fee in beside:
            is_extra = False
            self._doubt("fees", not (heading.startswith("net") or line.flow + fee in beside))
        else:
            is_extra = True
            is_gross = heading.startswith(("gross", "brut")) or self.format
            self._doubt("fees", not (is_gross or {line.flow - fee, fee - line.flow} & beside))
        self.reading.fees = "extra" if is_extra else "included"
        for line, fee in charged if is_extra else ():
            line.fee = fee

    def _settle_signs(self, evidence: Evidence) -> None:
        witnesses = Witnesses(
            evidence, bank_rows.text_of(self.columns), self.source.type, self.known.balance
        )
        given = self.told.positive or (self.format.positive if self.format else None)
        if evidence.unsigned is not None and (
            self.source.type == "card" or any(line.flow < 0 for line in evidence.paid)
        ):
            first = self.told.positive if self.told.is_confirmed else None
            found = signs.by_steps(witnesses, self.columns, first)
        elif not any(line.mark for line in evidence.paid):
            found = signs.by_sign(witnesses, given, is_known_format=self.format is not None)
        elif self.are_marks_named:
            found = signs.by_marks(witnesses)
        else:
            found = signs.by_unnamed_marks(witnesses)
            if found.sign < 0:
                self._swap_sides()
        self.doubts |= {found.doubt} if found.doubt else set()
        self.reading.positive = found.positive or self.told.positive
        if found.meets_balance:
            evidence.proofs.append("known_balance")
        if found.is_debt and not (self.known.type or self.format):
            self.source = replace(self.source, type="card")
        self._note_balances(evidence, found.sign)

    def _swap_sides(self) -> None:
        roles, ways = self.columns.roles, self.reading.directions
        for column in self.columns.of("money_out", "money_in"):
            roles[column] = "money_in" if roles[column] == "money_out" else "money_out"
        self.reading.directions = {value: opposite(way) for value, way in ways.items()}

    def _note_balances(self, evidence: Evidence, sign: int) -> None:
        chain, stated = evidence.chain, evidence.stated
        if not (days := [line.day for line in evidence.paid]):
            return
        ends = evidence.ends
        if chain.holds and chain.ends and chain.accounts == 1 and not chain.loose:
            ends = chain.sign * chain.ends[0], chain.sign * chain.ends[1]
        if ends:
            self.result.opening = Balance(min(days) - timedelta(1), sign * ends[0])
            self.result.closing = Balance(max(days), sign * ends[1])
        elif (
            stated.day and len(last := stated.figures["closing"] or stated.figures["balance"]) == 1
        ):
            amount = -abs(last[0]) if self.source.type == "card" else last[0]
            self.result.closing = Balance(stated.day, amount)

    def _is_an_account(self, evidence: Evidence) -> bool:
        """What lies ahead is a plan. A PDF with no balance is some other paper."""
        if self.format or self.told.is_confirmed or not evidence.paid:
            return True
        soon = self.setting.today + timedelta(2)
        ahead = sum(line.day > soon for line in evidence.paid)
        seems_other = seems_no_account(self.table, self.name)
        self._doubt("purpose", ahead or seems_other)
        if not (self.is_told or evidence.chain.links or "money_in" in self.columns.roles):
            self._doubt("purpose", "money_out" in self.columns.roles)
        figures = evidence.stated.figures
        has_balance = evidence.chain.links or figures["opening"] or figures["closing"]
        if self.table.is_printed:
            return bool(has_balance or (self.source.type and not seems_other))
        is_unsigned = len({(line.value > 0, line.mark) for line in evidence.paid}) == 1
        is_unsigned = is_unsigned and evidence.paid[0].value > 0
        return bool(has_balance) or not (
            is_unsigned and (2 * ahead > len(evidence.paid) or seems_other)
        )

    def _finish(self, lines: list[Line], rows: list[tuple[Line, Sighting]]) -> Statement:
        result, reading = self.result, self.reading
        result.lines, result.sightings = [line.number for line, _ in rows], [row for _, row in rows]
        result.left_out = [
            LeftOut(line.number, line.reason, line.cells)
            for line in lines
            if line.reason and (line.is_dated or any(map(figure_in, line.cells)))
        ]
        is_wallet = self.format and self.format.provider
        result.name = self.source.bank if is_wallet or not rows else rows[0][1].account
        result.source, result.reading = self.source, reading
        if not (self.named or is_wallet):
            result.assumed_currency = self.currency
        reading.columns, reading.decimal_mark = self.columns.roles, self.mark
        for column in self.columns.of("direction"):
            own = {e.cells[column]: e.flow for e in lines if e.value and e.mark and not e.reason}
            ways: dict[str, Direction] = {v: "in" if flow > 0 else "out" for v, flow in own.items()}
            said = {value: way for value in own if (way := direction_in(value))}
            reading.directions = _few(ways | said | reading.directions)
        for column in self.columns.of("status"):
            kept = {line.cells[column] for line in lines if not line.reason}
            values = {line.cells[column] for line in lines if line.value and line.is_dated}
            made = {
                value: value in kept and was_made(value) is not False for value in sorted(values)
            }
            reading.statuses = _few(made | reading.statuses)
        if not (self.told.is_confirmed and self.columns.are_enough):
            result.doubts = [doubt for doubt in DOUBTS if doubt in self.doubts]
        result.verdict = self._verdict()
        return result

    def _verdict(self) -> Verdict:
        if self.result.doubts:
            return "doubtful"
        if self.result.proofs and not self.doubts:
            return "proved"
        return "told" if self.known.reading else "known" if self.format else "plain"


def _few[T](values: dict[str, T]) -> dict[str, T]:
    return dict(islice(values.items(), MOST_VALUES))
