"""One payment counts once: runs, doubts, currencies, own accounts and lasting corrections."""

import random
from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from pathlib import Path

import pytest

from lifeloom.core.errors import ConflictError
from lifeloom.features.ledger import booking, corrections, gaps, reports
from lifeloom.features.ledger.editing import Changes, NewEntry, add_entry, change_entry
from lifeloom.features.ledger.filters import Filter
from lifeloom.features.ledger.sighting import Sighting
from lifeloom.services.events import stream
from tests.ledger.lives import life, receipt, statement

CASES = Path(__file__).parent / "pairs"
MARCH = date(2026, 3, 2)


def bring(books, *names):
    uploads = [books.upload((CASES / name).read_bytes(), name) for name in names]
    assert [each.error for each in uploads] == [None] * len(names)
    return uploads


def day(number):
    return MARCH + timedelta(number)


def kinds(books):
    return sorted((str(each.amount), each.kind) for each in books.entries())


def named(books, name):
    return books.entries(q=name)[0]


def hear_all(books, days, merchant, card=""):
    texts = (
        Sighting(
            *(Decimal("4.50"), datetime.combine(each, time(8), UTC), "USD", "expense", "out"),
            merchant=merchant,
            card=card,
            channel="text",
            origin="text",
            identity=str(each),
        )
        for each in days
    )
    books.do(booking.book, [(None, each) for each in texts])


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("names", "spent"),
    [
        ("chase_checking_dec.csv paypal_dec.csv venmo_dec.csv", {"USD": Decimal("1684.58")}),
        ("cmb_dec.csv wechat_dec.csv", {"CNY": Decimal("4184.90")}),
        ("Chase1111_Activity.csv Chase2222_Activity.csv", {"USD": Decimal("247.50")}),
    ],
)
def test_statements_of_several_accounts(books, names, spent, order):
    bring(books, *names.split()[::order])
    assert (books.spent(), books.reviews()) == (spent, [])


def test_a_payoff_is_no_spending_without_the_cards_statement(books):
    bring(books, "bofa.csv")
    assert (books.spent(), len(books.entries(kind="repayment"))) == ({"USD": Decimal("34.56")}, 3)


def test_a_year_of_coffees_that_the_bank_dates_a_day_later(books):
    days = [each for n in range(365) if (each := date(2025, 1, 1) + timedelta(n)).weekday() < 5]
    hear_all(books, days, "Blue Bottle")
    rows = [(each + timedelta(1), "BLUE BOTTLE COFFEE", "-4.50") for each in days]
    books.upload(statement("1111", rows))
    assert (books.spent(), books.reviews()) == ({"USD": Decimal("4.50") * 261}, [])


@pytest.mark.parametrize(("answer", "count"), [("confirm", 1), ("reject", 2)])
def test_doubts_count_once_and_one_answer_settles_their_like(books, answer, count):
    days = [day(n) for n in range(0, 40, 10)]
    hear_all(books, days, "Corner Cafe")
    books.upload(statement("1111", [(each, "JMK HOLDINGS", "-4.50") for each in days[:3]]))
    [review] = books.reviews()
    assert (books.spent(), "2 more like it" in review.content) == ({"USD": 18}, True)
    [report] = books.ask(reports.monthly_report, "2026-03").currencies
    assert report.in_doubt == reports.InDoubt("USD", Decimal("13.50"), 3)
    assert any("13.50 USD" in e for e in books.ask(lambda tx: list(gaps.gaps_in(tx, Filter()))))
    books.decide(review, answer)
    books.upload(statement("1111", [(days[3], "JMK HOLDINGS", "-4.50")]))
    assert (books.spent(), books.reviews()) == ({"USD": 18 * count}, [])


def test_a_doubt_ends_when_its_statement_is_undone(books):
    hear_all(books, [MARCH], "Corner Cafe")
    upload = books.upload(statement("1111", [(MARCH, "JMK HOLDINGS", "-4.50")]))
    books.do(stream.delete_upload, upload.id)
    assert ([each.merchant for each in books.entries()], books.reviews()) == (["Corner Cafe"], [])


