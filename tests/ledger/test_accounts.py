"""Statements belong to accounts, whose balances reconcile with the bank's."""

from datetime import date
from decimal import Decimal

import pytest

from lifeloom.core.errors import ConflictError, PostponedError
from lifeloom.features.ledger import corrections
from lifeloom.features.ledger.accounts import changes, file_names, listing, tools
from lifeloom.features.ledger.accounts.balances import Gap
from lifeloom.features.ledger.accounts.changes import AccountChanges, NewBalance
from lifeloom.features.ledger.editing import Changes, change_entry
from lifeloom.features.ledger.statements import imports, preview, reader
from lifeloom.features.ledger.statements.answers import Answer
from lifeloom.services.events import stream
from lifeloom.services.events.models import Upload
from lifeloom.services.intake.uploads import accept
from tests.ledger.conftest import alipay

HEAD = "Date,Description,Amount\n"
CHASE = "Transaction Date,Post Date,Description,Category,Type,Amount,Memo\n"
FARE = "10/14/2026,10/15/2026,MTA*NYCT PAYGO,Travel,Sale,-2.90,\n"
APRIL = HEAD + "2026-04-14,HOME DEPOT 123,-61.10\n2026-04-15,PETCO 55,-22.20\n"
OFX = (
    "OFXHEADER:100\n<OFX><STMTRS><CURDEF>USD<BANKACCTFROM><ACCTID>99887766</BANKACCTFROM>"
    "<BANKTRANLIST><STMTTRN><DTPOSTED>20260414<TRNAMT>-61.10<NAME>HOME DEPOT 123</STMTTRN>"
    "<STMTTRN><DTPOSTED>20260415<TRNAMT>-22.20<NAME>PETCO 55</STMTTRN>"
    "</BANKTRANLIST></STMTRS></OFX>"
)
AMBIGUOUS = HEAD + "03/10/2026,CORNER DELI,-12.50\n05/10/2026,BLUE BOTTLE,-7.25\n"


def rows(*days, shop="Deli"):
    return HEAD + "".join(f"2026-03-{day:02},{shop} {day},-{day}.00\n" for day in days)


def accounts(books):
    return {each.name: each for each in books.ask(listing.list_accounts)}


def view(books, upload):
    return books.ask(imports.view_import, upload.id)


@pytest.mark.parametrize(
    ("name", "title", "number"),
    [
        ("Chase1111_Activity20270104.CSV", "chase", "1111"),
        ("statement (1).csv", "", ""),
        ("hsbc_2026_03.csv", "hsbc", ""),
        ("export_0312.csv", "", ""),
        ("transactions-8f3a2b91.csv", "", ""),
        ("visa 4821 March.xlsx", "visa", "4821"),
        ("招行尾号1356十二月流水.csv", "招行尾号", "1356"),
    ],
)
def test_what_a_file_name_says(name, title, number):
    assert (file_names.title_in(name), file_names.number_in(name)) == (title, number)


def test_two_cards_keep_the_same_fare_and_a_text_joins_its_own(books):
    books.upload(CHASE + FARE, "Chase1111_Activity.csv")
    books.upload(CHASE + FARE + "\n", "Chase2222_Activity.csv")
    books.hear("Card ending 2222 was charged $2.90 at MTA.", "2026-10-14 09:00")
    assert {each.account: len(each.sources) for each in books.entries()} == {
        "Chase ••1111": 1,
        "Chase ••2222": 2,
    }
    assert {each.type for each in accounts(books).values()} == {"card"}


@pytest.mark.parametrize(
    ("first", "second", "spent"),
    [
        (("statement.csv", rows(1, 2)), ("statement (1).csv", rows(2, 3)), 6),
        (("card_a.csv", rows(1, 2, 3)), ("card_b.csv", rows(1, 2, 3, 4)), 10),
        (("hsbc jan.csv", rows(1)), ("hsbc feb.csv", rows(20)), 21),
        (("apr.csv", APRIL), ("apr.ofx", OFX), Decimal("83.30")),
        (("x.ofx", OFX), ("apr.csv", APRIL), Decimal("83.30")),
    ],
)
def test_another_export_of_one_account_adds_only_what_is_new(books, first, second, spent):
    for name, data in (first, second):
        assert books.upload(data, name).status == "done"
    assert (books.spent(), len(accounts(books))) == ({"USD": spent}, 1)


