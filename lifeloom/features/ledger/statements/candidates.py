"""Tries the ways in which a table's figures can be amounts, fees and a balance."""

import re
from collections.abc import Iterator
from itertools import combinations

from lifeloom.features.ledger.statements.amounts import BLANKS, number_in, unit_in
from lifeloom.features.ledger.statements.headings import VAGUE, rank_of, suggested
from lifeloom.features.ledger.statements.layout import SAMPLE
from lifeloom.features.ledger.statements.lines import NOTHING, read_lines
from lifeloom.features.ledger.statements.marks import was_made
from lifeloom.features.ledger.statements.reading import DecimalMark, Role
from lifeloom.features.ledger.statements.roles import MONEY, Columns, are_exclusive, content_of
from lifeloom.features.ledger.statements.running_balance import Chain, follow, sign_by_steps

MOST_FIGURES = 7  # columns that are tried


def choose(proposed: Columns, mark: DecimalMark | None) -> tuple[Columns, bool]:
    """The columns that the balance bears out best, and whether no others are plausible."""
    figures = _figures(proposed)
    best, chain = proposed, _trial(proposed, mark)
    if not chain.holds:
        for rival in _rivals(proposed, figures[:MOST_FIGURES]):
            tried = _trial(rival, mark)
            # The balance before each row would pass for a debt after it.
            merit = tried.merit, _filled(rival), tried.sign
            if tried.links > tried.breaks and merit > (chain.merit, _filled(best), chain.sign):
                best, chain = rival, tried
    if chain.links > chain.breaks:
        return _with_its_currency(best, figures)[0], True
    # With no balance to go by, only what looks like money is a rival.
    money = [n for n in figures if n in proposed.of(*MONEY) or _looks_like_money(proposed, n)]
    best, is_sure = _without_balance(proposed, money or figures)
    best, has_currency = _with_its_currency(best, money)
    return best, is_sure and has_currency and not _has_unknown_flag(best)


def _has_unknown_flag(columns: Columns) -> bool:
    """Under a heading that is not understood, two or three words may be a status."""
    table = columns.table
    return not table.is_recognised and any(
        1 < len(set(table.cells(n))) <= min(3, len(table.cells(n)) - 1)
        and content_of(table, n) == "text"
        for n in columns.of("ignored")
    )


def _filled(columns: Columns) -> int:
    """How many rows have an amount."""
    money = columns.of(*MONEY)
    return sum(any(number_in(row[n]) for n in money) for row in columns.table.sample)


def _figures(columns: Columns) -> list[int]:
    """Those with a role first."""
    roles = (*MONEY, "balance", "fee", "ignored")
    return [n for n in columns.of(*roles) if content_of(columns.table, n) == "figure"]


def _looks_like_money(columns: Columns, column: int) -> bool:
    cells = columns.table.cells(column)
    is_named = (suggested(columns.table.headings[column]) or ("",))[0] in MONEY
    is_written_so = any(re.search(r"[.,]\d|^[-(−]", cell) for cell in cells)
    return (is_named or is_written_so) and any(map(number_in, cells))


def _trial(columns: Columns, mark: DecimalMark | None) -> Chain:
    if not (columns.of("balance") and columns.of(*MONEY)):
        return Chain()
    status = columns.first("status")
    rows = [row for row in columns.table.rows[:SAMPLE] if was_made(status(row)) is not False]
    lines = read_lines(columns, rows, mark, {})
    chain = follow(lines, columns)
    if not chain.holds and sign_by_steps(lines) is not None:
        chain = Chain(links=sum(bool(line.value) for line in lines) - 1)
    if not chain.holds and columns.of("fee"):  # the amounts may include them
        for line in lines:
            line.fee = NOTHING if line.value else line.fee
        return max(chain, follow(lines, columns), key=lambda each: each.merit)
    return chain


def _rivals(proposed: Columns, figures: list[int]) -> Iterator[Columns]:
    """The simplest first, and among those the nearest to the headings."""
    table, named = proposed.table, {n: proposed.roles[n] for n in proposed.of(*MONEY)}
    choices: list[dict[int, Role]] = [named] if named else []
    choices += [{n: "amount"} for n in figures]
    pairs = (sorted(pair) for pair in combinations(figures, 2))
    choices += [{a: "money_out", b: "money_in"} for a, b in pairs if are_exclusive(table, [a, b])]
    for count in (0, 1, 2):
        for money in choices if count < 2 else choices[:1]:
            for balance in (n for n in figures if n not in money):
                rest = [n for n in figures if n not in money and n != balance]
                for fees in combinations(rest, count):
                    roles: dict[int, Role] = {**money, balance: "balance"}
                    roles |= dict.fromkeys(fees, "fee")
                    yield proposed.changed(roles, (*MONEY, "balance", "fee"))


