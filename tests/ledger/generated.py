"""Generates an account's books, and writes them out as some bank might."""

import csv
import io
import random
from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal

from tests.ledger.printed import pdf

SHOPS = [
    "TESCO STORES",
    "Starbucks 114",
    "SHELL OIL",
    "TOTAL WINE",
    "New Balance",
    "Zqx Ltd",
    "Kiosk Nord",
    "Saldo Bar",
    "Uber",
    "Deposit for flat",
    "Fee Fi Fo Toys",
    "Wvu 24",
    "Old Mill, The",
    "Pending Press",
    "Marta Ruiz",
]
PAYERS = ["ACME PAYROLL", "J SMITH LOAN REPAYMENT", "Yxz Holding", "Interest paid", "Lee Park"]
# Date, description, amount, out, in, balance, status, fee, direction; and the words of its rows.
WORDS = {
    "en": "Date,Description,Amount,Debit,Credit,Balance,Status,Fee,Type",
    "de": "Buchungstag,Verwendungszweck,Betrag,Soll,Haben,Saldo,Status,Entgelt,S/H",
    "es": "Fecha,Concepto,Importe,Cargo,Abono,Saldo,Estado,Comisión,Tipo",
    "zh": "交易日期,摘要,交易金额,支出,收入,余额,状态,手续费,借贷",
    "unknown": "Wan,Kep,Dolu,Mek,Sora,Tavi,Lum,Pex,Ori",
}
ROW_WORDS = {
    "en": "DR,CR,Posted,Pending,Opening balance,Closing balance,Total",
    "de": "S,H,Gebucht,Vorgemerkt,Anfangssaldo,Endsaldo,Summe",
    "es": "Cargo,Abono,Realizada,Pendiente,Saldo anterior,Saldo final,Total",
    "zh": "借,贷,成功,失败,期初余额,期末余额,合计",
    "unknown": "Ko,Ni,Vem,Tup,Alku,Lopu,Kaik",
}
DATES = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%y", "%d %b %Y", "%b %d, %Y", "%Y%m%d"]


@dataclass
class Sample:
    name: str
    data: bytes
    flows: list[tuple[date, Decimal]]  # sorted, fees among them
    answer: dict  # what its owner would say on the screen
    type: str


def books(chance, is_card):
    day, rows = date(2026, chance.randint(1, 9), chance.randint(1, 28)), []
    for _ in range(chance.choice([4, 6, 9, 14, 30, 60])):
        day += timedelta(chance.choice([0, 0, 1, 2, 3]))
        if chance.random() < 0.8:
            cents = chance.choice(
                [350, 1200, 310_000, *(chance.randint(99, 20_000) for _ in "abcde")]
            )
            rows.append((day, chance.choice(SHOPS), Decimal(-cents) / 100))
        else:
            payer = "PAYMENT - THANK YOU" if is_card else chance.choice(PAYERS)
            rows.append((day, payer, Decimal(chance.randint(100, 400_000)) / 100))
    return rows


def number_writer(chance):
    group, mark = chance.choice([("", "."), (",", "."), (".", ","), (" ", ","), ("'", ".")])
    minus = chance.choice(["-{}", "-{}", "−{}", "({})", "{}-"])
    is_trimmed = chance.random() < 0.2

    def write(value):
        text = f"{abs(value):,.2f}"
        text = text.rstrip("0").rstrip(".") if is_trimmed else text
        text = text.translate(str.maketrans({",": group, ".": mark}))
        return minus.format(text) if value < 0 else text

    return write, mark


