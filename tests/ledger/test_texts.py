"""The rules for texts and mail, with no database."""

import json
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lifeloom.features.ledger.texts.mail import read_mail
from lifeloom.features.ledger.texts.rules import read_text
from tests.harness.instance import SHARED
from tests.ledger.conftest import labelled_texts

NOW = datetime(2027, 3, 31, 13, tzinfo=UTC)


def public(name):
    if not (path := SHARED / "samples" / "sms" / name).exists():
        pytest.skip("needs the public samples")
    return map(json.loads, path.read_text().splitlines())


def booked(text, sender="", title=""):
    reading = read_text(text, NOW, "USD", sender, title)
    return reading.sighting if reading and reading.verdict == "moved" else None


def test_public_texts_are_booked_right():
    as_labelled = {"refund": "income", "repayment": "transfer"}
    for case in public("transactions.jsonl"):
        text, sender = case["text"], case.get("app") or case.get("sender", "")
        reading = read_text(text, NOW, "USD", sender, case.get("title", ""))
        if case["direction"] == "none":
            assert reading.verdict == "notice", text
            continue
        found = reading.sighting
        got = found.amount, found.currency, as_labelled.get(found.kind, found.kind)
        assert got == (Decimal(case["amount"]), case["currency"], case["direction"]), text
        assert reading.verdict == ("held" if "预授权" in text else "moved"), text


def test_a_one_time_code_is_no_payment():
    assert [case for case in public("verification_codes.jsonl") if booked(case["text"])] == []


def test_payments_are_told_from_balances_offers_and_notices():
    verdicts = {"review": "unclear", "held": "held", "released": "released"}
    for case in labelled_texts():
        text, (kind, *money) = case["text"], case["expected"].split()
        if kind in verdicts:
            reading = read_text(text, NOW, "USD", case["sender"], case["title"])
            assert reading and reading.verdict == verdicts[kind], text
            continue
        found = booked(text, case["sender"], case["title"])
        got = found and (found.kind, found.amount, found.currency)
        assert got == ((kind, Decimal(money[0]), money[1]) if money else None), text


ENGLISH_WORDS = (
    "MY GYM WON TON REFUND DEPOT WILL DUE LIMIT NEW BALANCE WIN SAVE NOT NEVER CREDIT DEPOSIT "
    "SALARY HOLD FREE GET PAID REQUEST TOMORROW IF CASHBACK REPAYMENT SAVINGS I TOTAL"
)
CHINESE_WORDS = "我家 将军 满记 可可 最高 恭喜 收入 余额 请客 每日 红包 工资 未来"


def names(words):
    return st.lists(st.sampled_from(words.split()), min_size=1, max_size=3)


@settings(derandomize=True, max_examples=150)
@given(names(ENGLISH_WORDS).map(" ".join), names(CHINESE_WORDS).map(lambda w: "".join(w) + "店"))
def test_a_merchants_name_changes_neither_the_verdict_nor_the_shape(english, chinese):
    for name, usual, template in (
        (english, "DELI", "Your card ending 1234 was charged $5.10 at {}."),
        (english, "DELI", "Chase: You made a $5.10 transaction with {} on Mar 2, 2027."),
        (english.title(), "Deli", "Purchase of AED 5.10 with card ending 1234 at {}, Dubai."),
        (english, "DELI", "Rs.5.10 spent on HDFC Bank Card 1234 at {} on 02-03-27. Not you?"),
        (english, "DELI", "Your card ending 1234 was declined for $5.10 at {}."),
        (english, "DELI", "Card ending 1234 will be charged $5.10 at {} on Mar 2."),
        (chinese, "全家", "您尾号1234的信用卡于3月2日在{}消费人民币5.10元。"),
        (chinese, "全家", "尾号1234卡3月2日18:55支出(消费支付宝-{})5.10元，余额9.00元。"),
        (chinese, "全家", "您尾号1234的信用卡在{}消费5.10元，交易失败。"),
    ):
        one, other = (read_text(template.format(n), NOW, "USD", "95555") for n in (name, usual))
        assert (one.verdict, one.shape) == (other.verdict, other.shape), template.format(name)
        assert one.sighting.kind == other.sighting.kind == "expense", template.format(name)


@settings(derandomize=True)
@given(st.decimals("0.01", 10**7, places=2))
def test_an_amount_is_read_in_any_format(amount):
    grouped = f"{amount:,}"
    european = grouped.translate(str.maketrans(",.", ".,"))
    for figure, currency in (
        (f"${grouped}", "USD"),
        (f"Rs.{amount}", "INR"),
        (f"{grouped} GBP", "GBP"),
        (f"EUR {european}", "EUR"),
        (f"{european} €", "EUR"),
        (f"CHF {grouped.replace(',', chr(39))}", "CHF"),
        (f"R{grouped.replace(',', ' ')}", "ZAR"),
        (f"${grouped} CAD", "CAD"),
    ):
        found = booked(f"Your card ending 1234 was charged {figure} at Deli.")
        assert (found.amount, found.currency) == (amount, currency), figure


def test_a_long_text_is_never_booked_unasked():
    text = "Your card ending 1234 was charged $5.10 at Deli. " + "Terms. " * 200 + "Declined."
    assert read_text(text, NOW, "USD").verdict == "unclear"


