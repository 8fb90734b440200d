"""A table is booked as the file proves it, or shown first."""

import json
from collections import Counter
from datetime import date
from decimal import Decimal

import pytest
from sqlmodel import select

from lifeloom.core.errors import PasswordError
from lifeloom.features.ledger.accounts.file_names import number_in
from lifeloom.features.ledger.statements.answers import Answer
from lifeloom.features.ledger.statements.detection import is_statement
from lifeloom.features.ledger.statements.imports import answer_import, view_import
from lifeloom.features.ledger.statements.parsing import read_file
from lifeloom.features.ledger.statements.statement import Balance
from lifeloom.services.events.models import Event
from tests.harness.instance import SHARED
from tests.ledger.generated import sample
from tests.ledger.hard_tables import TABLES
from tests.ledger.printed import pdf
from tests.ledger.readings import REPORTED, SETTING, flows, read

PDFS = SHARED / "samples" / "pdf_statements"
EXPECTED = json.loads((PDFS / "expected.json").read_text()) if PDFS.exists() else []
# Each row's kind and amount, and then whom it names where that was got wrong.
CASES = {
    "thousands-dot-whole": "expense 3100, expense 50, income 2450",
    "wise-history-2": "expense 650 Landlord, expense 3.11, income 1900 Client, expense 4.14",
    "no-balance-swap": "expense 103, expense 53, expense 4",
    "unicode-minus": "expense 101, expense 52, income 2000",
    "german-balance-rows": "expense 13.39",
    "dated-total-row": "expense 13.41, expense 6.11",
    "paypal-en": "expense 30, transfer 28.40, transfer 28.40, transfer 30",
    "paypal-de": "expense 24.99, transfer 24.99, income 50, expense 1.60",
    "paypal_dec": "expense 24, expense 59.99, transfer 59.99, income 15",
    "venmo_dec": "expense 42 Sam, income 30 Kim, expense 12.50 Sam",
    "sparkasse-pending": "expense 36.98",
    "sparkasse-card": "expense 5.10, expense 28.13, expense 18.18",
    "volksbank-s-h": "expense 13.38 REWE, income 1338 Muster, expense 22.10 Aldi",
    "dkb-giro": "income 2501 Muster, expense 21.90 Edeka",
    "dkb-visa": "expense 52.98, expense 7.20",
    "kbc": "expense 33.41 COLRUYT, income 1900 VOORBEELD, expense 80 STROOM",
    "discover": "expense 8.02, refund 52.43, expense 25.25, expense 52.43",
    "revolut": "transfer 200, expense 14.02, transfer 100, transfer 50",
    "one-decimal": "expense 111.70 BOULANGERIE, expense 116.63, expense 19",
    "triodos-debet": "expense 12.34, income 2100, expense 55.10",
    "cp1250": "expense 12.51 Łódź, expense 40 Świat, income 3000 Spółka",
    "big5": "expense 523 全聯, expense 1200, income 45000",
    "shift-jis": "expense 524 セブン, expense 1201, income 45001",
    "uk": "expense 80, income 200, income 1500, income 2100, expense 45.10",
    "bofa": "expense 34.56, income 3000, repayment 700, repayment 300, repayment 200",
    "wechat_dec": "expense 43, income 66, refund 20, expense 120, transfer 500, expense 30, "
    "expense 268.40, expense 35.50",
}
DEBT = "Date,Name,Amount,Balance\n2026-03-01,Aa,20.00,120.00\n2026-03-02,Bb,-100.00,20.00\n"
DEBT += "2026-03-03,Cc,1.00,21.00"


@pytest.mark.parametrize("name", CASES)
def test_a_layout_that_was_reported_is_right_with_no_question(name):
    data = (REPORTED / f"{name}.csv").read_bytes()
    statement = read(data)
    assert is_statement("a.csv", data)
    assert statement.doubts == []
    rows = [row for row in statement.sightings if row.standing == "sure"]
    for row, expected in zip(rows, CASES[name].split(", "), strict=True):
        kind, amount, *names = expected.split()
        assert (row.kind, row.amount) == (kind, Decimal(amount))
        assert all(each in row.merchant for each in names)


@pytest.mark.parametrize("name", TABLES)
def test_a_hard_table_is_right_or_asks(name):
    text, expected = TABLES[name]
    statement, (doubt, _, rows) = read(text), expected.rpartition(": ")
    assert statement.doubts[:1] == doubt.split()
    usual = statement.sightings[0].currency
    assert [
        (f"{day:%m-%d}", flow, *[row.currency] * (row.currency != usual))
        for (day, flow), row in zip(flows(statement), statement.sightings, strict=True)
    ] == [(day, Decimal(flow), *rest) for day, flow, *rest in map(str.split, rows.split(", "))]