def sample(seed):
    chance = random.Random(seed)

    def maybe(share):
        return chance.random() < share

    is_card, language = maybe(0.25), chance.choice(["en", "en", *WORDS])
    rows, (write, mark) = books(chance, is_card), number_writer(chance)
    dated = chance.choice([each for each in DATES if mark == "." or each != "%m/%d/%Y"])
    out, in_, made, pending, opened, closed, total = ROW_WORDS[language].split(",")
    roles = ["date", "merchant", "amount", "money_out", "money_in", "balance", "status", "fee"]
    names = dict(zip([*roles, "direction"], WORDS[language].split(","), strict=True))
    style = chance.choice(["signed", "signed", "sides", "sides", "column", "suffix", "unsigned"])
    has_balance = maybe(0.55) or style == "unsigned"
    has_status, has_fees = maybe(0.2), style == "signed" and not is_card and maybe(0.2)
    sign = -1 if is_card and maybe(0.7) else 1
    money = {"sides": chance.sample(roles[3:5], 2), "column": ["amount", "direction"]}
    columns = [*chance.sample(["date", "merchant"], 2), *money.get(style, ["amount"])]
    columns += ["fee"] * has_fees + ["balance"] * has_balance + ["status"] * has_status

    def cells(day, text, flow, balance=None, fee=0, status=made):
        amount = write(sign * flow if style == "signed" else abs(flow))
        return {
            "date": day.strftime(dated),
            "merchant": text,
            "amount": amount + (" DR" if flow < 0 else " CR") * (style == "suffix"),
            "money_out" if flow < 0 else "money_in": amount,
            "direction": out if flow < 0 else in_,
            "fee": write(fee),
            "balance": "" if balance is None else write(sign * balance),
            "status": status,
        }

    opening = balance = Decimal(chance.randint(0, 900_000)) / (-100 if is_card else 100)
    table, flows = [], []
    for day, text, flow in rows:
        fee = Decimal(chance.randint(10, 500)) / 100 if has_fees and maybe(0.4) else 0
        balance += flow - fee
        table.append(cells(day, text, flow, balance, fee))
        flows += [(day, each) for each in (flow, -fee) if each]
        if has_status and maybe(0.15):
            table.append(cells(day, "Hotel", Decimal("-77.70"), None, 0, pending))
    if style != "unsigned" and not has_status and maybe(0.15):  # a day's rows in any order
        days = {row["date"]: n for n, row in enumerate(table)}
        table.sort(key=lambda row: (days[row["date"]], chance.random()))
    first, last, title = rows[0][0], rows[-1][0], []
    frame = chance.choice(["none", "none", "title", "rows", "total"])
    if frame == "rows" and has_balance:
        ends = [(first, opened, opening), (last, closed, balance)]
        a, b = (
            {"date": d.strftime(dated), "merchant": t, "balance": write(sign * n)}
            for d, t, n in ends
        )
        table = [a, *table, b]
    elif frame == "rows":
        table = [cells(first, opened, opening), *table, cells(last, closed, balance)]
    elif frame == "title":
        title = [[opened, write(sign * opening)], [closed, write(sign * balance)], []]
    table = table[::-1] if maybe(0.4) else table
    if frame == "total" and style == "signed":
        row = cells(last, total, sum(flow for *_, flow in rows))
        table.append(row | {"date": row["date"] * maybe(0.5), "fee": "", "status": ""})
    header = [[names[role] for role in columns]] * (bool(title) or maybe(0.9))
    grid = [[row.get(role, "") for role in columns] for row in table]
    answer = {
        "columns": columns,
        "positive": "in" if sign > 0 else "out",
        "decimal_mark": mark,
        "date_order": "mdy" if dated.startswith("%m") else "dmy",
        "directions": {out: "out", in_: "in"},
        "statuses": {made: True, pending: False},
        "fees": "extra",
    }
    if style == "unsigned":
        answer["positive"] = "in" if rows[0][2] > 0 else "out"
    kind = "card" if is_card else "current"
    is_printable = language not in ("zh", "unknown") and header and columns[0] == "date"
    if is_printable and frame == "title" and not has_status and "−" not in write(Decimal(-1)):
        return Sample("a.pdf", printed(chance, title, header[0], grid), sorted(flows), answer, kind)
    lines = range(len(title) + len(header) + 1, len(title) + len(header) + len(table) + 1)
    texts = {line: row["merchant"] for line, row in zip(lines, table, strict=True)}
    answer["leave_out"] = [line for line, text in texts.items() if text in (opened, closed, total)]
    answer["take_in"] = [line for line, text in texts.items() if text.startswith(("Pend", "New"))]
    file = io.StringIO()
    csv.writer(file, delimiter=chance.choice(",;\t")).writerows([*title, *header, *grid])
    data = file.getvalue().encode(chance.choice(["utf-8", "utf-8-sig", "utf-16"]))
    return Sample("a.csv", data, sorted(flows), answer, kind)


def printed(chance, title, header, grid):
    """On pages that repeat the headings, with some descriptions on two lines."""
    places, pages = [40, 120, *range(-370, -700, -70)], []
    for start in range(0, len(grid), 22):
        lines = [] if pages else [list(zip((40, 200), row, strict=False)) for row in title]
        lines.append(list(zip(places, header, strict=False)))
        for row in grid[start : start + 22]:
            lines.append(list(zip(places, row, strict=False)))
            lines += [[(120, f"Ref {chance.randint(1, 9999)}")]] * (chance.random() < 0.3)
        pages.append([*lines, [], [], [(40, f"Page {len(pages) + 1}")]])
    return pdf(pages)
