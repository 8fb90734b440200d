"""The rules for texts and mail, with no database."""

import json
from datetime import UTC, datetime
from decimal import Decimal

import pytest
from hypothesis import given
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


def test_public_texts_are_booked_right():
    as_labelled = {"refund": "income", "repayment": "transfer"}
    for case in public("transactions.jsonl"):
        sender = case.get("app") or case.get("sender", "")
        found = read_text(case["text"], NOW, "USD", sender, case.get("title", ""))
        if case["direction"] == "none":
            assert found is None, case["text"]
        else:
            got = found.amount, found.currency, as_labelled.get(found.kind, found.kind)
            assert got == (Decimal(case["amount"]), case["currency"], case["direction"]), case[
                "text"
            ]
            assert found.standing == "sure", case["text"]


def test_a_one_time_code_is_no_payment():
    assert [c for c in public("verification_codes.jsonl") if read_text(c["text"], NOW, "USD")] == []


def test_payments_are_told_from_balances_offers_and_notices():
    for case in labelled_texts():
        found = read_text(case["text"], NOW, "USD", case["sender"], case["title"])
        kind, *money = case["expected"].split()
        if kind == "review":
            assert found.standing == "unsure", case["text"]
            continue
        expected = (kind, Decimal(money[0]), money[1], "sure") if money else None
        got = found and (found.kind, found.amount, found.currency, found.standing)
        assert got == expected, case["text"]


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
            "Rs.5 debited from A/c XX1234 on 20-Mar-27 to shop@upi",
            "1234",
            "shop@upi",
            "2027-03-20 12:00",
        ),
    ],
)
def test_the_card_the_merchant_and_the_time(text, card, merchant, when):
    found = read_text(text, NOW, "USD")
    assert (found.card, found.merchant, str(found.occurred_at)[:16]) == (card, merchant, when)


@pytest.mark.parametrize(
    ("figure", "amount", "standing"),
    [
        ("EUR 1 250,00", "1250", "sure"),
        ("IDR 50.000", "50000", "sure"),
        ("KWD 1.250", "1.25", "sure"),
        ("12:30 150.00 EUR", "150", "sure"),
        ("EUR 1.250", "1250", "unsure"),
        ("UGX 30 000", "30000", "unsure"),
        ("1 250,00 EUR", "1250", "unsure"),
    ],
)
def test_digits_that_can_be_read_in_two_ways_wait_for_review(figure, amount, standing):
    found = read_text(f"Card ending 1234 was charged {figure} at Deli.", NOW, "USD")
    assert (found.amount, found.standing) == (Decimal(amount), standing)


@given(*[st.decimals("0.01", 10**7, places=2)] * 2)
def test_a_balance_is_never_taken_for_the_amount(paid, balance):
    for text in (
        f"您尾号1234卡余额{balance:,}元，本次消费{paid:,}元。",
        f"尾号1234卡支出{paid}元，余额{balance}元",
        f"Avl Bal ${balance:,}. Card ending 1234 was charged ${paid:,}.",
    ):
        assert read_text(text, NOW, "USD").amount == paid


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
        ("Your Monday trip with Cabs", "Total $18.42\nSubtotal $15.00", "18.42"),
        ("Your Shop.com order of Kettle", "Before tax: $39.99\nOrder Total: $43.29", "43.29"),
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
    assert (found and found.amount) == (amount and Decimal(amount))
