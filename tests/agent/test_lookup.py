import random
import re
import uuid
from datetime import UTC, datetime, timedelta
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lifeloom.core.errors import InvalidError
from lifeloom.features.lookup.arithmetic import calculate
from lifeloom.features.lookup.differences import differences
from lifeloom.services.events.stream import Draft
from lifeloom.services.gateway.gateway import Call, Gateway
from lifeloom.services.gateway.tool import Origin
from lifeloom.services.gateway.toolbox import own_tools
from lifeloom.services.search.index import record

START = datetime(2026, 1, 1, 9, tzinfo=UTC)
ANN, OTHER_ANN = "Ann Lee <ann@a.example>", "Ann Wu <joann@a.example>"


class Items:
    def __init__(self, account):
        self.account = account
        self.gateway = Gateway(account.app, account.user_id, own_tools(), Origin("chat"))

    def add(self, *texts, day=0, **fields):
        """One a day."""
        common = {"source": "test", "kind": "mail"} | fields
        drafts = [
            Draft(external_id=uuid.uuid4().hex, text=text, occurred_at=moment, **common)
            for n, text in enumerate(texts)
            for moment in [START + timedelta(day + n)]
        ]
        with self.account.transaction() as tx:
            return record(tx, drafts, followed_up=False).ids

    def call(self, tool, **arguments):
        arguments = {k: str(v) if isinstance(v, uuid.UUID) else v for k, v in arguments.items()}
        outcome = self.gateway.call(Call(tool, arguments, by_model=False))
        assert outcome.status == "done", outcome.result.text
        return outcome.result

    def count(self, **filters):
        return int(self.call("list_items", **filters).text.split()[0])


@pytest.fixture
def items(account):
    return Items(account)


def test_a_listing_counts_exactly_and_pages_through_everything(items):
    invoices = items.add(*(f"Invoices for plot {n}" for n in range(70)), author=ANN)
    items.add("An invoice. " + "Filler words. " * 200 + "It is overdue.", author=OTHER_ANN)
    items.add("Ann Lee sent the 发票", kind="message", author="王会计", recipients=[ANN])
    assert items.count(query="invoice") == 71
    assert items.count(query="overdue invoice") == 1  # its words lie in different passages
    assert items.count(query="overdue OR 发票") == 2
    assert items.count(author="ann") == 71
    assert items.count(author="ANN@a.example") == items.count(author="Ann Lee") == 70
    assert (items.count(person="ann@a.example"), items.count(author="王会计")) == (71, 1)
    assert items.count(kind="mail", start="2026-02-01", end="2026-02-28") == 28
    assert "mail, message" in items.call("list_items", kind="email").text
    months = items.call("list_items", author="Ann Lee", group_by="month").text
    assert "2026-03: 11\n2026-02: 28\n2026-01: 31" in months
    seen, cursor = [], [""]
    while cursor:
        page = items.call("list_items", author="Ann Lee", cursor=cursor[0])
        seen += [source.event_id for source in page.sources]
        cursor = re.findall(r"cursor=(\S+)", page.text)
    assert seen == invoices[::-1]


def test_the_api_filters_lists_and_counts(person):
    [first, _] = person.add("deposit one", "deposit two", author=ANN, thread="flat")
    person.add("deposit three", author=OTHER_ANN, occurred_at="2026-04-01T09:00:00Z")
    for filters in ({"author": "ann lee"}, {"thread": "flat"}, {"thread": first}):
        assert len(person.search("deposit", **filters)) == 2
        assert len(person.items("/events", **filters)) == 2
    assert len(person.items("/events", q="three", end="2026-04-01")) == 1
    counts = person.read("/events/counts", q="deposit", group_by="author")
    assert (counts["total"], counts["items"][0]) == (3, {"name": ANN, "count": 2})
    assert person.get("/events?start=2026-05-01&end=2026-04-01").status_code == 422


def test_a_booking_comes_with_its_later_change_and_ahead_of_adverts(items):
    advert = "Flight sale! Book your flight to {}: cheap flight deals on every flight"
    places = ["Paris", "Rome", "Oslo", "Lima", "Cairo", "Tokyo", "Seoul", "Quito"] * 4
    items.add(*map(advert.format, places), author="Deals", is_advert=True, day=20)
    [booked] = items.add("Your flight to London leaves on 15 January. Reference K7XQ2M.")
    [changed] = items.add("K7XQ2M: you now depart a day later, on the 16th.", day=60)
    found = items.call("prefetch", question="When is my flight?")
    assert [source.event_id for source in found.sources[:2]] == [booked, changed]
    assert "later, same code" in found.text and found.text.count("Flight sale") == 1