@pytest.mark.parametrize("order", [1, -1])
def test_a_receipt_in_yen_and_its_row_in_yuan(books, order):
    rows = "交易日期,交易对方,金额,币种\n2026-03-02,HOTEL KANRA KYOTO,-7980.00,CNY\n"
    rows += "2026-03-02,DON QUIJOTE,-7900.00,CNY\n"
    steps = [
        lambda: books.upload(rows),
        lambda: books.hear(*receipt("Hotel Kanra Kyoto", "JPY 168,000", MARCH)),
    ]
    for step in steps[::order]:
        step()
    hotel = named(books, "kanra")
    assert (hotel.amount, hotel.foreign_amount, hotel.foreign_currency) == (7980, 168_000, "JPY")
    assert (books.spent(), books.reviews()) == ({"CNY": 15_880}, [])


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("out", "into", "is_card", "kind", "questions"),
    [
        ("DD HALIFAX 2222", "PAYMENT RECEIVED", True, "repayment", 0),
        ("BARCLAYCARD", "PAYMENT RECEIVED - THANK YOU", True, "repayment", 0),
        ("ONLINE TRANSFER REF 88123", "DEPOSIT TRANSFER", False, "transfer", 0),
        ("TRANSFER TO WEI LIN", "TRANSFER FROM WEI LIN", False, "transfer", 0),
        ("W LIN", "W LIN", False, "expense", 1),
        ("TESCO STORES", "ACME LTD", False, "expense", 0),
        ("TRANSFER TO JANE DOE", "TRANSFER FROM BOB ROE", False, "expense", 0),
        ("Zelle payment to Jane Doe", "PAYMENT RECEIVED - THANK YOU", True, "expense", 0),
    ],
)
def test_equal_amounts_in_two_accounts(books, out, into, is_card, kind, questions, order):
    files = [
        statement("1111", [(day(0), out, "-412.37")]),
        statement("2222", [(day(2), into, "412.37")], is_card=is_card),
    ]
    for each in files[::order]:
        books.upload(each)
    arrived, left = books.entries()
    assert (left.kind, len(books.reviews())) == (kind, questions)
    assert kind == "expense" or (arrived.kind, arrived.other_side) == (kind, left.id)


def test_an_answer_makes_transfers_until_a_side_goes(books):
    books.upload(statement("1111", [(day(n), "W LIN", f"-{n}0.00") for n in (1, 20, 40)]))
    first = books.upload(statement("2222", [(day(n), "W LIN", f"{n}0.00") for n in (1, 20)]))
    books.decide(*books.reviews(), "confirm")
    books.upload(statement("2222", [(day(40), "W LIN", "400.00")]))
    assert (books.spent(), books.reviews()) == ({}, [])
    books.do(stream.delete_upload, first.id)
    assert books.spent() == {"USD": 210}


def test_the_user_can_make_a_transfer_of_any_two_sides(books):
    books.upload(statement("1111", [(day(0), "QWOP", "-100.00"), (day(1), "ACME", "900.00")]))
    books.upload(statement("2222", [(day(9), "ZORK", "98.00")]))
    out, wages, into = (named(books, name).id for name in ("qwop", "acme", "zork"))
    with pytest.raises(ConflictError):
        books.do(corrections.merge, [out, wages])
    books.do(corrections.merge, [out, into])
    assert kinds(books) == [("100.00", "transfer"), ("900.00", "income"), ("98.00", "transfer")]


def test_a_credit_is_a_refund_only_of_a_purchase(books):
    credits = [(day(40 + n), "CLOTHES OUTLET", "52.43") for n in range(2)]
    books.upload(statement("1111", [*credits, (day(42), "CLOTHES OUTLET", "9.00")]))
    assert {each.kind for each in books.entries()} == {"income"}
    bought = books.upload(statement("1111", [(day(0), "CLOTHES OUTLET", "-52.43")]))
    assert [each.kind for each in books.entries()] == ["income", "income", "refund", "expense"]
    assert books.spent("month")["2026-03"] == 0
    books.do(stream.delete_upload, bought.id)
    assert {each.kind for each in books.entries()} == {"income"}


