"""Reads ISO 20022 statements (CAMT.053), of any version."""

import re
from decimal import Decimal
from typing import Any

from lifeloom.features.ledger import kind_words
from lifeloom.features.ledger.merchants import tidy
from lifeloom.features.ledger.money import currency_in, parse_amount
from lifeloom.features.ledger.sighting import Direction, Sighting
from lifeloom.features.ledger.statements import dates
from lifeloom.features.ledger.statements.statement import (
    Check,
    Setting,
    Statement,
    check_rows,
    damaged,
)


def is_camt(head: bytes) -> bool:
    return re.search(rb"camt\.05[23]|BkToCstmrStmt", head.replace(b"\0", b"")) is not None


def read_camt(data: bytes, setting: Setting) -> Statement:
    from lxml import etree

    try:
        root = etree.fromstring(data.lstrip(), etree.XMLParser(resolve_entities=False))
    except etree.XMLSyntaxError:
        raise damaged() from None
    statement = Statement("", [])
    for part in root.iter("{*}Stmt", "{*}Rpt"):
        entries, number = part.findall("{*}Ntry"), _text(part, "Acct/Id/IBAN", "Acct/Id/Othr/Id")
        check_rows(len(entries) + len(statement.sightings))
        found = [s for entry in entries if (s := _sighting(entry, number, setting))]
        statement.name = statement.name or f"••{number[-4:]}"
        statement.sightings += found
        statement.skipped += len(entries) - len(found)
        balances = {_text(b, "Tp/CdOrPrtry/Cd"): _signed(b) for b in part.findall("{*}Bal")}
        opening, closing = balances.get("OPBD", balances.get("PRCD")), balances.get("CLBD")
        if opening is not None and closing is not None:
            change = sum(s.amount if s.direction == "in" else -s.amount for s in found)
            statement.checks.append(Check("balance", closing, opening + change))
    return statement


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
        "refund" if is_reversal else kind_words.kind_of(f"{name} {note}", direction),
        direction,
        "posted",
        tidy(name or note),
        note if name else "",
        f"••{number[-4:]}",
        origin=f"camt {number}",
        identity=f"camt {number} {name} {note}",
    )