def test_generated_books_are_never_read_wrongly_and_seldom_asked_about():
    verdicts = Counter()
    for seed in range(250):
        each = sample(seed)
        statement = read(each.data, each.name)
        verdicts[statement.verdict] += 1
        if statement.doubts:
            answer = each.answer | ({"columns": None} if each.name == "a.pdf" else {})
            statement = read(each.data, each.name, type=each.type, is_confirmed=True, **answer)
        assert (statement.doubts, sorted(flows(statement))) == ([], each.flows), seed
    # A fifth of the layouts are in an invented language, and the shops have misleading names.
    assert verdicts["doubtful"] < 0.25 * verdicts.total()


def test_the_reading_that_is_shown_is_the_one_that_is_booked():
    for text in [text for text, _ in TABLES.values()] + [sample(n).data for n in range(60)]:
        shown = read(text)
        confirmed = read(text, **shown.reading.model_dump() | {"is_confirmed": True})
        assert (confirmed.doubts, flows(confirmed)) == ([], flows(shown)), text


def test_the_account_settles_which_way_is_out():
    assert read(DEBT).doubts == ["positive"]
    for known in ({"type": "card"}, {"balance": Balance(date(2026, 2, 28), Decimal(-100))}):
        statement = read(DEBT, **known)
        assert (statement.verdict, statement.source.type) == ("proved", "card")
        assert [flow for _, flow in flows(statement)] == [-20, 100, -1]
        assert (statement.opening.amount, statement.closing.amount) == (-100, -21)
    assert "known_balance" in statement.proofs


def test_a_remembered_reading_is_still_tested():
    swapped = ["date", "merchant", "balance", "amount"]
    assert read(DEBT, columns=swapped, positive="out").doubts == ["checks"]
    [(day, _)] = flows(read("Date,Name,Amount\n03/14/2026,Aa,-1.00", date_order="dmy"))
    assert day == date(2026, 3, 14)


def test_rows_can_be_taken_in_and_left_out():
    text = "Date,Name,Amount,Status\n2026-03-01,Aa,-1.00,Pending\n2026-03-02,Bb,-2.00,Posted"
    assert [(row.line, row.reason) for row in read(text).left_out] == [(2, "status")]
    statement = read(text, take_in=[2], leave_out=[3])
    assert (statement.lines, statement.totals()) == ([2], {"USD": {"in": 0, "out": 1}})
    assert [(row.line, row.reason) for row in statement.left_out] == [(3, "chosen")]


def test_a_dated_row_with_no_amount_is_listed():
    text, _ = TABLES["a row with no amount"]
    assert [(row.line, row.reason) for row in read(text).left_out] == [(3, "zero")]


def test_a_text_file_with_no_headings_is_a_statement_if_it_holds_nothing_else():
    text = "412345678\tEUR\t20260305\t2512,48\t2504,63\t-7,85\tAlbert Heijn\n"
    text += "412345678\tEUR\t20260310\t2504,63\t2459,36\t-45,27\tHEMA\n"
    text += "412345678\tEUR\t20260316\t2459,36\t2370,53\t-88,83\tJumbo\n"
    assert is_statement("a.TXT", text.encode())
    assert [str(flow) for _, flow in flows(read(text))] == ["-7.85", "-45.27", "-88.83"]
    assert read(text).closing.amount == Decimal("2370.53")
    assert not is_statement("a.txt", f"{text}Ask Anna about these.".encode())


def test_a_billed_amount_is_not_in_the_currency_of_its_price():
    text = "Date,Description,Billed Amount,Currency,Amount\n2026-03-25,Tesco,-15.00,GBP,-15.00\n"
    text += "2026-03-26,Apple,-7.10,EUR,-9.00\n2026-03-27,Boots,-3.00,GBP,-3.00"
    assert read(text).totals() == {"GBP": {"in": 0, "out": Decimal("25.10")}}


def test_a_masked_number_is_known_by_its_end():
    text = "账号: [一卡通:6214********4821]\n交易日期,摘要,金额\n2026-03-01,消费,-1.00"
    assert read(text).source.number == number_in("CMB_6214--------4821_20260301.csv") == "4821"


def test_a_top_up_from_somebody_is_income():
    text = (REPORTED / "revolut.csv").read_text().replace("Top-Up by *0004", "Northgate Ltd")
    assert read(text).sightings[0].kind == "income"


def test_a_word_alone_makes_no_refund():
    text = "Date,Name,Amount\n2026-03-01,Gap,-9.00\n2026-03-01,Qq,-1.00\n"
    text += "2026-03-02,Refund Gap,4.00\n2026-03-03,Deposit refund J Smith,500.00"
    assert [row.kind for row in read(text).sightings[2:]] == ["refund", "income"]


@pytest.mark.parametrize(
    "text",
    [
        "Date,Description,Expense\n2027-01-17,Hotel (estimate),9000.00\n2027-01-19,Dinner,800.00",
        "Date,Item,Qty,Amount\n2026-03-01,Tent,1,120.00\n2026-03-01,Stove,2,35.50",
        "Item,Weight\nTent,2.40\nStove,0.35",
    ],
)
def test_a_plan_or_a_list_is_no_statement(text):
    assert read_file("a.csv", text.encode(), SETTING) == []


