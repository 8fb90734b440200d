"""Tests rows against the balance beside them.

Each row leads from one balance to another. They form a chain if every row but one starts where
another ends, which holds in whatever order the file lists them.
"""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from itertools import pairwise, product

from lifeloom.features.ledger.statements.lines import NOTHING, Line
from lifeloom.features.ledger.statements.roles import Columns
from lifeloom.features.ledger.statements.statement import Check

type Step = tuple[Decimal, Decimal]  # the balance before and after


@dataclass
class Chain:
    links: int = 0
    breaks: int = 0
    sign: int = 1  # -1 if the balance falls as the flows rise
    ends: Step | None = None  # of the account with most rows
    loose: list[Line] = field(default_factory=list)  # after the last balance
    accounts: int = 1
    check: Check | None = None  # the first break

    @property
    def holds(self) -> bool:
        return self.links > 0 and not self.breaks

    @property
    def merit(self) -> tuple[bool, int, int]:
        return self.holds, self.links, -self.breaks


def follow(lines: Sequence[Line], columns: Columns) -> Chain:
    """The best that the rows make: as one account, or one for each currency or card."""
    if len({line.balance for line in lines} - {None}) < 2:
        return Chain()
    currency, card, best = columns.first("currency"), columns.first("card"), Chain(links=-1)
    keys: list[Callable[[list[str]], object]] = [lambda row: None]
    if columns.of("currency", "card"):
        keys += [currency, lambda row: (currency(row), card(row))]
        if any(line.balance == 0 for line in lines):  # where two accounts would seem to join
            keys.insert(0, currency)
    has_gaps = any(line.balance is None for line in lines)
    repeats = any(a.balance == b.balance for a, b in pairwise(lines))
    # A row with no balance of its own counts with the next in time.
    fitting = [n for n in (1, -1) if n * (lines[-1].day - lines[0].day).days >= 0]
    orders = fitting if has_gaps or repeats else [1]
    for key in keys:
        accounts = defaultdict[object, list[Line]](list)
        for line in lines:
            accounts[key(line.cells)].append(line)
        groups = sorted(accounts.values(), key=len)
        for sign, by_day, order in product((1, -1), {False, repeats}, orders):
            chain = Chain(sign=sign, accounts=len(groups))
            for group in groups:
                _link(chain, group[::order], by_day=by_day)
            if chain.holds and not chain.loose:
                return chain
            best = max(best, chain, key=lambda each: each.merit)
    return best


def _steps(chain: Chain, lines: list[Line], *, by_day: bool) -> Iterator[Step]:
    """Some files give a balance only now and then, or the day's last on each of its rows."""
    change, start = NOTHING, 0
    for index, line in enumerate(lines):
        change += line.change
        if line.balance is None:
            continue
        later = lines[index + 1] if by_day and index + 1 < len(lines) else None
        if not (later and later.balance == line.balance and later.day == line.day):
            yield line.balance - chain.sign * change, line.balance
            change, start = NOTHING, index + 1
    chain.loose += [line for line in lines[start:] if line.change]


def _link(chain: Chain, lines: list[Line], *, by_day: bool) -> None:
    steps = list(_steps(chain, lines, by_day=by_day))
    stated = {after for before, after in steps if before == after}  # such as an opening balance
    if not (steps := [step for step in steps if step[0] != step[1]]):
        return
    befores, afters = Counter(step[0] for step in steps), Counter(step[1] for step in steps)
    starts, ends = list((befores - afters).elements()), list((afters - befores).elements())
    strays = stated - befores.keys() - afters.keys()
    chain.links += len(steps) - max(1, len(starts)) + len(stated.intersection(starts))
    chain.breaks += max(0, len(starts) - 1) + len(strays)
    if lines[0].day > lines[-1].day:
        steps, starts, ends = steps[::-1], starts[::-1], ends[::-1]
    chain.ends = (starts[0], ends[-1]) if starts else (steps[0][0], steps[0][0])
    if len(starts) > 1 or strays:
        stated_one = starts[1] if len(starts) > 1 else min(strays)
        chain.check = chain.check or Check("balance", stated_one, (ends or [steps[-1][1]])[0])


def sign_by_steps(lines: Sequence[Line], openings: Sequence[Decimal] = ()) -> list[Line] | None:
    """Gives amounts with no sign that of the step in the balance.

    Returns the rows that no balance precedes, or None if the steps are not these amounts.
    """
    rows = [line for line in lines if line.value or line.balance is not None]
    balances = {line.balance for line in rows}
    if len(balances) < 2 or None in balances:
        return None
    is_newest_first = rows[0].day > rows[-1].day
    for ordered in (rows[::-1], rows) if is_newest_first else (rows, rows[::-1]):
        steps = [(b.balance or 0) - (a.balance or 0) + b.fee for a, b in pairwise(ordered)]
        if all(abs(step) == line.value for step, line in zip(steps, ordered[1:], strict=True)):
            for step, line in zip(steps, ordered[1:], strict=True):
                line.flow, line.mark = step, None
            first = ordered[0]
            first.mark = None
            for opening in openings:
                if abs(step := (first.balance or 0) - opening + first.fee) == first.value:
                    first.flow = step
                    return []
            return [first] if first.value else []
    return None
