"""Evidence, entries and imports, on the database."""

from decimal import Decimal

import pytest
from sqlmodel import select

from lifeloom.core import clock, outbox
from lifeloom.core.accounts import preferences
from lifeloom.core.errors import InvalidError
from lifeloom.core.paging import Paging
from lifeloom.features.ledger import corrections, editing, entries, store
from lifeloom.features.ledger.editing import Changes, NewEntry
from lifeloom.features.ledger.statements import imports
from lifeloom.features.ledger.statements.answers import Answer
from lifeloom.services.events import stream
from lifeloom.services.events.models import Event, Upload
from lifeloom.services.intake.reader import draft_for
from lifeloom.services.intake.uploads import attach
from lifeloom.services.maintenance import retention
from lifeloom.services.pictures.models import Screenshot
from lifeloom.services.search.filters import Query
from lifeloom.services.search.index import record
from lifeloom.services.search.listing import Listing
from lifeloom.services.search.query import search
from tests.ledger.conftest import alipay

TEXT = "【招商银行】您账户1356于03月02日12:00在支付宝-金拱门快捷支付25.00元"
ROW = ("2026-03-02 12:00:20", "麦当劳", "支出", "25.00", "交易成功", "100001")
BANK = "卡号: ****1356\n交易日期,交易金额,对方户名\n2026-03-02,-25.00,金拱门(中国)有限公司\n"
UNCLEAR = "您尾号1356的卡发生一笔业务，人民币88.00元"


def screenshot(tx, text, *payments):
    upload = Upload(
        user_id=tx.user_id,
        digest=text.encode(),
        filename="s.png",
        media_type="image/png",
        size=1,
        occurred_at=clock.now(),
    )
    tx.insert(upload)
    sizes = {"width": 1, "height": 1, "pages": 1, "lines": []}
    tx.insert(
        Screenshot(id=upload.id, user_id=tx.user_id, analysis={"payments": payments}, **sizes)
    )
    outbox.enqueue(tx, "find_payments", record(tx, [draft_for(upload, "screenshot", text)]).ids)


def test_one_purchase_seen_six_ways_is_one_entry(books):
    books.upload(BANK)
    books.hear("你有一笔25.00元的支出", "2026-03-02 12:00:31", "Alipay", "notification", "交易提醒")
    books.hear("实付金额：¥25.00", "2026-03-02 12:04", "麦当劳 <a@example.com>", "mail", "支付成功")
    paid = {"amount": "25", "kind": "expense", "merchant": "麦当劳", "when": "2026-03-02T12:00"}
    books.do(screenshot, "支付成功 ¥25.00", paid)
    books.upload(alipay(ROW))
    books.hear(TEXT)
    [entry] = books.entries()
    assert (entry.merchant, entry.category, str(entry.amount)) == ("麦当劳", "dining", "25.00")
    assert (len(entry.event_ids), books.reviews()) == (6, [])


def test_a_second_candidate_undoes_a_merge_and_asks(books):
    books.upload(BANK)
    books.hear(TEXT)
    assert len(books.entries()) == 1
    books.hear(TEXT.replace("12:00", "18:00"), "2026-03-02 18:00")
    assert len(books.entries()) == 2
    books.decide(*books.reviews(), "reject")
    assert [len(each.sources) for each in books.entries()] == [2, 1]
    assert books.reviews() == []


def test_confirming_a_duplicate_merges_it(books):
    books.hear(TEXT)
    books.hear("你有一笔25.00元的支出", "2026-03-02 12:20", "Alipay", "notification", "交易提醒")
    assert len(books.entries(only="duplicates")) == 1
    books.decide(*books.reviews(), "confirm")
    assert (books.spent(), books.reviews()) == ({"CNY": 25}, [])


def test_overlapping_imports_add_nothing_and_each_can_be_undone(books):
    head, coffee = "Date,Description,Amount\n", "2026-03-02,Cafe,-4.00\n"
    first = books.upload(head + "2026-03-01,Rent,-900.00\n" + coffee * 2)
    second = books.upload(head + coffee * 2 + "2026-03-03,Zebrafish Ltd,-1.00\n")
    assert books.spent() == {"USD": 909}
    assert books.ask(imports.view_import, second.id).known == 2
    assert [hit.event_id for hit in books.ask(search, Query("zebrafish"), Paging()).items][
        :1
    ] == second.event_ids
    books.do(stream.delete_upload, first.id)
    assert books.spent() == {"USD": 9}
    books.do(stream.delete_upload, second.id)
    assert books.entries() == []


def test_deleting_a_source_takes_what_it_said_out_of_the_entry(books):
    event_id, upload = books.hear(TEXT), books.upload(alipay(ROW))
    books.do(stream.delete_upload, upload.id)
    assert [each.merchant for each in books.entries()] == ["金拱门"]
    books.do(stream.delete_event, event_id)
    assert books.entries() == []


