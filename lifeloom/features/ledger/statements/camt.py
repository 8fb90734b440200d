"""Reads ISO 20022 statements (CAMT.053), of any version."""

import re
from dataclasses import replace
from decimal import Decimal
from typing import Any

from lifeloom.features.ledger.merchants import tidy
from lifeloom.features.ledger.money import currency_in, parse_amount
from lifeloom.features.ledger.sighting import Direction, Sighting
from lifeloom.features.ledger.statements import dates
from lifeloom.features.ledger.statements.kinds import set_kinds
from lifeloom.features.ledger.statements.statement import (
    Balance,
    Check,
    Knowledge,
    LeftOut,
    Setting,
    Source,
    Statement,
    check_rows,
    damaged,
)


def is_camt(head: bytes) -> bool:
    return re.search(rb"camt\.05[23]|BkToCstmrStmt", head.replace(b"\0", b"")) is not None


def read_camt(data: bytes, setting: Setting, known: Knowledge) -> list[Statement]:
    from lxml import etree

    try:
        root = etree.fromstring(data.lstrip(), etree.XMLParser(resolve_entities=False))
    except etree.XMLSyntaxError:
        raise damaged() from None
    check_rows(sum(1 for _ in root.iter("{*}Ntry")))
    accounts = dict[str, Statement]()
    for part in root.iter("{*}Stmt", "{*}Rpt"):
        number = _text(part, "Acct/Id/IBAN", "Acct/Id/Othr/Id")
        if number not in accounts:
            bank, code = (
                _text(part, "Acct/Svcr/FinInstnId/Nm"),
                currency_in(_text(part, "Acct/Ccy")),
            )
            source = Source(bank=bank[:60], number=number[-4:], type="current", currency=code)
            setting = replace(setting, currency=known(source).currency or setting.currency)
            accounts[number] = Statement(f"••{number[-4:]}", [], source=source)
        _add(accounts[number], part, number, setting)
    for each in accounts.values():
        labels = [(row.kind, f"{row.kind} {row.merchant} {row.note}") for row in each.sightings]
        set_kinds(each.sightings, labels, is_card=False)
    return list(accounts.values()) or [Statement("", [])]


def _add(statement: Statement, part: Any, number: str, setting: Setting) -> None:
    change = Decimal()
    for entry in part.findall("{*}Ntry"):
        line = len(statement.lines) + len(statement.left_out) + 1
        if found := _sighting(entry, number, setting):
            statement.add(line, found)
            change += _signed(entry)
        else:
            cells = [_text(entry, path) for path in ("BookgDt/Dt", "Amt", "AddtlNtryInf")]
            statement.left_out.append(LeftOut(line, "status" if _signed(entry) else "zero", cells))
    balances = {_text(each, "Tp/CdOrPrtry/Cd"): each for each in part.findall("{*}Bal")}
    opening, closing = balances.get("OPBD", balances.get("PRCD")), balances.get("CLBD")
    if closing is not None:
        day = dates.parse_day(_text(closing, "Dt/Dt", "Dt/DtTm")[:10], "ymd", setting.today)
        statement.closing = Balance(day, _signed(closing)) if day else None
        if opening is not None:
            statement.checks.append(Check("balance", _signed(closing), _signed(opening) + change))


def _text(element: Any, *paths: str) -> str:
    """At the first of these paths that has any."""
    texts = (element.findtext("{*}" + path.replace("/", "/{*}"), "").strip() for path in paths)
    return next(filter(None, texts), "")


def _signed(element: Any) -> Decimal:
    if (amount := parse_amount(_text(element, "Amt"))) is None:
        raise damaged()
    return -amount if _text(element, "CdtDbtInd") == "DBIT" else amount


def _sighting(entry: Any, number: str, setting: Setting) -> Sighting | None:
    if _text(entry, "Sts/Cd", "Sts") not in ("BOOK", "") or not (value := _signed(entry)):
        return None
    stamp = _text(entry, "BookgDt/Dt", "BookgDt/DtTm", "ValDt/Dt", "ValDt/DtTm")
    if (day := dates.parse_day(stamp[:10], "ymd", setting.today)) is None:
        raise damaged()
    direction: Direction = "in" if value > 0 else "out"
    details, sides = "NtryDtls/TxDtls", ("Dbtr", "Cdtr") if value > 0 else ("Cdtr", "Dbtr")
    name = _text(entry, *(f"{details}/RltdPties/{s}/{n}" for s in sides for n in ("Nm", "Pty/Nm")))
    note = _text(entry, f"{details}/RmtInf/Ustrd", f"{details}/AddtlTxInf", "AddtlNtryInf")[:500]
    is_reversal = _text(entry, "RvslInd") in ("true", "1") and direction == "in"
    return Sighting(
        abs(value),
        dates.at(day, None, setting.zone)[0],
        currency_in(entry.find("{*}Amt").get("Ccy", "")) or setting.currency,
        "refund" if is_reversal else "income" if value > 0 else "expense",
        direction,
        "posted",
        tidy(name or note),
        note if name else "",
        f"••{number[-4:]}",
        origin=f"camt {number}",
        identity=f"camt {number} {name} {note}",
    )
