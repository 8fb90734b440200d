"""A price in one currency and the charge for it in another are one purchase."""

import re
from collections import defaultdict
from collections.abc import Sequence

from lifeloom.features.ledger.merchants import words_of
from lifeloom.features.ledger.money import parse_amount
from lifeloom.features.ledger.sighting import Sighting
from lifeloom.features.ledger.similarity import POSTING_DAYS, Group, Link, Links, Seen, are_distinct

# Roughly what a US dollar buys. Only to tell whether two amounts could be one: never to convert.
_RATES = (
    "USD 1 EUR .9 GBP .78 CHF .86 CNY 7 HKD 7.8 MOP 8 TWD 31.5 JPY 145 KRW 1370 SGD 1.32 MYR 4.3 "
    "THB 33.5 VND 25500 IDR 16000 PHP 57 INR 86 PKR 280 BDT 118 LKR 300 NPR 138 AUD 1.5 NZD 1.66 "
    "CAD 1.37 MXN 18.5 BRL 5.4 CLP 930 COP 4000 SEK 10 NOK 10.4 DKK 6.7 ISK 130 PLN 3.85 CZK 22 "
    "HUF 350 RON 4.5 AED 3.67 SAR 3.75 QAR 3.64 KWD .31 BHD .38 OMR .38 JOD .71 ILS 3.5 ZAR 18 "
    "KES 130 MAD 9.6"
)
_PER_DOLLAR = {code: float(rate) for code, rate in re.findall(r"(\w+) (\S+)", _RATES)}
# How far the two may be from those rates: with nothing else to go by, with a name, and at all.
CLOSE, PLAUSIBLE, POSSIBLE = 1.1, 1.25, 1.6
_FIGURE = re.compile(r"\d[\d,.]*\d")


def is_charge(sighting: Sighting) -> bool:
    """Whether it says what left an account, which a receipt or a note of the user's need not."""
    return sighting.channel in ("statement", "text", "notification")


def may_be_one(one: Sighting, other: Sighting) -> bool:
    return bool(_link(one, other) or _link(other, one))


def _link(price: Sighting, charge: Sighting) -> Link | None:
    late = (charge.day - price.day).days
    if (
        price.currency == charge.currency
        or price.direction != charge.direction
        or not -1 <= late <= POSTING_DAYS
        or price.channel == "statement"
        or not is_charge(charge)
        or (is_charge(price) and not charge.is_bank_row)
    ):
        return None
    off, names = _off_the_rate(price, charge), (words_of(price.merchant), words_of(charge.merchant))
    if off and off > POSSIBLE:
        return None
    if _states(charge, price):
        return Link.HOUR
    if not names[0].isdisjoint(names[1]):
        if off and off <= PLAUSIBLE:
            return Link.DAY_AND_NAME if late == 0 else Link.DAYS_AND_NAME
        return Link.DOUBTFUL
    # Names in two scripts, or none, neither agree nor differ.
    scripts = [{word.isascii() for word in words} for words in names]
    if not off or not scripts[0].isdisjoint(scripts[1]):
        return None
    if price.card and price.card == charge.card:
        return Link.DOUBTFUL if off <= PLAUSIBLE else None
    return Link.DOUBTFUL if off <= CLOSE and 0 <= late <= 1 and not charge.provider else None


def _off_the_rate(one: Sighting, other: Sighting) -> float | None:
    """A factor of 1 or more. None for a currency that moves too fast to be listed."""
    if one.currency not in _PER_DOLLAR or other.currency not in _PER_DOLLAR:
        return None
    a, b = (float(each.amount) / _PER_DOLLAR[each.currency] for each in (one, other))
    return max(a / b, b / a)


def _states(charge: Sighting, price: Sighting) -> bool:
    text = f"{charge.merchant} {charge.note}".upper()
    return price.currency in text and any(
        parse_amount(figure, decimal_comma=comma) == price.amount
        for figure in _FIGURE.findall(text)
        for comma in (False, True)
    )


def links(payments: Sequence[list[Seen]]) -> Links:
    """Between payments that each have one amount."""
    found: Links = defaultdict(dict)
    if len({payment[0].sighting.currency for payment in payments}) == 1:
        return found
    charges = defaultdict[str, dict[int, list[Group]]](lambda: defaultdict(list))
    prices = []
    for group in map(Group, payments):
        if any(is_charge(each.sighting) for each in group.members):
            charges[group.members[0].sighting.currency][group.day].append(group)
        if all(each.sighting.channel != "statement" for each in group.members):
            prices.append(group)
    for price in prices:
        for currency in charges.keys() - {price.members[0].sighting.currency}:
            for day in range(price.day - POSTING_DAYS, price.day + POSTING_DAYS + 1):
                for charge in charges[currency].get(day, ()):
                    if link := _strongest(price, charge):
                        found[price][charge] = found[charge][price] = link
    return found


def _strongest(price: Group, charge: Group) -> Link | None:
    pairs = ((a.sighting, b.sighting) for a in price.members for b in charge.members)
    link = min(filter(None, (_link(*pair) for pair in pairs)), default=None)
    return None if link is None or are_distinct(price, charge) else link
