"""Works out an entry from its evidence, the user's edits and the category rules."""

from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from decimal import Decimal
from functools import cache
from typing import Any
from uuid import UUID

from pydantic_core import from_json

from lifeloom.core.app import Tx
from lifeloom.features.ledger import categories
from lifeloom.features.ledger.accounts.directory import Directory
from lifeloom.features.ledger.category_list import Categories
from lifeloom.features.ledger.figures import MOVES, Figures, padded
from lifeloom.features.ledger.foreign import is_charge
from lifeloom.features.ledger.merchants import key_of
from lifeloom.features.ledger.models import State
from lifeloom.features.ledger.sighting import Kind, Sighting, direction_of
from lifeloom.features.ledger.similarity import Seen

# The columns of an entry, with their types.
DERIVED = (
    "day date, counts_on date, occurred_at timestamptz, kind text, has_category boolean, "
    "merchant_label bigint, figures bytea, edits bytea"
)
_TRUST = {"manual": 0, "statement": 4, "mail": 2, "screenshot": 3, "text": 5, "notification": 6}
_FILING = {"category", "tags", "split"}  # the edits that no sighting has
_FROM_JSON: dict[str, Any] = {"amount": Decimal, "occurred_at": datetime.fromisoformat}


def _trust(seen: Seen) -> tuple[int, bool, int, UUID]:
    """A payment app knows more about a payment than the bank behind it, and a shop still more."""
    sighting = seen.sighting
    rank = 1 if sighting.provider else _TRUST[sighting.channel]
    return rank, sighting.provider in ("alipay", "wechat"), seen.identity, seen.id


def combined(evidence: Sequence[Seen]) -> Sighting:
    """Each field from the most trusted source that has it."""
    if len(evidence) == 1:
        return evidence[0].sighting
    all_ = [each.sighting for each in sorted(evidence, key=_trust)]
    lead = all_[0]
    timed = min(all_, key=lambda s: ("exact", "near", "day", "posted").index(s.timing))
    paid_with = min(all_, key=lambda s: (not s.is_bank_row, not s.card, not s.account))
    # What an account was charged beats a receipt, which may lack a tip or be in another currency.
    is_foreign = any(s.currency != lead.currency for s in all_)
    charged = min(
        all_,
        key=lambda s: (
            not s.is_bank_row,
            s.channel != "statement",
            is_foreign and not is_charge(s),
        ),
    )
    telling = next((s for s in all_ if s.kind not in ("expense", "income")), lead)
    return replace(
        lead,
        amount=charged.amount,
        currency=charged.currency,
        kind=lead.kind if lead.provider or lead.channel == "manual" else telling.kind,
        occurred_at=timed.occurred_at,
        timing=timed.timing,
        merchant=min(all_, key=lambda s: (not key_of(s.merchant), not s.merchant)).merchant,
        note=next((s.note for s in all_ if s.note), ""),
        hint=next((s.hint for s in all_ if s.hint), ""),
        account=paid_with.account,
        card=paid_with.card,
        account_id=paid_with.account_id,
    )


def state_of(evidence: Sequence[Seen]) -> State:
    state: State = "unsure"
    for each in evidence:
        if each.verdict == "removed":
            return "removed"
        if each.sighting.standing in ("undone", "closed"):
            state = "void"
        elif state == "unsure" and (each.verdict or each.sighting.standing == "sure"):
            state = "booked"
    return state


def _edited(payment: Sighting, edits: dict[str, Any]) -> Sighting:
    changes = {name: _FROM_JSON.get(name, str)(edits[name]) for name in edits.keys() - _FILING}
    payment = replace(payment, **changes)
    payment.direction = direction_of(payment.kind, payment.direction)
    if "occurred_at" in edits:
        payment.timing = "exact"
    if "account" in edits:
        payment.card, payment.account_id = card_in(payment.account), ""
    return payment


def card_in(account: str) -> str:
    """The digits that end an account's name."""
    tail = account.rstrip(")） ")[-4:]
    return tail if len(tail) == 4 and tail.isdigit() else ""


class Deriver:
    def __init__(self, tx: Tx) -> None:
        rules = tx.sql("SELECT merchant_label, by_user, category FROM ledger_rules").all()
        self._rules = {label: (by_user, category) for label, by_user, category in rules}
        self._tx, self._label, self._rule = tx, cache(self._label_of), cache(self._rule_for)
        self._accounts, self._current = Directory(tx), Categories(tx).current

    def _label_of(self, purpose: str, text: str) -> int | None:
        return self._tx.label(purpose, text) if text else None

    def _rule_for(self, merchant: int | None) -> tuple[str | None, str | None]:
        """The category that the user taught, and the one that the model guessed."""
        if merchant not in self._rules:
            return None, None
        by_user, sealed = self._rules[merchant]
        category = from_json(self._tx.app.keyring.open(sealed))
        return (category, None) if by_user else (None, category)

    def _sealed(self, value: Any) -> bytes:
        return self._tx.app.keyring.seal(padded(value))

    def columns(
        self, evidence: Sequence[Seen], edits: dict[str, Any], paired_kind: Kind | None
    ) -> tuple[Any, ...]:
        """The values of `DERIVED`."""
        payment = combined(evidence)
        if paired_kind:
            payment = replace(payment, kind=paired_kind)
        if edits:
            payment = _edited(payment, edits)
        merchant, category = self._label("merchant", key_of(payment.merchant)), None
        if payment.kind not in MOVES:
            taught, guessed = self._rule(merchant)
            category = self._current(
                edits.get("category")
                or taught
                or categories.by_words(payment.kind, payment.merchant, payment.hint, payment.note)
                or guessed
            )
        account_id, account = self._accounts.id_and_name(payment)
        figures = Figures(
            payment.amount,
            payment.occurred_at,
            payment.timing in ("exact", "near"),
            payment.currency,
            payment.kind,
            payment.direction,
            category,
            payment.merchant,
            payment.note,
            account,
            account_id,
            payment.order,
            tags=edits.get("tags", ()),
            split=[(self._current(k) or "", n) for k, n in edits.get("split", ()) if category],
        )
        day, moment = payment.day, payment.occurred_at.astimezone(UTC)
        sealed = self._sealed(figures), self._sealed(edits) if edits else None
        return day, day, moment, payment.kind, category is not None, merchant, *sealed
