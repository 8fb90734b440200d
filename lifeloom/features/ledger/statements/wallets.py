"""The rows of payment apps, which have a third direction (neither) and list closed payments."""

import re
from collections import defaultdict
from dataclasses import replace
from datetime import datetime
from decimal import Decimal
from functools import lru_cache

from lifeloom.features.ledger.money import parse_amount
from lifeloom.features.ledger.sighting import Direction, Kind, Sighting
from lifeloom.features.ledger.statements.formats import APP_NAMES
from lifeloom.features.ledger.statements.lines import NOTHING, Line
from lifeloom.features.ledger.statements.marks import was_made
from lifeloom.features.ledger.statements.reading import Reading
from lifeloom.features.ledger.statements.roles import Columns
from lifeloom.features.ledger.statements.stated import Stated
from lifeloom.features.ledger.statements.statement import Check

_TO_THE_CARD = re.compile(r"提现|转出|卖出|赎回|收益|退回|解冻")
_CARD = re.compile(r"[(（](\d{4})[)）]")
_BALANCE = re.compile(r"余额宝|零钱通|零钱|花呗|白条|小金库|美团月付|余额")
_SOUND_REFERENCE = re.compile(r"[\w-]{6,}")  # a spreadsheet may have made it 2.02E+27


def read(
    provider: str, lines: list[Line], columns: Columns, told: Reading, stated: Stated
) -> tuple[list[tuple[Line, Sighting]], list[Check]]:
    """Gives the lines that are not booked their reasons."""
    status, left, taken = columns.first("status"), set(told.leave_out), set(told.take_in)
    for line in lines:
        state = status(line.cells)
        if line.number in left:
            line.reason = "chosen"
        elif not (line.is_dated and line.value):
            line.reason = line.reason or "zero"
        elif told.statuses.get(state, was_made(state)) is False and line.number not in taken:
            line.reason = "status"
    listed = [line for line in lines if line.reason in (None, "status")]
    rows = _sightings(provider, listed, columns)
    refunds = sum(row.amount for _, row in rows if row.kind == "refund" and row.standing == "sure")
    checks = stated.total_checks({side: _sums(listed, side, refunds) for side in ("in", "out")})
    if stated.count is not None:
        count = sum(line.is_dated for line in lines)
        checks.insert(0, Check("rows", Decimal(stated.count), Decimal(count)))
    for line, row in rows:
        line.reason = None if row.standing == "sure" else "status"
    return rows, checks


def _sums(lines: list[Line], side: Direction, refunds: Decimal | int) -> list[Decimal]:
    """Apps differ on whether closed rows and refunds count."""
    own = [line for line in lines if line.mark == side]
    made = sum((abs(line.value) for line in own if not line.reason), NOTHING)
    return [made, made - refunds, sum((abs(line.value) for line in own), NOTHING)]


def _sightings(provider: str, lines: list[Line], columns: Columns) -> list[tuple[Line, Sighting]]:
    first = columns.first
    merchant, note, type_, status = first("merchant"), first("note"), first("type"), first("status")
    method, reference, order = first("method"), first("reference"), first("order", "reference")
    hint, refunded = first("category", "type"), first("refunded")
    rows, partly = [], []
    for line in lines:
        cells, is_made = line.cells, not line.reason
        number = reference(cells)
        is_sound = _SOUND_REFERENCE.fullmatch(number)
        if not is_made and not (is_sound and line.mark == "out"):
            continue
        label, text, part = type_(cells), note(cells), refunded(cells)
        kind, direction = _kind(line, label, text, status(cells))
        name = merchant(cells).removesuffix(" 订单详情") or label or text
        account, card = _paid_with(provider, method(cells))
        sighting = Sighting(
            abs(line.value),
            line.occurred_at,
            "CNY",
            kind,
            direction,
            line.timing,
            name[:200],
            text[:500],
            account,
            card,
            hint(cells),
            order(cells),
            "closed" if not is_made or line.is_refunded else "sure",
            provider=provider,
            origin=provider,
            identity=f"{provider} {number if is_sound else name}",
        )
        rows.append((line, sighting))
        if part and is_made and kind == "expense" and (back := parse_amount(part)):
            partly.append(
                (line, replace(sighting, amount=abs(back), kind="refund", direction="in"))
            )
    refunds = defaultdict[str, list[Sighting]](list)
    for line, each in sorted((r for r in rows if r[1].kind == "refund"), key=_moment):
        refunds[each.order or each.merchant].append(each)
        if not merchant(line.cells):  # a transfer that comes back names neither person nor order
            refunds[f"unnamed {each.amount:.2f}"].append(each)
    for _, each in rows:
        if each.standing == "closed":
            _undo(
                each, refunds[each.order or each.merchant] or refunds[f"unnamed {each.amount:.2f}"]
            )
    # One layout shows a refund only as a figure in its purchase's row.
    return rows + [(line, e) for line, e in partly if not refunds[e.order or e.merchant]]


def _moment(row: tuple[Line, Sighting]) -> datetime:
    return row[1].occurred_at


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
    method, app = method.partition("&")[0].strip()[:100], APP_NAMES[provider]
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
