"""Reading files, with no database."""

import io
import json
import zipfile
from collections import Counter
from datetime import date, datetime
from decimal import Decimal

import openpyxl
import pytest
import pyzipper
from hypothesis import given
from hypothesis import strategies as st

from lifeloom.core.errors import InvalidError, LifeloomError, PasswordError, TooLargeError
from lifeloom.features.ledger.money import has_decimal_comma, parse_amount
from lifeloom.features.ledger.statements import dates, files
from lifeloom.features.ledger.statements.detection import is_statement
from lifeloom.features.ledger.statements.parsing import read_file
from tests.harness.instance import SHARED
from tests.ledger.conftest import alipay
from tests.ledger.layouts import LAYOUTS
from tests.ledger.readings import SETTING, booked, read

BILLS = SHARED / "samples" / "bills"
EXPECTED = json.loads((BILLS / "expected.json").read_text()) if BILLS.exists() else {}
PLAIN = "Date,Description,Amount\n2026-03-02,Bakery,-4.50\n2026-03-03,Salary,100.00\n"


def zipped(members, password=None):
    file = io.BytesIO()
    options = {"encryption": pyzipper.WZ_AES} if password else {}
    with pyzipper.AESZipFile(file, "w", zipfile.ZIP_DEFLATED, **options) as archive:
        archive.setpassword(password and password.encode())
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


@pytest.mark.parametrize("name", EXPECTED)
def test_a_public_statement_is_right_to_the_cent(name):
    expected, data, sums = EXPECTED[name], (BILLS / name).read_bytes(), Counter()
    assert is_statement(name, data)
    for each in read(data, name).sightings:
        is_neutral = each.provider and each.kind not in ("expense", "income")
        if each.standing == "sure":
            sums[each.currency, each.kind if is_neutral else each.direction] += each.amount
    out = expected.get("total_expense_without_closed", expected["total_expense"])
    own = {expected["currency"]: {"income": expected["total_income"], "expense": out}}
    for currency, totals in expected.get("by_currency", own).items():
        assert sums[currency, "in"] == Decimal(totals["income"])
        assert sums[currency, "out"] == Decimal(totals["expense"])
    if net := expected.get("total_expense_net_of_refunds"):
        assert sums["CNY", "out"] - sums["CNY", "refund"] == Decimal(net)


@pytest.mark.parametrize("name", LAYOUTS)
def test_other_layouts_are_read(name):
    text, expected = LAYOUTS[name]
    assert is_statement("a.csv", text.encode())
    rows = map(str.split, expected.split(", "))
    statement = read(text)
    assert statement.doubts == (["positive"] if name == "unsigned card" else [])
    if statement.doubts:  # nothing but words says that it is a card's
        statement = read(text, type="card", positive="out", is_confirmed=True)
    assert booked(statement) == [(day, kind, Decimal(n), code) for day, kind, n, code in rows]


@pytest.mark.parametrize(
    "data",
    [
        PLAIN.replace(",", ";").replace(".", ",").encode("cp1252"),
        PLAIN.replace(",", "\t").upper().encode("utf-16"),
        ("My account\n\n" + PLAIN.replace("\n", "\r\n\r\n") + "Total,,95.50").encode("utf-8-sig"),
        PLAIN.replace("2026-03-0", "2026/3/").replace("-4.50", "($4.50)").encode(),
        PLAIN.replace("-4.50", "－４．５０").replace("100.00", "1E+02").encode(),
        zipped({"a/export.csv": PLAIN, "__MACOSX/._export.csv": "x"}),
    ],
)
def test_a_file_saved_another_way_reads_the_same(data):
    name = "a.zip" if data.startswith(b"PK") else "a.csv"
    assert booked(read(data, name)) == booked(read(PLAIN))


@pytest.mark.parametrize("places", [("A1", "ZZ100000"), ("XFD1048576",)])
def test_a_sheet_with_a_far_cell_is_refused(places):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for place in places:
        book.active[place] = 1
    book.save(file)
    with pytest.raises(TooLargeError):
        read(file.getvalue(), "a.xlsx")