def test_a_part_is_refunded_in_a_later_file(books):
    books.upload(statement("1111", [(day(0), "Uniqlo", "-100.00")]))
    books.upload(statement("1111", [(day(9), "Refund Uniqlo", "60.00"), (day(9), "Qq", "-1.00")]))
    assert books.spent(merchant="Uniqlo") == {"USD": 40}


def test_the_users_kind_is_not_paired_away(books):
    books.upload(statement("1111", [(day(0), "TRANSFER TO WEI LIN", "-70.00")]))
    books.upload(statement("2222", [(day(0), "TRANSFER FROM WEI LIN", "70.00")]))
    books.do(change_entry, named(books, "to wei").id, Changes(kind="expense"))
    assert kinds(books) == [("70.00", "expense"), ("70.00", "income")]


def test_corrections_outlast_an_overlapping_file_and_the_undoing_of_the_first(books):
    [first] = bring(books, "card_a.csv")
    books.hear(*receipt("Best Buy", "USD 199.99", date(2027, 1, 1)))
    both = named(books, "best buy")
    books.do(corrections.split, both.id, both.sources[0].id)
    at = datetime(2027, 1, 2, 20, tzinfo=UTC)
    dinner = books.do(add_entry, NewEntry(amount=60, currency="USD", occurred_at=at))
    books.do(corrections.merge, [dinner, named(books, "lucali").id])
    books.do(corrections.remove_entry, named(books, "cvs").id)
    bring(books, "card_b.csv")
    before = kinds(books)
    books.do(stream.delete_upload, first.id)
    assert (kinds(books), books.reviews()) == (before, [])
    assert books.spent() == {"USD": Decimal("561.53")}


def test_a_removal_outlasts_the_same_rows_in_another_format(books):
    [first] = bring(books, "apr.csv")
    books.do(corrections.remove_entry, named(books, "petco").id)
    bring(books, "apr.ofx")
    assert books.spent() == {"USD": Decimal("61.10")}
    books.do(stream.delete_upload, first.id)
    assert books.spent() == {"USD": Decimal("61.10")}


def test_removing_one_of_two_doubles_leaves_the_other(books):
    hear_all(books, [MARCH], "Corner Cafe")
    at = datetime(2026, 3, 2, 15, tzinfo=UTC)
    books.hear(*receipt("Corner Cafe", "USD 4.50", at.date()))
    books.do(corrections.remove_entry, books.entries()[0].may_duplicate)
    books.upload(statement("1111", [(day(1), "CORNER CAFE", "-4.50")]))
    assert [len(each.sources) for each in books.entries()] == [2]


@pytest.mark.parametrize("seed", range(2))
def test_generated_books_end_with_true_totals_in_any_order(books, seed):
    """Overlapping statements come among the messages. The early ones are undone at the end."""
    lived, chance = life(seed), random.Random(seed)
    early, lasting = lived.statements(0, 22), lived.statements(0, 12) + lived.statements(10, 40)
    # A blank line, so that no two files are the same.
    arrivals = [*(each + "\n" for each in early), *lasting, *lived.messages]
    chance.shuffle(arrivals)
    undone, to_remove, spent = [], set(chance.sample(lived.single, 2)), lived.spent
    for number, each in enumerate(arrivals):
        if isinstance(each, tuple):
            books.hear(*each)
        elif (upload := books.upload(each)) and each.endswith("\n"):
            undone.append(upload.id)
        for entry in books.entries() if number % 15 == 14 else ():
            if entry.amount in to_remove and entry.currency == "USD":
                books.do(corrections.remove_entry, entry.id)
                to_remove.remove(entry.amount)
                spent -= entry.amount
    for upload_id in undone:
        books.do(stream.delete_upload, upload_id)
    totals = books.ask(reports.sums, Filter())
    assert [(e.currency, e.spent, e.income) for e in totals] == [("USD", spent, lived.income)]