def test_other_rows_on_the_same_days_are_another_account(books):
    books.upload(rows(1, 3, 5, 11))
    books.upload(rows(2, 4, 6, 8))
    assert sorted(accounts(books)) == ["Bank account", "Bank account 2"]


def test_a_file_that_overlaps_two_accounts_shows_them_to_be_one(books):
    for name, days in (("a.csv", (1, 2, 3)), ("b.csv", (4, 5, 6)), ("all.csv", range(1, 7))):
        books.upload(rows(*days), name)
    assert (books.spent(), list(accounts(books))) == ({"USD": 21}, ["A"])


def test_one_shared_row_under_another_name_is_asked_about_once(books):
    books.upload(rows(1, 2), "mine.csv")
    waiting = books.upload(rows(2, 3), "hers.csv")
    assert (view(books, waiting).question, books.spent()) == ("account", {"USD": 3})
    books.do(imports.answer_import, waiting.id, Answer(account="Joint"))
    books.upload(rows(3, 4), "hers (1).csv")
    assert {name: each.money_out for name, each in accounts(books).items()} == {
        "Mine": 3,
        "Joint": 9,
    }


def test_a_file_waits_for_another_of_the_same_days(books):
    app, ids = books.account.app, [books.ask(accept, "apr.csv", APRIL.encode()).id]
    ids.append(books.ask(accept, "apr.ofx", OFX.encode()).id)
    one, other = (books.ask(lambda tx, each=each: tx.need(Upload, each)) for each in ids)
    reader._read(app, one, APRIL.encode())
    with pytest.raises(PostponedError):
        reader._read(app, other, OFX.encode())


def test_a_changed_answer_rebooks_the_accounts_files_and_keeps_the_edits(books):
    first = books.upload(AMBIGUOUS, "home.csv")
    books.do(imports.answer_import, first.id, Answer(date_order="dmy", is_confirmed=True))
    books.upload(HEAD + "07/11/2026,SHELL,-30.00\n", "home (2).csv")
    assert books.spent("month") == {"2026-10": Decimal("19.75"), "2026-11": 30}
    assert books.upload(HEAD + "11/02/2026,RENT,-900.00\n", "other.csv").status == "failed"
    shell, coffee, deli = books.entries()
    books.do(change_entry, shell.id, Changes(note="hire car"))
    books.do(corrections.remove_entry, coffee.id)
    books.do(imports.answer_import, first.id, Answer(date_order="mdy"))
    assert [(e.id, str(e.day), e.note) for e in books.entries()] == [
        (shell.id, "2026-07-11", "hire car"),
        (deli.id, "2026-03-10", ""),
    ]
    books.do(changes.change_account, accounts(books)["Home"].id, AccountChanges(currency="EUR"))
    assert books.spent() == {"EUR": Decimal("42.50")}


def test_the_preview_follows_the_answer_and_books_nothing(books):
    upload = books.upload("When,What,Sum,Way\n2026-03-01,Deli,4.00,P\n2026-03-02,Anna,9.00,Q\n")

    def totals(**answer):
        found = preview.preview(
            books.account.app, books.account.user_id, upload.id, Answer(**answer)
        )
        return [(each.money_in, each.money_out) for each in found.parts[0].totals]

    said = {"columns": ["date", "merchant", "amount", "direction"]}
    assert totals(**said, directions={"P": "in", "Q": "out"}) == [(4, 9)]
    said["directions"] = {"P": "out", "Q": "in"}
    assert (totals(**said), books.entries(), accounts(books)) == ([(9, 4)], [], {})
    books.do(imports.answer_import, upload.id, Answer(**said, is_confirmed=True))
    assert (books.spent(), view(books, upload).grounds) == ({"USD": 4}, ["Read as you said"])


