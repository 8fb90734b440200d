"""Which sightings are one payment, with no database."""

import random
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from uuid import UUID

import pytest

from lifeloom.features.ledger.matching import match
from lifeloom.features.ledger.sighting import Sighting
from lifeloom.features.ledger.similarity import Seen
from tests.ledger import year

NOON = datetime(2026, 3, 2, 12, tzinfo=UTC)


def seen(number, origin, at=NOON, amount=Decimal(25), currency="CNY", **fields):
    fields.setdefault("channel", "statement" if origin.startswith("bank") else "text")
    sighting = Sighting(amount, at, currency, "expense", "out", origin=origin, **fields)
    return Seen(UUID(int=number), None, number, sighting)


def later(**duration):
    return NOON + timedelta(**duration)


@pytest.mark.parametrize(
    ("other", "payments", "doubts"),
    [
        ({"origin": "app", "at": later(seconds=40)}, 1, 0),
        ({"origin": "app", "at": later(minutes=4), "card": "1356"}, 1, 0),
        ({"origin": "bank", "timing": "day", "card": "1356", "merchant": "某公司"}, 1, 0),
        (
            {
                "origin": "bank",
                "timing": "posted",
                "at": later(days=3),
                "merchant": "STARBUCKS #12",
            },
            1,
            0,
        ),
        ({"origin": "text"}, 2, 0),
        ({"origin": "app", "card": "9999"}, 2, 0),
        ({"origin": "app", "card": "余额"}, 2, 0),
        ({"origin": "app", "currency": "HKD"}, 2, 0),
        ({"origin": "app", "at": later(hours=3)}, 2, 0),
        ({"origin": "bank", "timing": "day", "at": later(days=1), "card": "1356"}, 2, 0),
        ({"origin": "app", "at": later(minutes=5), "merchant": "Burger King"}, 2, 1),
        ({"origin": "bank", "timing": "posted", "at": later(days=2)}, 2, 1),
    ],
)
def test_what_joins_a_text(other, payments, doubts):
    found = match([seen(1, "text", card="1356", merchant="Starbucks"), seen(2, **other)])
    assert tuple(map(len, found)) == (payments, doubts)


def test_two_candidates_are_a_question():
    texts = [seen(1, "text"), seen(2, "text", later(hours=5))]
    payments, doubts = match([*texts, seen(3, "bank", timing="day")])
    assert (len(payments), len(doubts)) == (3, 1)


def test_identical_rows_pair_off_with_as_many_payments():
    texts = [seen(n, "text", later(hours=n)) for n in (1, 2)]
    payments, doubts = match([*texts, *(seen(n, "bank", timing="day") for n in (3, 4))])
    assert (list(map(len, payments)), doubts) == ([2, 2], [])


def test_a_bank_that_posts_late_is_not_matched_by_the_day():
    texts = [seen(n, "text", later(days=n), card="1356") for n in range(3)]
    rows = [seen(9 + n, "bank", later(days=n + 1), timing="posted", card="1356") for n in range(3)]
    assert sorted(sorted(e.identity for e in p) for p in match(texts + rows)[0]) == [
        [n, 9 + n] for n in range(3)
    ]


@pytest.mark.parametrize("seed", range(20))
def test_a_run_is_paired_whatever_the_delays_and_the_missing_texts(seed):
    chance, evidence, posted = random.Random(seed), [], 0
    for n in (days := [n for n in range(60) if chance.random() < 0.8]):
        posted = max(posted, n + chance.choice([1, 1, 1, 2]))
        posted += max(0, 7 - posted % 7) if posted % 7 > 4 else 0  # not at weekends
        row = seen(100 + n, "bank", later(days=posted), timing="posted", merchant="CAFE NERO 12")
        evidence += [row, seen(n, "text", later(days=n), merchant="Nero")][: 1 + (n % 9 > 0)]
    payments, doubts = match(evidence)
    assert len(payments) - len(doubts) == len(days)
    assert len(doubts) < 3  # a gap may cut off a piece that is too short to be a run


def test_a_run_whose_transaction_days_are_all_the_next():
    texts = [seen(n, "text", later(days=n, hours=-4), merchant="Nero") for n in range(5)]
    rows = [seen(9 + n, "bank", later(days=n + 1), timing="day", merchant="NERO") for n in range(5)]
    assert tuple(map(len, match(texts + rows))) == (5, 0)


@pytest.mark.parametrize(
    ("row", "payments", "doubts"),
    [
        ({"merchant": "KANRA KYOTO"}, 1, 0),
        ({"merchant": "UDS LTD", "note": "168,000 JPY"}, 1, 0),
        ({"merchant": "京都酒店"}, 2, 1),
        ({"merchant": "KANRA KYOTO", "amount": Decimal(11_000)}, 2, 1),
        ({"merchant": "KANRA KYOTO", "amount": Decimal(300)}, 2, 0),
        ({"merchant": "KANRA KYOTO", "at": later(days=9)}, 2, 0),
        ({"merchant": "BRITISH AIRWAYS"}, 2, 0),
    ],
)
def test_what_joins_a_receipt_in_another_currency(row, payments, doubts):
    bill = seen(1, "mail", NOON, Decimal(168_000), "JPY", channel="mail", merchant="Hotel Kanra")
    found = match([bill, seen(2, "bank", **{"amount": Decimal(7980), "timing": "day"} | row)])
    assert tuple(map(len, found)) == (payments, doubts)


def test_generated_purchases_give_one_result_in_any_order():
    bought, evidence = year.purchases(1, days=40), []
    for p in bought:
        views = {
            "text": {"at": p.at.replace(second=0), "card": p.card, "merchant": p.company},
            "notification": {"at": p.at + p.delay},
            "mail": {"at": p.at + 4 * p.delay, "timing": "near", "merchant": p.shop},
            "wallet": {"at": p.at, "card": p.card, "merchant": p.shop},
            "bank": {"at": p.at, "card": p.card, "merchant": p.company},
        }
        for index, channel in enumerate(p.channels):
            evidence.append(seen(p.number * 10 + index, channel, amount=p.amount, **views[channel]))
    results = []
    for seed in range(2):
        random.Random(seed).shuffle(evidence)
        results.append(sorted(sorted(e.identity for e in p) for p in match(evidence)[0]))
    wrong, share = year.score([[n // 10 for n in group] for group in results[0]], bought)
    assert results[0] == results[1]
    assert wrong == 0
    assert share >= 0.98