def test_retention_leaves_the_books_as_they_are(books):
    books.hear(TEXT.replace("25.00", "7.00"))
    upload = books.upload(alipay(ROW))
    books.do(preferences.change, retention.Retention, {"keep_days": 1})
    books.do(retention.apply_some)
    assert books.spent() == {"CNY": 32}
    assert [
        event.id for event in books.ask(lambda tx: Listing(tx, Query()).page(Paging())).items
    ] == upload.event_ids


def test_an_answer_is_asked_for_once_and_remembered(books):
    waiting = books.upload("Date,Payee,Amount\n01/02/2026,Aa,-1.00\n")
    assert (waiting.status, books.entries()) == ("failed", [])
    asked = books.ask(imports.view_import, waiting.id)
    assert (asked.question, asked.preview[1][0]) == ("date_order", "01/02/2026")
    books.do(imports.answer_import, waiting.id, Answer(date_order="dmy"))
    books.upload("Date,Payee,Amount\n03/04/2026,Bb,-2.00\n")
    assert books.spent("month") == {"2026-02": 1, "2026-04": 2}
    books.do(imports.answer_import, waiting.id, Answer(currency="EUR"))
    assert books.spent() == {"EUR": 3}


def test_a_mails_attachment_is_booked_only_when_the_user_says_so(books):
    attached = books.do(attach, "a.csv", BANK.encode(), clock.now(), False, "a@example.com")
    books.do(attach, "guests.csv", b"name,town\nA,B\n", clock.now(), False, "a@example.com")
    assert (books.entries(), books.ask(imports.count_waiting)) == ([], 1)
    books.do(imports.answer_import, attached, Answer(is_mine=True))
    assert books.spent() == {"CNY": 25}


def test_a_refund_reduces_the_month_and_category_of_its_purchase(books):
    books.upload(
        alipay(("2026-04-01 09:00:01", "麦当劳", "不计收支", "10.00", "退款成功", "100001"))
    )
    books.upload(
        alipay(ROW, ("2026-03-09 09:00:01", "余额宝", "不计收支", "500", "交易成功", "100002"))
    )
    assert books.spent("month") == {"2026-03": 15}
    assert books.spent("category", start="2026-03-01", end="2026-03-31") == {"dining": 15}


def test_a_later_export_that_shows_a_purchase_closed_takes_it_out(books):
    books.upload(alipay(ROW))
    books.upload(alipay((*ROW[:4], "交易关闭", ROW[5])))
    books.upload(
        alipay(("2026-04-01 09:00:01", "麦当劳", "不计收支", "25.00", "退款成功", "100001"))
    )
    assert (books.entries(), books.spent()) == ([], {})


def test_merging_and_splitting_by_hand_last(books):
    books.hear(TEXT)
    books.upload(alipay(ROW))
    [entry] = books.entries()
    books.do(corrections.split, entry.id, entry.sources[0].id)
    books.upload(alipay(ROW) + "\n")
    assert len(books.entries()) == 2
    books.do(editing.add_entry, NewEntry(amount=Decimal(22), currency="CNY"))
    merged = books.do(corrections.merge, [each.id for each in books.entries()])
    books.upload(alipay(ROW) + "\n\n")
    assert [(each.id, each.amount) for each in books.entries()] == [(merged, 25)]


def test_edits_and_removals_outlast_new_evidence(books):
    books.hear(TEXT)
    [entry] = books.entries()
    books.do(editing.change_entry, entry.id, Changes(note="with the team", kind="transfer"))
    books.upload(alipay(ROW))
    assert [(e.id, e.kind) for e in books.entries(q="TEAM")] == [(entry.id, "transfer")]
    books.do(corrections.remove_entry, entry.id)
    books.upload(alipay(ROW) + "\n")
    assert books.entries() == []
    books.do(corrections.confirm, entry.id)
    assert len(books.entries()) == 1


def test_what_the_phone_missed(books):
    books.hear(TEXT)
    early, missed = (
        (f"2026-03-0{d} 08:00:01", "某店", "支出", f"{d}", "交易成功", f"20000{d}") for d in (1, 5)
    )
    books.upload(alipay(early, ROW, missed))
    assert [each.amount for each in books.entries(only="missed")] == [5]


def test_an_unclear_text_waits_for_review(books):
    books.hear(UNCLEAR)
    books.do(screenshot, "¥18.00", {"amount": "180", "kind": "expense"})
    assert books.entries() == []
    invented, unclear = books.reviews()
    books.decide(invented, "reject")
    books.decide(unclear, "edit", unclear.content.replace("Expense", "Income") + " Lottery")
    assert [(e.kind, e.amount, e.merchant) for e in books.entries()] == [("income", 88, "Lottery")]


