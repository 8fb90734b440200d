"""Proposes the account that a statement belongs to.

Rows decide before names. The user is asked only where a wrong guess could count a payment twice or
lose one, or where nothing tells two accounts apart.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from functools import partial
from typing import Literal
from uuid import UUID

from lifeloom.core.accounts.users import localise
from lifeloom.core.app import Tx
from lifeloom.features.ledger.accounts.directory import Directory, identity_mask, type_of
from lifeloom.features.ledger.accounts.models import TYPE_NAMES, Account
from lifeloom.features.ledger.accounts.overlap import Overlap, compare
from lifeloom.features.ledger.accounts.parts import Part, booked_parts
from lifeloom.features.ledger.nearby import evidence_on
from lifeloom.features.ledger.sighting import Sighting
from lifeloom.features.ledger.similarity import POSTING_DAYS

COMPARED_DAYS = 90
TELLING_ROWS = 3  # two cards may share a fare and a fee, but hardly more

type Judgement = Literal["same", "other", "unsure", "open"]


@dataclass(frozen=True)
class Proposal:
    account: Account  # not stored yet, if it is new
    is_sure: bool = True
    twins: list[Account] = field(default_factory=list)  # the rows show them to be this account too


class Proposer:
    def __init__(self, tx: Tx, but_for: UUID | None = None) -> None:
        self._tx, self.accounts = tx, Directory(tx)
        self.parts = defaultdict[str, list[Part]](list)  # by account
        for row, part in booked_parts(tx):
            if row.id != but_for and part.account_id in self.accounts.by_id:
                self.parts[part.account_id].append(part)
        self._unstored = defaultdict[str, list[Sighting]](list)

    def guess(self, part: Part, choice: str) -> Account | None:
        """Before the rows are read."""
        if choice:
            return self.accounts.find(choice)
        if named := self._named(part):
            return named
        namesakes = [a for a in self._candidates(part) if self._is_namesake(part, a)]
        return namesakes[-1] if namesakes else None

    def propose(self, part: Part, rows: Sequence[Sighting], choice: str = "") -> Proposal:
        """Notes the account in `part`, and counts the statement as that account's from now on."""
        if choice:
            found = Proposal(self.accounts.find(choice) or self._new(part, choice))
        elif (named := self._named(part)) and (part.is_number_stated or _is_app(part)):
            twins = [a for a, said in self._judged(part, rows) if said == "same" and a is not named]
            found = Proposal(named, twins=twins)
        else:
            found = self._by_rows(part, rows, named)
        part.account_id = str(found.account.id)
        self.parts[part.account_id].append(part)
        self._unstored[part.account_id] += rows
        self.accounts.also_call(found.account, part.number)
        return found

    def _named(self, part: Part) -> Account | None:
        found = self.accounts.named(part.bank if _is_app(part) else part.number)
        # One number may have an account in each of several currencies.
        own = self.parts.get(str(found.id), ()) if found and not _is_app(part) else ()
        return found if not own or any(_fits(part, each) for each in own) else None

    def _candidates(self, part: Part) -> list[Account]:
        fitting = (key for key, own in self.parts.items() if any(_fits(part, e) for e in own))
        return [self.accounts.by_id[key] for key in fitting]

    def _is_namesake(self, part: Part, account: Account) -> bool:
        return any(
            (each.layout, each.title, each.number) == (part.layout, part.title, part.number)
            for each in self.parts[str(account.id)]
        )

    def _by_rows(self, part: Part, rows: Sequence[Sighting], named: Account | None) -> Proposal:
        judged = self._judged(part, rows)
        same, unsure, open_ = (
            [a for a, said in judged if said == wanted] for wanted in ("same", "unsure", "open")
        )
        if same:
            same = list({a.id: a for a in filter(None, [named, *same])}.values())
            return Proposal(same[0], twins=same[1:])
        if named or unsure:
            return Proposal(named or unsure[0], is_sure=bool(named))
        continued = [a for a in open_ if any(_joins(part, e) for e in self.parts[str(a.id)])]
        likely = continued or [a for a in open_ if self._is_namesake(part, a)]
        return Proposal(likely[-1], len(likely) == 1) if likely else Proposal(self._new(part))

    def _judged(self, part: Part, rows: Sequence[Sighting]) -> list[tuple[Account, Judgement]]:
        if _is_app(part):
            return []
        own = {str(a.id): self.parts[str(a.id)] for a in self._candidates(part)}
        days = {key: _common_days(part, parts) for key, parts in own.items()}
        near = {key: _widened(each) for key, each in days.items()}
        stored = defaultdict[str, list[Sighting]](list)
        for seen in evidence_on(self._tx, set[date]().union(*near.values())):
            if (row := seen.sighting).is_bank_row and row.account_id in own:
                row.identity = str(seen.identity ^ identity_mask(self._tx, row.account_id))
                stored[row.account_id].append(row)

        def overlap(key: str) -> Overlap:
            if not days[key]:
                return Overlap()
            theirs = [each for each in stored[key] if each.day in near[key]]
            theirs += self._as_stored(self._unstored[key], near[key])
            return compare(self._as_stored(rows, near[key]), theirs, days[key])

        return [(self.accounts.by_id[key], _judge(part, own[key], overlap(key))) for key in own]

    def _as_stored(self, rows: Sequence[Sighting], days: set[date]) -> list[Sighting]:
        label = partial(self._tx.label, "sighting")
        return [replace(e, identity=str(label(e.identity))) for e in rows if e.day in days]

    def _new(self, part: Part, name: str = "") -> Account:
        type_ = part.type or type_of(f"{name} {part.title}")
        if not name:
            title = part.bank or part.title.title() or localise(self._tx, TYPE_NAMES[type_])
            if not part.number and self.accounts.named(title):
                title = part.title.title() or title
            name = self.accounts.unused(f"{title} ••{part.number}" if part.number else title)
        return self.accounts.draft(name, type_, part.currency or "")