def test_an_appointment_comes_with_the_message_that_moves_it(items, time_travel):
    time_travel.moment = START + timedelta(5)
    items.add("2026-01-12 10:15\nHarbour Optics", title="Eye test", kind="appointment", day=11)
    items.add("Harbour Optics: 12% off frames", "Your 12 Jan slot at Harbour Optics is now 14 Jan")
    found = items.call("prefetch", question="When is my eye test?").text
    assert "names its day" in found and "now 14 Jan" in found and "frames" not in found


def test_the_newest_copy_stands_for_the_rest_unless_an_older_fits_better(items):
    notice = "Your car registration renewal notice is ready. The fee for the year is {}."
    items.add(*map(notice.format, ["841 and late charges", "850", "868"]), author="Roads")
    found = items.call("prefetch", question="car registration fee")
    assert "868" in found.text and "850" not in found.text and len(found.sources) == 3
    assert "841" in items.call("prefetch", question="registration late charges").text


def test_a_follow_up_is_searched_with_what_it_refers_to(items):
    items.add(*(f"It will cost {n} more, said shop {'abcdefghij'[n] * 4}" for n in range(10)))
    [boiler] = items.add("The boiler repair will cost 480")
    found = items.call("prefetch", question="What will it cost?", follows="the boiler repair")
    assert found.sources[0].event_id == boiler


def test_a_thread_is_read_whole_and_says_each_thing_once(items):
    first = "I will keep 3,500 of the deposit."
    texts = [first, f"That is too much.\n> {first}", f"Then 1,200.\n>> {first}\n> Too dear?"]
    ids = items.add(*texts, thread="flat")
    items.add("Unrelated", thread="other")
    text = items.call("read_thread", id=ids[1]).text
    assert text.count(first) == 1 and text.index("too much") < text.index("1,200")
    assert "Too dear?" in text and "Unrelated" not in text

    ids = items.add(*(f"line {n}." for n in range(200)), kind="message", thread="chat")
    text = items.call("read_thread", id=ids[100]).text
    assert "line 100." in text and "Items 91 to 150 of the thread's 200" in text
    assert "line 150." in items.call("read_thread", id=ids[0], start=151).text


def policy(excess, region):
    chance = random.Random(1)
    words = ["cover", "claim", "notice", "insurer", "period", "hospital", "benefit", "member"]
    clauses = [f"{n}. The {' '.join(chance.choices(words, k=15))} applies." for n in range(900)]
    clauses[40] = f"The yearly deductible is {excess} yuan."
    clauses[850] = f"保障区域为{region}，以保单为准。"
    return "\n".join(clauses)


def test_long_documents_are_searched_and_compared_in_a_few_bytes(items):
    rewrapped = policy("1,000", "中国大陆").replace(" claim ", " claim\n")
    old, new = items.add(policy("500", "全球"), rewrapped, kind="document")
    changes = items.call("compare_items", old=old, new=new).text
    assert "deductible is [-500-] {+1,000+} yuan" in changes and "[-全球-] {+中国大陆+}" in changes
    assert len(changes) < 600
    found = items.call("read_event", id=new, find="deductible").text
    assert "1,000 yuan" in found and len(found) < 1500
    assert "read on at offset" in items.call("read_event", id=new).text


@given(st.lists(st.sampled_from(["a ", "b. ", "押", "金。", "1,200 ", "\n"])), st.data())
def test_texts_differ_only_if_their_words_do(pieces, data):
    text = "".join(pieces)
    assert differences(text, text.replace(" ", "\n ")) == []
    place = data.draw(st.integers(0, len(pieces)))
    changed = "".join([*pieces[:place], "zebra ", *pieces[place:]])
    assert any(re.search(r"\{\+[^}]*zebra", each) for each in differences(text, changed))


@given(st.lists(st.decimals(-(10**9), 10**9, places=2), min_size=1, max_size=40))
def test_sums_are_exact(amounts):
    total = calculate(" + ".join(f"({amount:,f})" for amount in amounts))
    assert Fraction(total) == sum(map(Fraction, amounts))


@pytest.mark.parametrize(
    ("expression", "result"),
    [
        ("0.1 + 0.2", "0.3"),
        ("(20,400 − 18,600) × 2", "3600"),
        ("100 / 3", "about 33.3333333333"),
        ("2027-03-01 - 2027-01-04", "56"),
        ("2027-01-30 + 14", "2027-02-13 (Saturday)"),
    ],
)
def test_arithmetic(expression, result):
    assert calculate(expression) == result


@pytest.mark.parametrize("expression", ["1/0", "9^9^9", "open('x')", "1,5 + 2", "", "(" * 900])
def test_what_is_no_arithmetic_is_refused(expression):
    with pytest.raises(InvalidError, match="Use numbers"):
        calculate(expression)