@pytest.mark.parametrize(
    ("text", "card", "merchant", "when"),
    [
        (
            "您账户0877于12月03日22:44在财付通-滴滴出行快捷支付27.78元",
            "0877",
            "滴滴出行",
            "2026-12-03 22:44",
        ),
        ("您账户6598于3月30日9时05分向尾号为1356的信用卡还款100元", "6598", "", "2027-03-30 09:05"),
        (
            "$9.17 spent on card **** 1234 at TACO BELL on 03/31/27.",
            "1234",
            "TACO BELL",
            "2027-03-31 13:00",
        ),
        (
            "您尾号0124的信用卡发生退货\n交易时间：15日 19:35\n"
            "交易商户：美团\n交易金额：人民币 0.77元",
            "0124",
            "美团",
            "2027-03-15 19:35",
        ),
        (
            "Rs.5 debited from A/c XX1234 on 20-Mar-27 to shop@upi",
            "1234",
            "shop@upi",
            "2027-03-20 12:00",
        ),
    ],
)
def test_the_card_the_merchant_and_the_time(text, card, merchant, when):
    found = booked(text)
    assert (found.card, found.merchant, str(found.occurred_at)[:16]) == (card, merchant, when)


@pytest.mark.parametrize(
    ("figure", "amount", "verdict"),
    [
        ("EUR 1 250,00", "1250", "moved"),
        ("IDR 50.000", "50000", "moved"),
        ("KWD 1.250", "1.25", "moved"),
        ("12:30 150.00 EUR", "150", "moved"),
        ("EUR 1.250", "1250", "unclear"),
        ("UGX 30 000", "30000", "moved"),
        ("1 250,00 EUR", "1250", "unclear"),
    ],
)
def test_digits_that_can_be_read_in_two_ways_wait_for_review(figure, amount, verdict):
    found = read_text(f"Card ending 1234 was charged {figure} at Deli.", NOW, "USD")
    assert (found.sighting.amount, found.verdict) == (Decimal(amount), verdict)


@given(*[st.decimals("0.01", 10**7, places=2)] * 2)
def test_a_balance_is_never_taken_for_the_amount(paid, balance):
    for text in (
        f"您尾号1234卡余额{balance:,}元，本次消费{paid:,}元。",
        f"尾号1234卡支出{paid}元，余额{balance}元",
        f"Avl Bal ${balance:,}. Card ending 1234 was charged ${paid:,}.",
    ):
        assert read_text(text, NOW, "USD").sighting.amount == paid


@pytest.mark.parametrize(
    ("subject", "body", "amount"),
    [
        ("Your receipt from Corner Cafe", "Subtotal $9.00\nTax $0.80\nTotal $9.80", "9.80"),
        ("订单支付成功", "商品金额：¥120.00\n优惠：¥20.00\n实付金额：¥100.00", "100"),
        ("Transaction alert", "Hello,\n\nYour card ending 1234 was charged $5.10 at Deli.", "5.10"),
        ("Spring sale: your receipt for savings", "Total $9.80", None),
        ("Your order has shipped", "Order total: $9.80", None),
        ("Invoice due", "Total $9.80", None),
        ("Fwd: Your receipt", "Total $9.80", None),
        ("Order confirmation", "Total $9.80. You will be charged when it ships.", None),
        ("Your receipt", "Total $9.80\nTotal $19.80", None),
        ("Your Monday trip with Cabs", "Total $18.42\nSubtotal $15.00\nPaid by Visa", "18.42"),
        ("Your Shop.com order of Sale Sign", "Order Total: $43.29\nCharged to Visa", "43.29"),
        ("Your receipt from Weekly Deals", "Total $9.80", "9.80"),
        ("Your receipt", "Total $9.80\nYour card was declined.", None),
        ("Your refund for Kettle", "Subtotal $39.99\nTotal refund: $43.29", "43.29"),
        ("网上购票系统-用户支付通知", "您成功购买了1张车票，票款共计73.00元", "73"),
        ("Your receipt", "Total $50.00\nGift card -$50.00\nAmount charged $0.00", None),
        ("Your receipt", "Amount charged $0.99", "0.99"),
        ("Your payment confirmation", "Net pay total: $2,450.00", None),
        ("Your annual tax receipt", "Total: $300.00", None),
        ("Lunch", "Your card ending 1234 was charged $5.10 at Deli.", None),
    ],
)
def test_only_a_plain_receipt_or_alert_is_booked_from_mail(subject, body, amount):
    found = read_mail(subject, "Shop <shop@example.com>", body, NOW, "USD")
    is_booked = found and found.verdict == "moved"
    assert (found.sighting.amount if is_booked else None) == (amount and Decimal(amount))


@pytest.mark.parametrize("subject", ["Your Monday trip with Cabs", "Your Shop.com order of Kettle"])
def test_a_total_that_is_not_said_to_be_paid_is_asked_about(subject):
    found = read_mail(subject, "Shop <shop@example.com>", "Total: $43.29", NOW, "USD")
    assert (found.verdict, found.sighting.amount) == ("unclear", Decimal("43.29"))
