"""Reads an uploaded file with what the books know of its accounts. It stores nothing."""

from collections import Counter
from dataclasses import dataclass
from typing import Any
from zoneinfo import ZoneInfo

from lifeloom.core.accounts.users import today, zone_of
from lifeloom.core.app import App, Tx
from lifeloom.features.ledger.accounts import file_names
from lifeloom.features.ledger.accounts.balances import stated_balances
from lifeloom.features.ledger.accounts.models import Account
from lifeloom.features.ledger.accounts.parts import Part
from lifeloom.features.ledger.accounts.proposing import Proposal, Proposer
from lifeloom.features.ledger.money import home_currency
from lifeloom.features.ledger.statements.answers import EVERY_PART, overlaid
from lifeloom.features.ledger.statements.parsing import read_file
from lifeloom.features.ledger.statements.reading import Reading
from lifeloom.features.ledger.statements.statement import (
    Balance,
    Known,
    Setting,
    Source,
    Statement,
)
from lifeloom.services.events.models import Upload


@dataclass(frozen=True)
class Placed:
    statement: Statement
    part: Part
    proposal: Proposal
    told: dict[str, Any]  # what the user said of this very file, and its account has not learnt
    is_new: bool  # its account is

    @property
    def is_doubtful(self) -> bool:
        is_settled = self.proposal.is_sure or self.told.get("is_confirmed")
        return self.statement.verdict == "doubtful" or not is_settled


class Opening:
    """`outcome` is the import's, with the user's answers."""

    def __init__(self, app: App, upload: Upload, outcome: dict[str, Any]) -> None:
        self._app, self.upload, self.outcome = app, upload, outcome
        self._earlier = {each["key"]: each["account_id"] for each in outcome.get("parts", ())}
        self.statements = list[Statement]()
        with app.transaction(upload.user_id) as tx:
            # A change of zone does not change a file that is read again.
            zone = ZoneInfo(outcome["zone"]) if "zone" in outcome else zone_of(tx)
            self.setting = Setting(zone, today(tx), home_currency(tx))
            self._books, self._label = Proposer(tx, upload.id), tx.label

    def read(self, data: bytes) -> list[Placed]:
        """The account is guessed from names. If the rows show another, the file is read again."""
        used = self._parse(data, {})
        with self._app.transaction(self.upload.user_id) as tx:
            placed = self.place(tx)
            tx.expunge_all()
        accounts = {each.part.key: each.part.account_id for each in placed}
        if all(
            self._known(each.part, self._books.accounts.by_id.get(each.part.account_id))
            == used[each.part.key]
            for each in placed
            if each.part.key in used
        ):
            return placed
        self._parse(data, accounts)
        with self._app.transaction(self.upload.user_id) as tx:
            placed = self.place(tx)
            tx.expunge_all()
        return placed

    def place(self, tx: Tx) -> list[Placed]:
        """Its accounts are changed in `tx`, but new ones are not added to it."""
        books, seen, placed = Proposer(tx, self.upload.id), Counter[str](), []
        stored = set(books.accounts.by_id)
        with tx.no_autoflush:
            for statement in self.statements:
                part = _described(self._part(statement.source, seen), statement, self.setting)
                proposal = books.propose(part, statement.sightings, self._choice(part, books))
                is_new = part.account_id not in stored
                placed.append(Placed(statement, part, proposal, self._told(part), is_new))
        return placed

    def _parse(self, data: bytes, accounts: dict[str, str]) -> dict[str, Known]:
        seen, used, books = Counter[str](), dict[str, Known](), self._books

        def known(source: Source) -> Known:
            part = self._part(source, seen)
            if part.key in accounts:
                account = books.accounts.by_id.get(accounts[part.key])
            else:
                account = books.guess(part, self._choice(part, books))
            return used.setdefault(part.key, self._known(part, account))

        upload = self.upload
        self.statements = read_file(upload.filename, data, self.setting, known, upload.password)
        return used

    def _part(self, source: Source, seen: Counter[str]) -> Part:
        layout = str(self._label("layout", source.layout)) if source.layout else ""
        seen[layout] += 1
        name = self.upload.filename
        return Part(
            key=f"{layout} {seen[layout]}",
            layout=layout,
            title=file_names.title_in(name),
            bank=source.bank,
            number=source.number or ("" if source.type == "wallet" else file_names.number_in(name)),
            is_number_stated=bool(source.number),
            type=source.type,
        )

    def _choice(self, part: Part, books: Proposer) -> str:
        """A file stays in its account until the user moves it."""
        chosen = self.outcome.get("chosen", {})
        earlier = self._earlier.get(part.key) or ""
        earlier = earlier if earlier in books.accounts.by_id else ""
        return str(chosen.get(part.key) or chosen.get(EVERY_PART) or earlier)

    def _told(self, part: Part) -> dict[str, Any]:
        told = self.outcome.get("told", {})
        return overlaid(told.get(EVERY_PART, {}), told.get(part.key, {}))

    def _known(self, part: Part, account: Account | None) -> Known:
        """A file that moves takes its reading along."""
        earlier = self._books.accounts.by_id.get(self._earlier.get(part.key, ""))
        readings = (earlier.readings if earlier else {}) | (account.readings if account else {})
        fields = overlaid(readings.get(part.layout, {}), self._told(part))
        reading = Reading.model_validate(fields) if fields else None
        parts = self._books.parts.get(str(account.id), []) if account else []
        if account is None or not (parts or account.is_kept or earlier):
            return Known(reading, currency=earlier.currency if earlier else None)
        stated = stated_balances(account, parts)
        return Known(
            reading,
            account.type if account.is_kept or any(each.type for each in parts) else None,
            account.currency,
            Balance(stated[-1].day, stated[-1].amount) if stated else None,
        )


def _described(part: Part, statement: Statement, setting: Setting) -> Part:
    rows = statement.sightings
    usual = Counter(each.currency for each in rows).most_common(1)
    part.currency = usual[0][0] if usual else statement.source.currency or setting.currency
    if rows:
        days = {each.day for each in rows}
        part.first, part.last = min(days), max(days)
    if rows and rows[0].provider:
        part.type, part.bank, part.number = "wallet", part.bank or statement.name, ""
    part.opening, part.closing = statement.opening, statement.closing
    part.verdict, part.proofs = statement.verdict, statement.proofs
    return part