def _without_balance(proposed: Columns, figures: list[int]) -> tuple[Columns, bool]:
    table, chosen = proposed.table, proposed.of(*MONEY)
    free = [
        n
        for n in figures
        if proposed.roles[n] == "ignored"
        and (suggested(table.headings[n]) or ("",))[0] != "ignored"
    ]
    if not chosen:
        free = list({tuple(row[n] for row in table.sample): n for n in free[::-1]}.values())[::-1]
        if len(free) > 1 and are_exclusive(table, pair := sorted(free)[:2]):
            return proposed.changed({pair[0]: "money_out", pair[1]: "money_in"}), len(free) == 2
        fullest = sorted(free or figures, key=lambda n: -len(table.cells(n)))
        return proposed.changed(dict.fromkeys(fullest[:1], "amount")), len(free) == 1
    if len(chosen) == 1 and (side := proposed.roles[chosen[0]]) != "amount":
        other: Role = "money_in" if side == "money_out" else "money_out"
        partners = [n for n in free if are_exclusive(table, [n, *chosen])]
        return proposed.changed(dict.fromkeys(partners[:1], other)), len(partners) == len(free) == 1
    if len(chosen) > 1:
        return proposed, True
    rivals = [n for n in free if _is_rival(proposed, chosen[0], n)]
    billed = [n for n in (*chosen, *rivals) if _has_one_currency(proposed, n)]
    if rivals and len(billed) == 1 and _varied_currencies(proposed):
        return proposed.changed({billed[0]: "amount"}, MONEY), True
    return proposed, not rivals


def _is_rival(columns: Columns, amount: int, other: int) -> bool:
    """Whether the other column may be what was really paid."""
    table = columns.table
    pairs = [
        (abs(number_in(row[amount]) or NOTHING), abs(number_in(row[other]) or NOTHING), row)
        for row in table.sample
    ]
    if any(theirs and not ours for ours, theirs, _ in pairs):
        return True
    differing = [(ours, theirs, row) for ours, theirs, row in pairs if ours != theirs]
    if not differing or rank_of(table.headings[amount]) == 0:
        return False
    if any(not theirs for _, theirs, _ in differing):
        return False
    if (fees := columns.of("fee")) and all(
        abs(ours - theirs) == abs(number_in(row[fees[0]]) or 0) for ours, theirs, row in differing
    ):
        return False  # gross and net
    is_named = (suggested(table.headings[other]) or ("",))[0] == "amount"
    return is_named or len(differing) < len(pairs) or rank_of(table.headings[amount]) >= VAGUE


def _varied_currencies(columns: Columns) -> list[int]:
    table = columns.table
    own = (n for n in range(len(columns.roles)) if content_of(table, n) == "currency")
    return [n for n in own if len({row[n] for row in table.sample if any(row)}) > 1]


def _has_one_currency(columns: Columns, column: int) -> bool:
    """Its heading names one, or the column beside it always the same."""
    beside = {column - 1, column + 1}
    varied = set(_varied_currencies(columns))
    is_fixed = column + 1 in set(columns.of("currency")) - varied
    return bool(unit_in(columns.table.headings[column])) or is_fixed or not beside & varied


def _with_its_currency(columns: Columns, figures: list[int]) -> tuple[Columns, bool]:
    """Keeps the one column of currencies that goes with the amount, if it is clear which."""
    table, money, found = columns.table, columns.of(*MONEY), columns.of("currency")
    if not (money and found):
        return columns, True
    varied = _varied_currencies(columns)
    others = [n for n in figures if columns.roles[n] == "ignored"]
    foreign = [
        n
        for n in found
        if rank_of(table.headings[n]) > 0
        and ((n - 1 in others and n - 1 not in money) or (n + 1 in others and n - 1 not in money))
        and (n in varied or any(row[n] in BLANKS for row in table.sample))
    ]
    if rank_of(table.headings[money[0]]) == 0 and others:  # what is billed has one currency
        foreign += [n for n in found if n in varied and rank_of(table.headings[n]) > 0]
    if unit_in(table.headings[money[0]]) and (varied or others):
        foreign = found
    own = [n for n in found if n not in foreign]
    own.sort(key=lambda n: (rank_of(table.headings[n]) > 0, bool(others) and n in varied))
    is_sure = not (own and others and own[0] in varied and abs(own[0] - money[0]) > 1)
    return columns.changed(dict.fromkeys(own[:1], "currency"), ("currency",)), is_sure
