"""Puts a choice of rows to the tests that the file allows, and looks for one that passes."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from decimal import Decimal
from itertools import combinations

from lifeloom.features.ledger.statements.date_order import Dating
from lifeloom.features.ledger.statements.lines import NOTHING, Line
from lifeloom.features.ledger.statements.reading import DecimalMark
from lifeloom.features.ledger.statements.roles import Columns
from lifeloom.features.ledger.statements.running_balance import Chain, follow, sign_by_steps
from lifeloom.features.ledger.statements.selection import Suspects, label_in
from lifeloom.features.ledger.statements.stated import Stated, stated_in, sums_of
from lifeloom.features.ledger.statements.statement import Check, Proof

MOST_ROWS_TRIED = 300_000  # over all other choices, so that time stays linear


@dataclass
class Evidence:
    paid: list[Line]
    chain: Chain
    stated: Stated
    unsigned: list[Line] | None = None  # if the balance gave the signs: the rows that it left open
    ends: tuple[Decimal, Decimal] | None = None  # stated balances that the rows connect
    proofs: list[Proof] = field(default_factory=list)
    checks: list[Check] = field(default_factory=list)
    fails: bool = False

    @property
    def net(self) -> Decimal:
        return sum((line.change for line in self.paid), NOTHING)

    @property
    def is_balanced(self) -> bool:
        return not self.fails and bool({"running_balance", "balances"} & set(self.proofs))


@dataclass(frozen=True)
class Trial:
    columns: Columns
    lines: list[Line]
    mark: DecimalMark | None
    dating: Dating
    has_signs: bool  # or marks that are understood

    def settle(self, suspects: list[Suspects]) -> Evidence:
        """Leaves the rows as first chosen, unless switching one or two groups makes them add up."""
        first = self.run()
        if first.is_balanced or not (first.fails or self.columns.table.is_printed):
            return first
        suspects = [*suspects, *self._beyond(first)]
        choices = [*combinations(suspects, 1), *combinations(suspects, 2)]
        for groups in choices[: max(3, MOST_ROWS_TRIED // len(self.lines))]:
            before = [(line, line.reason) for group in groups for line in group.lines]
            for group in groups:
                group.switch()
            if (tried := self.run()).is_balanced and (tried.ends or tried.chain.links > 1):
                return tried
            for line, reason in before:
                line.reason = reason
        return first

    def _beyond(self, evidence: Evidence) -> Iterator[Suspects]:
        """Rows that start over, after those that reach the closing balance."""
        figures, paid = evidence.stated.figures, evidence.paid
        if len(set(figures["opening"])) == 1:
            for index, line in enumerate(paid[:-1]):
                if line.balance in figures["closing"] and paid[index + 1].day < line.day:
                    yield Suspects(paid[index + 1 :], "outside")
                    return

    def run(self) -> Evidence:
        others = [line for line in self.lines if line.reason in ("summary", "zero")]
        stated = stated_in(self.columns, others, self.mark, self.dating)
        rows = list(self._chained(others))
        unsigned = None if self.has_signs else sign_by_steps(rows, stated.figures["opening"])
        chain = follow(rows, self.columns)
        paid = [line for line in self.lines if not line.reason]
        return _judge(Evidence(paid, chain, stated, unsigned))

    def _chained(self, others: list[Line]) -> Iterator[Line]:
        """The payments, and the rows that only give a balance."""
        every = range(len(self.columns.roles))
        labels = {line.number: (label_in(line, every) or ("",))[0] for line in others}
        # Some banks list each day's balance in the column of amounts.
        are_amounts = list(labels.values()).count("balance") > 1 and not self.columns.of("balance")
        for line in self.lines:
            if not line.reason:
                yield line
            elif (label := labels.get(line.number)) in ("opening", "closing", "balance") or (
                label == "" and line.is_dated
            ):
                balance = line.flow if are_amounts and label else line.balance
                if balance is not None:
                    yield replace(line, value=NOTHING, flow=NOTHING, fee=NOTHING, balance=balance)


def _judge(evidence: Evidence) -> Evidence:
    chain, stated, net = evidence.chain, evidence.stated, evidence.net
    sums, checks = sums_of(evidence.paid), evidence.checks
    is_one_sum = chain.accounts == 1 and bool(evidence.paid)
    evidence.ends = stated.balances(net) if is_one_sum else None
    balance = stated.balance_check(net) if is_one_sum else None
    checks += [balance] if balance else []
    # The signs are settled later, so the totals may agree either way round.
    turned = stated.total_checks({"in": sums["out"], "out": sums["in"]})
    totals = min(stated.total_checks(sums), turned, key=lambda own: sum(not c.agrees for c in own))
    checks += totals
    if chain.holds and not chain.loose:
        evidence.proofs.append("running_balance")
    if evidence.ends:
        evidence.proofs.append("balances")
    named = {abs(each) for each in stated.figures["total"]}
    if (len(totals) == 2 and all(c.agrees for c in totals)) or (net and abs(net) in named):
        evidence.proofs.append("totals")
    if not evidence.ends:  # which would show a break to be a misprint
        checks += [chain.check] if chain.check else []
        evidence.fails = (
            bool(chain.breaks or (chain.links and chain.loose) or balance)
            or not (chain.holds or all(check.agrees for check in totals))
        )  # fmt: skip
    return evidence
