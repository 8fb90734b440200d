"""Texts that the grammar does not book: one question for a shape, lessons, and holds."""

from datetime import timedelta
from functools import partial

from playwright.sync_api import expect

from lifeloom.core import clock
from lifeloom.core.paging import Paging
from lifeloom.features.ledger.texts import holds, lessons, listing
from lifeloom.services.events import stream

ODD = "Card ending 1234: ${} went walkies at {}."
HOLD = "A temporary hold of ${} was placed on your card ending 1234 by {}."


def texts(books, outcome):
    return books.ask(listing.list_texts, outcome, Paging()).items


def amounts(found):
    return sorted(each.amount for each in found)


def test_one_answer_teaches_a_shape_of_one_sender_and_can_be_taken_back(books):
    books.hear(ODD.format("4.00", "DELI"))
    books.hear(ODD.format("9.00", "MY GYM"))
    [question] = books.reviews()
    books.decide(question, "confirm")
    books.hear(ODD.format("7.00", "ZOO"))
    assert (amounts(books.entries()), books.reviews()) == ([4, 7, 9], [])
    books.hear(ODD.format("5.00", "ZOO"), author="+14155550123")
    assert (len(books.entries()), len(books.reviews())) == (3, 1)
    books.do(lessons.take_back, texts(books, "booked")[0].id)
    assert (books.entries(), len(books.reviews()), len(texts(books, "waiting"))) == ([], 2, 4)


def test_no_payment_is_a_lesson_too_and_a_correction_teaches_the_kind(books):
    books.hear(ODD.format("4.00", "DELI"))
    books.decide(books.reviews()[0], "reject")
    books.hear(ODD.format("9.00", "ZOO"))
    assert (books.entries(), books.reviews(), amounts(texts(books, "passed"))) == ([], [], [4, 9])
    books.do(lessons.take_back, texts(books, "passed")[0].id)
    [question] = books.reviews()
    books.decide(question, "edit", "Income 4.00 USD Aunt")
    got = sorted((each.kind, each.amount, each.merchant) for each in books.entries())
    assert got == [("income", 4, "Aunt"), ("income", 9, "ZOO")]


def test_an_amount_that_the_text_lacks_teaches_nothing(books):
    books.hear(ODD.format("4.00", "DELI"))
    books.hear(ODD.format("9.00", "ZOO"))
    books.decide(books.reviews()[0], "edit", "Expense 4.50 USD Deli")
    [question] = books.reviews()
    assert (amounts(books.entries()), "9.00" in question.content) == ([4.5], True)


def test_a_statement_confirms_a_shape_until_the_user_says_otherwise(books):
    books.hear(ODD.format("4.25", "DELI"))
    books.hear(ODD.format("9.00", "ZOO"))
    books.upload("Date,Description,Amount\n2026-03-02,DELI 22,-4.25\n2026-03-20,Pay,-1.00\n")
    assert (amounts(books.entries()), books.reviews()) == ([1, 4.25, 9], [])
    books.do(lessons.take_back, texts(books, "booked")[0].id)
    assert (amounts(books.entries()), len(books.reviews())) == ([1, 4.25], 1)


def test_the_question_lasts_while_a_text_of_its_shape_waits(books):
    first, second = (books.hear(ODD.format(each, "DELI")) for each in ("4.00", "9.00"))
    books.do(stream.delete_event, first)
    assert [each.event_ids for each in books.reviews()] == [[second]]
    books.do(stream.delete_event, second)
    assert books.reviews() == []
    assert books.ask(lambda tx: tx.sql("SELECT FROM ledger_shapes").rowcount) == 0


def test_a_banks_notice_is_listed_with_no_question_and_a_friends_message_is_not(books):
    books.hear("Your card ending 1234 has a daily purchase cap of $500.00")
    books.hear("I paid $40 for the tickets, can you Venmo me?", author="+14155550123")
    books.hear("FLASH SALE! Spend $50 and get $10 off", author="55444")
    assert (books.entries(), books.reviews(), amounts(texts(books, None))) == ([], [], [500])


def test_a_hold_is_pending_until_it_is_confirmed_released_or_old(books):
    start = clock.now() - timedelta(days=3)
    for amount, shop in ((100, "SHELL"), (200, "HILTON"), (300, "HERTZ")):
        books.hear(HOLD.format(amount, shop), start)
    books.hear(HOLD.format(400, "AVIS"), start - holds.LIFETIME)
    assert (books.entries(), amounts(texts(books, "pending"))) == ([], [100, 200, 300])
    later = start + timedelta(days=1)
    books.hear("Your card ending 1234 was charged $41.00 at SHELL OIL.", later)
    books.hear("The $300.00 hold from HERTZ on card ending 1234 has been released.", later)
    assert (amounts(books.entries()), amounts(texts(books, "pending"))) == ([41], [200])
    upload = books.upload(f"Date,Description,Amount\n{later:%Y-%m-%d},HILTON LEEDS,-180.00\n")
    assert (amounts(books.entries()), texts(books, "pending")) == ([41, 180], [])
    books.do(stream.delete_upload, upload.id)
    [hold] = texts(books, "pending")
    books.do(lessons.answer, hold.id, is_payment=True)
    assert (amounts(books.entries()), texts(books, "pending")) == ([41, 200], [])


def test_the_model_cannot_turn_a_payment_round_or_book_a_balance(books, model):
    books.account.use(model)
    books.hear("Card ending 1234: $4.00 went walkies at DELI. Balance $90.00")
    books.hear("Card ending 1234: $5.00 went walkies at DELI.")
    said = [("expense", "90.00"), ("income", "5.00")]
    model.extract = lambda asked: {
        "texts": [
            {"number": n, "kind": kind, "amount": amount, "confidence": 1}
            for n, (kind, amount) in enumerate(said, 1)
        ]
    }
    books.account.work("settle_payments")
    assert (len(model.requests), books.entries(), len(books.reviews())) == (1, [], 2)


def test_texts_are_answered_in_the_console_and_on_the_command_line(page, person):
    person.add(ODD.format("4.00", "<b>DELI</b>"))
    person.add(HOLD.format(200, "HILTON"), occurred_at=clock.now().isoformat())
    person.add("Your card ending 1234 has a daily purchase cap of $500.00")
    person.settle()
    page.goto("/ledger")
    page.get_by_role("link", name="Show", exact=True).click()
    expect(page.get_by_text("by HILTON")).to_be_visible()
    page.goto("/ledger/texts?outcome=waiting")
    expect(page.get_by_text("<b>DELI</b>.")).to_be_visible()
    page.get_by_role("button", name="It is a payment").click()
    expect(page.get_by_text("No such texts")).to_be_visible()
    assert [each["amount"] for each in person.items("/ledger/entries")] == ["4.00"]
    [text] = [each for each in person.items("/ledger/texts") if each["outcome"] == "booked"]
    run = partial(person.instance.run, "ledger", URL=person.instance.url, TOKEN=person.token)
    run("teach", text["id"], "forget")
    assert "went walkies" in run("texts", "--outcome", "waiting").stdout
    assert person.items("/ledger/entries") == person.instance.files_holding("walkies") == []