def test_a_spreadsheet_with_real_dates_and_floats():
    book, file = openpyxl.Workbook(), io.BytesIO()
    book.active.append(["Date", "Description", "Amount"])
    book.active.append([datetime.fromisoformat("2026-03-02 08:30"), "Bakery", -(0.1 + 0.2)])
    book.save(file)
    [row] = read(file.getvalue(), "a.xlsx").sightings
    assert (row.amount, f"{row.occurred_at:%d %H:%M}") == (Decimal("0.3"), "02 08:30")


@pytest.mark.parametrize(
    ("text", "doubt", "answer", "first"),
    [
        (
            "Date,Payee,Amount\n01/02/2026,A,-1.00\n03/04/2026,B,-2.00",
            "date_order",
            {"date_order": "dmy"},
            ("02-01", "expense"),
        ),
        (
            "Date,Payee,Amount\n2026-03-02,Qq,1.00\n2026-03-04,Zz,2.00",
            "positive",
            {"positive": "out"},
            ("03-02", "expense"),
        ),
        (
            "Wann,Wer,X,Y\n2026-03-02,Qq,7.00,-1.00\n2026-03-04,Zz,9.10,-2.00",
            "columns",
            {"columns": ["date", "merchant", "ignored", "amount"]},
            ("03-02", "expense"),
        ),
        (PLAIN + "2026-03-04,Shop,1O.00", "rows", {"is_confirmed": True}, None),
        (PLAIN + "2026-13-44,Shop,1.00", "rows", {"is_confirmed": True}, None),
    ],
)
def test_an_ambiguous_file_asks_with_a_preview(text, doubt, answer, first):
    asked = read(text)
    assert (asked.verdict, asked.doubts[0]) == ("doubtful", doubt)
    assert is_statement("a.csv", text.encode())
    assert asked.rows[0] == text.splitlines()[1].split(",")
    assert read(text, **answer).verdict == "told"
    rows = booked(read(text, **answer))
    assert rows[0][:2] == first if first else rows == booked(read(PLAIN))


def test_closed_and_failed_payments_and_their_refunds_are_not_booked():
    statement = read(
        alipay(
            ("2026-03-02 10:00:01", "甲", "支出", "50.00", "交易关闭", "100001"),
            ("2026-03-02 10:05:01", "甲", "不计收支", "50.00", "退款成功", "100001"),
            ("2026-03-03 10:00:01", "乙", "支出", "7.00", "支付失败", "100002"),
            ("2026-03-03 10:01:01", "乙", "支出", "7.00", "交易成功", "100003"),
        )
    )
    assert (booked(statement), len(statement.left_out)) == ([("03-03", "expense", 7, "CNY")], 3)


def test_a_files_own_totals_are_compared():
    rows = alipay(("2026-03-03 10:01:01", "乙", "支出", "7.00", "交易成功", "100003"))
    checks = read(f"共2笔记录\n收入：0笔 0.00元\n支出：1笔 9.00元\n{rows}").checks
    assert [(c.what, c.stated, c.found) for c in checks] == [
        ("rows", 2, 1),
        ("in", 0, 0),
        ("out", 9, 7),
    ]


def test_a_zip_needs_its_password():
    data = zipped({"bill.csv": PLAIN}, "123456")
    for wrong in (None, "654321"):
        with pytest.raises(PasswordError):
            read(data, "a.zip", wrong)
    assert booked(read(data, "a.zip", "123456")) == booked(read(PLAIN))


def test_other_files_are_left_to_other_readers():
    assert not is_statement("export.zip", zipped({"export.xml": "<HealthData/>"}))
    assert not is_statement("notes.zip", zipped({"a.txt": "hello", "b.json": "{}"}))
    assert not is_statement("note.txt", b"On 2026-03-02, lunch, 12.50\n")
    assert is_statement("bank.txt", PLAIN.encode())