def test_the_model_settles_only_unclear_texts_and_cannot_invent_an_amount(books, model):
    books.account.use(model)
    for text in (
        TEXT,
        "晚上吃什么",
        UNCLEAR,
        UNCLEAR.replace("88", "77"),
        UNCLEAR.replace("88", "66"),
    ):
        books.hear(text)
    said = [("income", "88.00"), ("expense", "770"), ("none", "")]
    model.extract = lambda asked: {
        "texts": [
            {"number": n, "kind": kind, "amount": amount, "confidence": 0.9}
            for n, (kind, amount) in enumerate(said, 1)
        ]
    }
    books.account.work("settle_payments")
    [asked] = model.requests
    assert "金拱门" not in asked.text
    assert sorted((e.kind, e.amount) for e in books.entries()) == [("expense", 25), ("income", 88)]
    assert ["77" in review.content for review in books.reviews()] == [True]


def test_categories_come_from_rules_then_the_model_and_the_user_wins(books, model):
    head = "Date,Description,Amount\n"
    books.upload(head + "2026-03-01,Tesco,-1\n2026-03-02,Qwop #1,-2\n2026-03-03,Qwop #2,-4\n")
    books.account.use(model)
    model.extract = lambda asked: {"merchants": [{"number": 1, "category": "Travel"}]}
    books.account.work("categorise")
    assert books.spent("category") == {"groceries": 1, "travel": 6}
    for entry in books.entries()[1:]:
        books.do(editing.change_entry, entry.id, Changes(category="health"))
    books.upload(head + "2026-03-11,TESCO 4411,-10\n2026-03-12,Qwop #3,-20\n")
    books.account.work("categorise")
    assert books.spent("category") == {"health": 37}
    assert len(model.requests) == 1


def test_a_table_of_something_else_is_kept_as_a_document(books):
    assert books.upload("Title,Author\nEmma,Austen", "books.csv").status == "done"
    with books.transaction() as tx:
        [event] = tx.exec(select(Event))
        assert (event.kind, event.text) == ("document", "Title,Author\nEmma,Austen")


def test_many_rows_are_stored_and_searched_in_parts(books, monkeypatch):
    monkeypatch.setattr(store, "BATCH", 2)
    monkeypatch.setattr(entries, "FIRST_LOOK", 3)
    books.hear("Card ending 1234 was charged $2.00 at DELI.")
    rows = [f"2026-03-0{n},{'Deli' if n > 1 else 'Zoo'},-{n}.00" for n in range(1, 8)]
    books.upload("\n".join(["Date,Payee,Amount", *rows]))
    assert [len(each.sources) for each in books.entries()] == [1, 1, 1, 1, 1, 2, 1]
    for words, expected in (("deli", [7, 6, 5, 4, 3, 2]), ("ZOO", [1])):
        found, paging = [], Paging(limit=2)
        while paging:
            page = books.ask(entries.list_entries, entries.Filter(q=words), paging)
            found += [each.amount for each in page.items]
            paging = page.next_cursor and Paging(page.next_cursor, 2)
        assert found == expected


def test_a_refund_counts_again_when_the_export_that_closed_its_purchase_is_undone(books):
    refund = ("2026-04-01 09:00:01", "麦当劳", "不计收支", "25.00", "退款成功", "100001")
    books.upload(alipay(ROW))
    closing = books.upload(alipay((*ROW[:4], "交易关闭", ROW[5])))
    books.upload(alipay(refund))
    books.do(stream.delete_upload, closing.id)
    assert (len(books.entries()), books.spent("month")) == (2, {"2026-03": 0})


def test_saving_the_form_with_its_category_as_shown_teaches_nothing(books):
    books.upload("Date,Description,Amount\n2026-03-01,Tesco,-1\n2026-03-02,Qwop,-2\n")
    unknown = books.entries()[0]
    form = Changes(merchant="Tesco", category=unknown.category, amount=unknown.amount)
    books.do(editing.change_entry, unknown.id, form)
    books.do(editing.add_entry, NewEntry(amount=4, merchant="Tesco", category="other"))
    assert books.spent("category") == {"groceries": 3, "other": 4}


def test_a_review_can_correct_the_time(books):
    books.hear(UNCLEAR)
    [review] = books.reviews()
    for bad in ("2026-02-30 Expense 8 USD", "Expense 999999999999万元"):
        with pytest.raises(InvalidError, match="Give the"):
            books.decide(review, "edit", bad)
    books.decide(review, "edit", review.content.replace("03-02 12:00", "02-27 9:30"))
    assert [f"{each.occurred_at:%m-%d %H:%M}" for each in books.entries()] == ["02-27 09:30"]
