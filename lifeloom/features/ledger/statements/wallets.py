"""The rows of payment apps, which have a third direction (neither) and list closed payments."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache

from lifeloom.features.ledger.money import parse_amount
from lifeloom.features.ledger.sighting import Direction, Kind, Sighting
from lifeloom.features.ledger.statements.columns import PROVIDERS
from lifeloom.features.ledger.statements.lines import Line

_TO_THE_CARD = re.compile(r"提现|转出|卖出|赎回|收益|退回|解冻")
_CARD = re.compile(r"[(（](\d{4})[)）]")
_BALANCE = re.compile(r"余额宝|零钱通|零钱|花呗|白条|小金库|美团月付|余额")
_SOUND_REFERENCE = re.compile(r"[\w-]{6,}")  # a spreadsheet may have made it 2.02E+27

type Cell = Callable[[Line], str]


def read(
    provider: str, lines: list[Line], made: list[bool], first: Callable[..., Cell]
) -> list[Sighting]:
    """`made` says which lines were neither closed nor failed."""
    merchant, note, type_, status = map(first, ("merchant", "note", "type", "status"))
    method, reference, order = first("method"), first("reference"), first("order", "reference")
    hint, refunded = first("category", "type"), first("refunded")
    sightings, partly = [], []
    for line, is_made in zip(lines, made, strict=True):
        number = reference(line)
        is_sound = _SOUND_REFERENCE.fullmatch(number)
        if not is_made and not (is_sound and line.mark == "out"):
            continue
        kind, direction = _kind(line, type_(line), note(line), status(line))
        name = merchant(line).removesuffix(" 订单详情") or type_(line) or note(line)
        account, card = _paid_with(provider, method(line))
        sighting = Sighting(
            abs(line.value),
            line.occurred_at,
            "CNY",
            kind,
            direction,
            line.timing,
            name[:200],
            note(line)[:500],
            account,
            card,
            hint(line),
            order(line),
            "closed" if not is_made or line.is_refunded else "sure",
            provider=provider,
            origin=provider,
            identity=f"{provider} {number if is_sound else name}",
        )
        sightings.append(sighting)
        if is_made and kind == "expense" and (back := parse_amount(refunded(line) or "0")):
            partly.append(replace(sighting, amount=abs(back), kind="refund", direction="in"))
    refunds = defaultdict[str, list[Sighting]](list)
    for each in sorted((s for s in sightings if s.kind == "refund"), key=lambda s: s.occurred_at):
        refunds[each.order or each.merchant].append(each)
    for each in sightings:
        if each.standing == "closed":
            _undo(each, refunds[each.order or each.merchant])
    # One layout shows a refund only as a figure in its purchase's row.
    return sightings + [each for each in partly if not refunds[each.order or each.merchant]]


def _kind(line: Line, type_: str, note: str, status: str) -> tuple[Kind, Direction]:
    """A product's name may hold any word, so it counts only where the app states no direction."""
    if line.is_refunded:
        return "expense", "out"
    if line.mark == "out":
        return "repayment" if "还款" in type_ else "expense", "out"
    if "退款" in type_ or "退款" in status or note.startswith("退款"):
        return "refund", "in"
    if line.mark == "in":
        return "income", "in"
    if "还款" in f"{type_}{note}{status}":
        return "repayment", "out"
    return "transfer", "in" if _TO_THE_CARD.search(f"{type_} {note}") else "out"


@lru_cache(1024)
def _paid_with(provider: str, method: str) -> tuple[str, str]:
    """The account, and its card. Discounts follow an ampersand."""
    method, app = method.partition("&")[0].strip()[:100], PROVIDERS[provider][0]
    if card := _CARD.search(method):
        return method, card[1]
    if balance := _BALANCE.search(method):
        return method if method.startswith(app) else f"{app} {method}", balance[0]
    return method or app, ""


def _undo(purchase: Sighting, refunds: list[Sighting]) -> None:
    """A closed purchase is not booked, so neither are the refunds that closed it."""
    later = [r for r in refunds if r.occurred_at >= purchase.occurred_at and r.standing == "sure"]
    whole = [each for each in later if each.amount == purchase.amount][:1]
    left, taken = purchase.amount, []
    for refund in whole or later:
        if refund.amount <= left:
            left -= refund.amount
            taken.append(refund)
    if not left:
        for each in (purchase, *taken):
            each.standing = "undone"