def _is_app(part: Part) -> bool:
    return part.type == "wallet" and bool(part.bank)


def _fits(one: Part, other: Part) -> bool:
    is_alike = not (one.currency and other.currency) or one.currency == other.currency
    return is_alike and not _is_app(other)


def _joins(one: Part, other: Part) -> bool:
    """Whether one begins with the balance that the other ends with."""
    return any(
        a.closing and b.opening and a.closing.amount and a.closing.amount == b.opening.amount
        for a, b in ((one, other), (other, one))
    )


def _judge(part: Part, own: list[Part], overlap: Overlap) -> Judgement:
    numbers, titles = {e.number for e in own} - {""}, {e.title for e in own}
    is_telling = overlap.shared >= TELLING_ROWS
    if part.number and numbers and part.number not in numbers:
        return "unsure" if overlap.agrees and is_telling else "other"
    is_named_apart = bool(part.title) and titles.isdisjoint({part.title, ""})
    if overlap.agrees:
        return "same" if is_telling or not is_named_apart else "unsure"
    if not overlap.shared:
        return "other" if overlap.differing >= TELLING_ROWS else "open"
    is_chance = overlap.differing >= overlap.shared * (1 if is_named_apart else 5)
    return "other" if is_chance else "unsure"


def _common_days(part: Part, others: list[Part]) -> set[date]:
    days = set[date]()
    for other in filter(part.overlaps, others):
        assert part.first and part.last and other.first and other.last
        first, last = max(part.first, other.first), min(part.last, other.last)
        days |= {last - timedelta(n) for n in range(min((last - first).days + 1, COMPARED_DAYS))}
    return set(sorted(days)[-COMPARED_DAYS:])


def _widened(days: set[date]) -> set[date]:
    return {day + timedelta(n) for day in days for n in range(-POSTING_DAYS, POSTING_DAYS + 1)}
