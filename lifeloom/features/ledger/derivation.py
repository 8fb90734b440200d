"""Works out an entry from its evidence, the user's edits and the category rules."""

import json
from collections.abc import Sequence
from dataclasses import replace
from datetime import UTC, datetime
from decimal import Decimal
from functools import cache
from typing import Any

from lifeloom.core.app import Tx
from lifeloom.features.ledger import categories
from lifeloom.features.ledger.merchants import key_of
from lifeloom.features.ledger.models import State
from lifeloom.features.ledger.sighting import Sighting, direction_of
from lifeloom.features.ledger.similarity import Seen

# The columns of an entry, with their types. A sealed value is given in hex.
DERIVED = (
    "occurred_at timestamptz, has_time boolean, amount numeric, currency text, kind text, "
    "direction text, category text, merchant bytea, merchant_label bigint, note bytea, "
    "account bytea, account_label bigint, order_label bigint, edits bytea"
)
_TRUST = {"manual": 0, "statement": 4, "mail": 2, "screenshot": 3, "text": 5, "notification": 6}
_FROM_JSON: dict[str, Any] = {"amount": Decimal, "occurred_at": datetime.fromisoformat}


def _trust(seen: Seen) -> tuple[int, bool, int]:
    """A payment app knows more about a payment than the bank behind it, and a shop still more."""
    sighting = seen.sighting
    rank = 1 if sighting.provider else _TRUST[sighting.channel]
    return rank, sighting.provider in ("alipay", "wechat"), seen.identity


def combined(evidence: Sequence[Seen]) -> Sighting:
    """Each field from the most trusted source that has it."""
    if len(evidence) == 1:
        return evidence[0].sighting
    all_ = [each.sighting for each in sorted(evidence, key=_trust)]
    lead = all_[0]
    timed = min(all_, key=lambda s: ("exact", "near", "day", "posted").index(s.timing))
    paid_with = min(all_, key=lambda s: (not s.card, not s.account))
    # What a statement says was charged beats a receipt that was merged with it by hand.
    charged = next((s for s in all_ if s.channel == "statement"), lead)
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
    changes = {name: _FROM_JSON.get(name, str)(edits[name]) for name in edits if name != "category"}
    payment = replace(payment, **changes)
    payment.direction = direction_of(payment.kind, payment.direction)
    if "occurred_at" in edits:
        payment.timing = "exact"
    if "account" in edits:
        payment.card = card_in(payment.account)
    return payment


def card_in(account: str) -> str:
    """The digits that end an account's name."""
    tail = account.rstrip(")） ")[-4:]
    return tail if len(tail) == 4 and tail.isdigit() else ""


class Deriver:
    def __init__(self, tx: Tx) -> None:
        rules = tx.sql("SELECT merchant_label, by_user, category FROM ledger_rules").all()
        self._taught = {label: category for label, by_user, category in rules if by_user}
        self._guessed = {label: category for label, by_user, category in rules if not by_user}
        self._tx, self._usual_label = tx, cache(self._label)
        self._seal = tx.app.keyring.seal
        # Equal ciphertexts tell no more than the account's label does.
        self._account = cache(self.sealed)

    def _label(self, purpose: str, text: str) -> int | None:
        return self._tx.label(purpose, text) if text else None

    def sealed(self, text: str) -> str:
        return self._seal(text.encode(errors="replace")).hex()

    def columns(self, evidence: Sequence[Seen], edits: dict[str, Any]) -> tuple[Any, ...]:
        """The values of `DERIVED`."""
        payment = _edited(combined(evidence), edits) if edits else combined(evidence)
        merchant = self._usual_label("merchant", key_of(payment.merchant))
        category = None
        if payment.kind not in ("transfer", "repayment"):
            category = (
                edits.get("category")
                or self._taught.get(merchant)
                or categories.by_words(payment.kind, payment.merchant, payment.hint, payment.note)
                or self._guessed.get(merchant)
            )
        return (
            payment.occurred_at.astimezone(UTC),
            payment.timing in ("exact", "near"),
            payment.amount,
            payment.currency,
            payment.kind,
            payment.direction,
            category,
            self.sealed(payment.merchant),
            merchant,
            self.sealed(payment.note),
            self._account(payment.account),
            self._usual_label("account", payment.card or payment.account.casefold()),
            self._label("order", payment.order),
            self.sealed(json.dumps(edits)) if edits else None,
        )