def test_a_sheet_that_is_no_statement_is_a_document_and_says_so(books):
    upload = books.upload("Date,Item,Cost\n2027-01-17,Hotel (estimate),900.00\n", "budget.csv")
    [event_id] = upload.event_ids
    assert (view(books, upload).state, books.entries()) == ("document", [])
    assert "Hotel" in books.ask(stream.get_event, event_id).text


def test_moving_merging_and_renaming_keep_the_edits(books):
    books.upload(rows(1, 2, 3), "a.csv")
    second = books.upload(rows(1, 2, 3, 4), "a.csv")
    latest = books.entries()[0]
    books.do(change_entry, latest.id, Changes(note="kept"))
    books.do(imports.choose_account, second.id, "B")
    assert books.spent("account") == {"A": 6, "B": 10}
    one, other = (accounts(books)[name].id for name in "AB")
    with pytest.raises(ConflictError):
        books.do(changes.change_account, one, AccountChanges(name="b"))
    books.do(changes.merge, other, one)
    books.hear("Card ending 4321 was charged $50.00 at SHELL.", "2026-02-01 09:00")
    books.do(changes.change_account, one, AccountChanges(name="Main", number="4321"))
    books.upload(rows(3, 4, 5), "a.csv")
    assert (books.spent("account"), list(accounts(books))) == ({"Main": 65}, ["Main"])
    assert [each.id for each in books.entries(q="kept")] == [latest.id]


def test_an_account_goes_with_all_that_named_it(books):
    upload = books.upload(alipay(("2026-03-02 12:00:20", "店", "支出", "25", "交易成功", "100001")))
    assert {n: each.count for n, each in accounts(books).items()} == {
        "支付宝": 0,
        "招商银行(1356)": 1,
    }
    books.do(stream.delete_upload, upload.id)
    assert accounts(books) == {}


def test_a_row_that_may_repeat_a_text_still_counts_in_its_accounts_balance(books):
    books.upload(
        "Posted Date,Description,Amount,Balance\n"
        + (
            "2026-03-01,Rent,-90.00,410.00\n2026-03-02,Deli,-4.00,406.00\n2026-03-09,Bus,-2.00,404.00\n"
        )
    )
    for hour in (9, 15):
        books.hear("Card ending 1234 was charged $4.00 at QWOP.", f"2026-03-02 {hour:02}:00")
    assert books.reviews() and accounts(books)["Bank account"].difference == 0


def test_balances_show_a_missing_month_and_a_removed_payment(books):
    def upload(month, balance):
        lines = (f"2026-{month:02}-{d:02},Shop {d},-10.00,{balance - 10 * n}.00\n" for n, d in days)
        books.upload("Date,Description,Amount,Balance\n" + "".join(lines), "bank.csv")
        return accounts(books)["Bank"]

    days = list(enumerate((1, 15, 28), 1))
    assert (upload(1, 500).balance, accounts(books)["Bank"].difference) == (470, 0)
    account = upload(3, 440)
    assert (account.stated.amount, account.computed, account.difference) == (410, 440, -30)
    assert account.gaps == [Gap(date(2026, 1, 29), date(2026, 2, 28), -30, True)]
    assert "no statement from 2026-01-29" in books.ask(tools.list_accounts).text
    assert (upload(2, 470).gaps, accounts(books)["Bank"].difference) == ([], 0)
    books.do(corrections.remove_entry, books.entries()[1].id)
    assert [(g.end, g.difference, g.lacks_statement) for g in accounts(books)["Bank"].gaps] == [
        (date(2026, 3, 28), -10, False)
    ]
    books.do(changes.set_balance, account.id, NewBalance(amount=400, day="2026-04-02"))
    assert (accounts(books)["Bank"].balance, accounts(books)["Bank"].difference) == (400, -20)
