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
    assert len(match(texts + rows)[0]) == 6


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
