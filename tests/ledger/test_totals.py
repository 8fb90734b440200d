"""Every total on the report and the budgets equals the rows that its link leads to."""

import html
import random
import re
from datetime import date, timedelta
from decimal import Decimal

SHOPS = (
    "Tesco #12",
    "TESCO 4471",
    "Tesco Express",
    "Uber",
    "Uber Eats",
    "A&B 100%",
    "瑞幸(国贸店)",
)
CATEGORIES = ("health", "travel", "Kids & pets/toys")
LINK = re.compile(r'class="share" href="([^"]+)".*?class="amount">([^<]+)', re.S)
ROW = re.compile(r'class="amount (expense|refund)">([^<]+)')


def number(text):
    return Decimal(re.sub(r"[^\d.-]", "", text))


def under(person, link):
    """What the rows at this link come to, and the total that stands above them."""
    page = person.get(f"{person.instance.url}{html.unescape(link)}&limit=200").text
    rows = (number(text) * (1 if kind == "expense" else -1) for kind, text in ROW.findall(page))
    return sum(rows), number(re.search(r"<dd>([^<]+)", page)[1])


def check(person, path):
    page = person.get(f"{person.instance.url}{path}").text
    found = LINK.findall(page) + re.findall(r'<dt>[^<]*<a href="([^"]+)".*?<dd>([^<]+)', page)
    found += re.findall(r'class="plain" href="([^"]+)"><b>.*?<small>(\S+) of', page)
    assert found
    for link, total in found:
        assert under(person, link) == (number(total), number(total)), link


def test_totals_equal_the_rows_under_them(person):
    chance, ids = random.Random(20), []
    person.write("/ledger/categories", name=CATEGORIES[-1])
    person.write("/ledger/budgets", amount=500, currency="USD", month="2026-01")
    for _ in range(16):
        day = date(2026, 1, 10) + timedelta(chance.randrange(40))
        amount = Decimal(chance.randrange(1000, 9000)) / 100
        entry = {"merchant": chance.choice(SHOPS), "currency": "USD", "amount": str(amount)}
        ids.append(person.write("/ledger/entries", occurred_at=f"{day}T10:00", **entry)["id"])
        if chance.random() < 0.4:
            entry |= {"kind": "refund", "amount": chance.choice([entry["amount"], "3"])}
            person.write("/ledger/entries", occurred_at=f"{day + timedelta(25)}T10:00", **entry)
    for entry_id in chance.sample(ids, 10):
        parts = [{"category": each, "amount": 3} for each in chance.sample(CATEGORIES, 2)]
        change = chance.choice([{"split": parts}, {"category": chance.choice(CATEGORIES)}])
        change["tags"] = chance.sample(["Trip", "trip", "work & play"], chance.randrange(3))
        person.ok("PATCH", f"/ledger/entries/{entry_id}", json=change)
    entries = person.items("/ledger/entries")
    assert any(each["counts_on"][:7] != each["day"][:7] for each in entries)
    for path in ("report?month=2026-01", "budgets?month=2026-02", "categories"):
        check(person, f"/ledger/{path}")
    person.settle()  # from kept subtotals
    check(person, "/ledger/report?month=2026-02")