@pytest.mark.parametrize("expected", EXPECTED, ids=lambda each: each["name"])
def test_a_public_pdf_is_proved(expected):
    data = (PDFS / expected["name"]).read_bytes()
    statement = read(data, "a.pdf")
    assert is_statement("a.pdf", data)
    [totals] = statement.totals().values()
    found = totals["in"], totals["out"], statement.opening.amount, statement.closing.amount
    names = "total_income", "total_expense", "opening_balance", "closing_balance"
    assert (statement.verdict, *map(float, found)) == ("proved", *map(expected.get, names))


def card_pages(closing="New balance $71.50"):
    head = [(40, "Date"), (120, "Description"), (-500, "Amount")]
    first = [[(40, "Credit card statement, closing January 3, 2026")]]
    first += [[(40, "Previous balance $200.00")], [(40, closing)], head]
    first += [[(40, "12/20"), (120, "PAYMENT - THANK YOU"), (-500, "-200.00")]]
    first += [[(40, "12/30"), (120, "JUNIPER GARDEN"), (-500, "60.00")], [(120, "CENTRE")]]
    return [first, [head, [(40, "01/02"), (120, "CAFE 12.00 EUR"), (-500, "11.50")]]]


def test_a_locked_pdf_over_two_pages_and_a_new_year():
    data = pdf(card_pages(), "s3cret")
    for wrong in (None, "guess"):
        with pytest.raises(PasswordError):
            read(data, "a.pdf", wrong)
    statement = read(data, "a.pdf", "s3cret")
    assert (statement.verdict, statement.closing.amount) == ("proved", Decimal("-71.5"))
    assert [(str(row.day), row.kind, row.merchant) for row in statement.sightings] == [
        ("2025-12-20", "repayment", "PAYMENT - THANK YOU"),
        ("2025-12-30", "expense", "JUNIPER GARDEN CENTRE"),
        ("2026-01-02", "expense", "CAFE 12.00 EUR"),
    ]


def test_a_pdf_that_does_not_add_up_is_not_booked():
    assert read(pdf(card_pages()[:1]), "a.pdf").doubts == ["checks"]
    assert read(pdf(card_pages("Thank you")), "a.pdf").doubts == ["proof"]


def test_a_pdf_with_sections_for_each_direction():
    def row(day, text, amount):
        return [(40, day), (120, text), (-500, amount)]

    head = row("DATE", "DESCRIPTION", "AMOUNT")
    page = [[(40, "Checking, March 1, 2026 through March 31, 2026")]]
    page += [
        [(40, "Beginning Balance"), (-300, "$100.00")],
        [(40, "Ending Balance"), (-300, "$570.00")],
    ]
    page += [[(40, "DEPOSITS AND ADDITIONS")], head, row("03/13", "Zqx Inc", "$500.00")]
    page += [[(40, "Total Deposits and Additions"), (-500, "$500.00")], []]
    page += [[(40, "ATM & DEBIT CARD WITHDRAWALS")], head, row("03/02", "Aa", "$20.00")]
    page += [row("03/20", "Bb", "10.00"), [], [(40, "DAILY ENDING BALANCE")]]
    page += [[(40, "03/02"), (-200, "80.00"), (300, "03/13"), (-500, "580.00")]]
    statement = read(pdf([page]), "a.pdf")
    assert (statement.verdict, [flow for _, flow in flows(statement)]) == (
        "proved",
        [500, -20, -10],
    )


def test_another_pdf_with_a_table_is_no_statement():
    page = [[(40, "Invoice 12")], [(40, "Date"), (120, "Work"), (-500, "Amount")]]
    page += [[(40, f"2026-03-0{n}"), (120, "Painting"), (-500, "40.00")] for n in (1, 2)]
    assert read_file("a.pdf", pdf([[*page, [(120, "Total"), (-500, "80.00")]]]), SETTING) == []


def test_a_locked_pdf_is_booked_with_its_password_and_is_a_document_too(books):
    data = pdf(card_pages(), "s3cret")
    waiting = books.upload(data, "card.pdf")
    assert (books.ask(view_import, waiting.id).state, books.spent()) == ("password", {})
    books.upload(data, "card.pdf", "s3cret")
    assert books.spent() == {"USD": Decimal("71.5")}
    books.do(answer_import, waiting.id, Answer(leave_out=[3], is_confirmed=True))
    assert books.spent() == {"USD": 60}
    unproved = books.upload(pdf(card_pages()[:1]), "cut.pdf")
    assert books.ask(view_import, unproved.id).state == "question"
    texts = books.ask(lambda tx: tx.exec(select(Event.text).where(Event.kind == "document")).all())
    assert ["Previous balance" in text for text in texts] == [True, True]