@pytest.mark.parametrize(
    "text",
    [
        "Title,Author,Year\nEmma,Austen,1815",
        "Date,Weight,Note\n2026-03-02,70.25,after a run\n2026-03-03,70.10,",
        "Date,Total\n2026-03-02,8000\n2026-03-03,9500",
        "Date,In,Out\n2026-03-02,09:00,17:30",
    ],
)
def test_a_table_of_something_else_is_no_statement(text):
    assert not is_statement("a.csv", text.encode())


def test_a_fee_that_is_given_back_or_cannot_be_read():
    text = "Date,Name,Gross,Fee\n2026-03-02,Sale,-9.00,-0.30\n2026-03-03,Zz,-5.00,-0.20\n"
    assert booked(read(text + "2026-03-04,Zz,-1.00,0.30"))[-1][1:3] == ("refund", Decimal("0.3"))
    asked = read(text + "2026-03-03,Zz,-5.00,\n" * 200 + "2026-03-04,Zz,-1.00,1O")
    assert (asked.doubts, [row.line for row in asked.left_out]) == (["rows"], [204])


def test_too_many_cells_and_unbounded_packing_are_refused(monkeypatch):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", zipfile.ZIP_BZIP2) as archive:
        archive.writestr("a.csv", PLAIN)
    for name in ("a.zip", "a.xlsx"):
        with pytest.raises(LifeloomError, match="bzip2"):
            read(file.getvalue(), name)
    monkeypatch.setattr(files, "MAX_CELLS", 100)
    with pytest.raises(TooLargeError, match="cells"):
        read(PLAIN + "," * 101)


def test_hostile_files_are_refused(monkeypatch, tmp_path):
    monkeypatch.setattr(files, "MAX_UNPACKED_BYTES", 1000)
    with pytest.raises(TooLargeError):
        read(zipped({"a.csv": "0" * 2000}), "a.zip")
    with pytest.raises(InvalidError):
        read("OFXHEADER:100\n<OFX><STMTTRN><TRNAMT>1", "cut.ofx")
    (secret := tmp_path / "secret").write_text("hidden")
    [row] = read(
        f'<!DOCTYPE d [<!ENTITY x SYSTEM "{secret.as_uri()}">]><Document><BkToCstmrStmt><Stmt>'
        '<Ntry><Amt Ccy="EUR">1</Amt><BookgDt><Dt>2026-03-02</Dt></BookgDt>'
        "<AddtlNtryInf>&x;</AddtlNtryInf></Ntry></Stmt></BkToCstmrStmt></Document>"
    ).sightings
    assert row.merchant == ""


@given(st.decimals(-(10**9), 10**9, places=2), st.sampled_from(["{}", "${}", "{} EUR", "¥ {}"]))
def test_an_amount_reads_back_however_it_is_written(amount, form):
    english = form.format(f"{amount:,}")
    for text in (english, english.translate(str.maketrans(",.", ".,"))):
        assert parse_amount(text, decimal_comma=has_decimal_comma(text)) == amount


@given(
    st.dates(date(1990, 1, 1), date(2026, 12, 31)),
    st.sampled_from(["%Y-%m-%d", "%Y%m%d", "%d/%m/%Y", "%d.%m.%y", "%d %b %Y", "%B %d, %Y"]),
    st.sampled_from(["", " 18:05", " 6:05:00 PM", "T18:05:00"]),
)
def test_a_date_reads_back_however_it_is_written(day, form, clock):
    text, time = dates.split_moment(day.strftime(form) + clock)
    assert dates.parse_day(text, "dmy", SETTING.today) == day
    assert (time and f"{time:%H:%M}") == ("18:05" if clock else None)


CELLS = [
    "Date",
    "Amount",
    "Debit",
    "Time",
    "2026-03-02",
    "1/2",
    "-1,5",
    "9" * 20,
    "",
    "²",
    '"',
    "x",
]


@given(st.lists(st.lists(st.sampled_from(CELLS), max_size=4), max_size=5))
def test_any_table_is_read_or_refused_plainly(rows):
    try:
        found = read_file("a.csv", "\n".join(map(";".join, rows)).encode(), SETTING)
    except LifeloomError as error:
        assert str(error).endswith(".")
    else:
        assert all(each.amount > 0 for statement in found for each in statement.sightings)
