"""Reads OFX and QFX, in both the SGML and the XML form."""

import html
import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import groupby

from lifeloom.features.ledger.merchants import tidy
from lifeloom.features.ledger.money import currency_in
from lifeloom.features.ledger.sighting import Direction, Sighting
from lifeloom.features.ledger.statements import dates
from lifeloom.features.ledger.statements.amounts import number_in
from lifeloom.features.ledger.statements.kinds import set_kinds
from lifeloom.features.ledger.statements.statement import (
    Balance,
    Knowledge,
    LeftOut,
    Setting,
    Source,
    Statement,
    check_rows,
    damaged,
)

_TAG = re.compile(r"<(/?[A-Za-z0-9.]{1,32})>\s*(?:<!\[CDATA\[([^\]]{0,2000})\]\]>|([^<]*))")
_ACCOUNT_TAGS = ("STMTRS", "CCSTMTRS", "INVSTMTRS")

type Fields = dict[str, str]


def is_ofx(head: bytes) -> bool:
    return re.search(rb"(?i)OFXHEADER|<OFX>", head.replace(b"\0", b"")) is not None


def read_ofx(text: str, setting: Setting, known: Knowledge) -> list[Statement]:
    if not re.search(r"(?i)</OFX>", text[-2000:]):
        raise damaged()
    rows = list(_transactions(text))
    check_rows(len(rows))
    accounts = (list(own) for _, own in groupby(rows, key=lambda each: id(each[0])))
    found = [_statement(own[0][0], [row for _, row in own], setting, known) for own in accounts]
    return found or [Statement("", [])]


def _statement(
    account: Fields, rows: list[Fields], setting: Setting, known: Knowledge
) -> Statement:
    source = Source(
        bank=account.get("ORG", "")[:60],
        number=re.sub(r"\D", "", account.get("ACCTID", ""))[-4:],
        type="card" if account.get("kind") == "CCSTMTRS" else "current",
        currency=currency_in(account.get("CURDEF", "")),
    )
    setting = replace(setting, currency=known(source).currency or setting.currency)
    statement, labels = Statement(f"{source.bank} ••{source.number}".strip(), [], source=source), []
    for line, row in enumerate(rows, 1):
        if sighting := _sighting(account, row, setting):
            statement.add(line, sighting)
            labels.append(("", " ".join(row.get(tag, "") for tag in ("NAME", "MEMO", "TRNTYPE"))))
        else:
            statement.left_out.append(LeftOut(line, "zero", list(row.values())))
    set_kinds(statement.sightings, labels, is_card=source.type == "card")
    day = dates.parse_day(account.get("DTASOF", "")[:8], "ymd", setting.today)
    if day and (amount := number_in(account.get("BALAMT", ""), ".")) is not None:
        statement.closing = Balance(day, amount)
    return statement


def _transactions(text: str) -> Iterator[tuple[Fields, Fields]]:
    """Each with its account. Only aggregates must be closed, so the tags are read as a stream."""
    account, bank, row = dict[str, str](), "", None
    for found in _TAG.finditer(text):
        tag, value = found[1].upper(), html.unescape(found[2] or found[3] or "").strip()
        if tag in ("STMTTRN", "/STMTTRN", "/BANKTRANLIST"):
            if row:
                yield account, row
            row = dict[str, str]() if tag == "STMTTRN" else None
        elif tag in _ACCOUNT_TAGS:
            account = {"kind": tag, "ORG": bank}
        elif tag == "ORG":
            bank = value
        else:
            (account if row is None else row).setdefault(tag, value)


def _sighting(account: Fields, row: Fields, setting: Setting) -> Sighting | None:
    # Banks fill the time with noon or midnight, so only the day is believed.
    stamp = row.get("DTUSER") or row.get("DTPOSTED", "")
    day, value = dates.parse_day(stamp[:8], "ymd", setting.today), number_in(row.get("TRNAMT", ""))
    if day is None or value is None:
        raise damaged()
    if not value:
        return None
    direction: Direction = "in" if value > 0 else "out"
    name, memo = row.get("NAME") or row.get("MEMO", ""), row.get("MEMO", "")
    is_card, number = account.get("kind") == "CCSTMTRS", account.get("ACCTID", "")
    tail = re.sub(r"\D", "", number)[-4:]
    # CURRENCY means that the amount is in that currency; ORIGCURRENCY, that it was converted.
    code = row.get("CURSYM", "") if "CURRENCY" in row else account.get("CURDEF", "")
    return Sighting(
        abs(value),
        dates.at(day, None, setting.zone)[0],
        currency_in(code) or setting.currency,
        "income" if value > 0 else "expense",
        direction,
        "day" if row.get("DTUSER") else "posted",
        tidy(name),
        "" if memo == name else memo[:500],
        f"{account.get('ORG', '')} ••{tail}".strip()[:100],
        tail if is_card else "",
        origin=f"ofx {number}",
        identity=f"ofx {number} {name}",
    )
