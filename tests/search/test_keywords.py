"""Search with embeddings off."""

from datetime import UTC, datetime, timedelta

import pytest

from lifeloom.core.app import SYSTEM
from lifeloom.core.database import connect_as_given
from lifeloom.core.errors import InvalidError
from lifeloom.core.paging import Paging
from lifeloom.services.events.stream import delete_events
from lifeloom.services.search.filters import Query
from lifeloom.services.search.query import search
from tests.search.conftest import MARCH


@pytest.mark.parametrize("query", ["桂林", "酒店", "hilton", "桂林 酒店", "桂", "桂 订", "我的酒"])
def test_chinese_search(shelf, query):
    shelf.add("下周去桂林订Hilton酒店", "森林公园的书店")
    assert shelf.find(query) == ["下周去桂林订Hilton酒店"]


@pytest.mark.parametrize("query", ["", "  ", "?!", "zebra", "\0'%\ud800", "x" * 5000])
def test_no_match_gives_nothing(shelf, query):
    assert shelf.find(query) == []
    shelf.add("the boiler is fixed")
    assert shelf.find(query) == []


def test_exact_codes_rank_first(shelf):
    shelf.add("train ticket to Leeds, train ticket G1235", "seat 1234", "坐G1234次")
    assert shelf.find("train ticket to Leeds G1234")[0] == "坐G1234次"


def test_changes_and_deletions_leave_nothing_behind(shelf):
    shelf.add("red kettle", external_id="1")
    ids = shelf.add("blue kettle", external_id="1") + shelf.add("green kettle", "a teapot")
    assert shelf.find("red") == []
    with shelf.account.transaction() as tx:
        delete_events(tx, ids[1:])
    assert shelf.find("kettle teapot") == ["blue kettle"]
    with shelf.account.transaction() as tx:
        delete_events(tx, ids)
    assert shelf.value("SELECT count(*) FROM postings") == 0
    assert shelf.value("SELECT passages + length FROM search_totals") == 0


def test_deleting_a_user_empties_their_index(shelf):
    shelf.add("red kettle")
    with shelf.app.transaction(SYSTEM) as system:
        system.sql("DELETE FROM users WHERE id = %s", shelf.account.user_id)
    with connect_as_given(shelf.app.database_url) as superuser:
        left = superuser.execute("SELECT FROM postings WHERE user_id = %s", [shelf.account.user_id])
        assert left.rowcount == 0


def test_filters(shelf):
    shelf.add("rent mail", kind="mail", source="imap")
    shelf.add("rent chat", source="chat", occurred_at=MARCH + timedelta(days=1))
    assert shelf.find("rent", kinds=("mail", "document")) == ["rent mail"]
    assert shelf.find("rent", source="chat") == ["rent chat"]
    assert shelf.find("rent", start=MARCH, end=MARCH + timedelta(days=1)) == ["rent mail"]
    assert shelf.find("rent", source="chat", kinds=("mail",)) == []


def test_an_answer_is_found_by_its_question_in_any_arrival_order(shelf):
    shelf.add("It is hunter2.", thread="t", occurred_at=MARCH + timedelta(minutes=1))
    shelf.add("What is the wifi password?", thread="t")
    shelf.add("It is raining.", thread="other")
    assert shelf.find("wifi password") == ["What is the wifi password?", "It is hunter2."]


def test_the_named_author_comes_first(shelf):
    shelf.add("I adopted a cat", author="Mia Wong")
    shelf.add("Mia, I adopted a dog", author="Tom")
    assert shelf.find("what did Mia adopt")[0] == "I adopted a cat"


def test_dates_are_read_in_the_users_zone(shelf, time_travel):
    with shelf.account.transaction() as tx:
        tx.sql("UPDATE users SET timezone = 'Asia/Shanghai'")
    time_travel.moment = datetime(2026, 3, 10, 17, tzinfo=UTC)  # already the 11th there
    shelf.add("午饭 noodles", occurred_at=datetime(2026, 3, 9, 17, tzinfo=UTC))
    shelf.add("午饭 rice", occurred_at=datetime(2026, 3, 9, 4, tzinfo=UTC))
    shelf.add("午饭 soup", occurred_at=datetime(2026, 3, 10, 16, 30, tzinfo=UTC))
    assert shelf.find("昨天的午饭")[0] == "午饭 noodles"
    assert shelf.find("yesterday") == ["午饭 noodles"]


def test_pages_hold_every_match_once(shelf):
    texts = [f"parcel number {n} " + "pad " * (n % 7) + "end" for n in range(130)]
    shelf.add(*texts)
    hits, cursor = [], "0"
    while cursor:
        page = shelf.page("parcel", cursor, 40)
        hits, cursor = [*hits, *page.items], page.next_cursor
    assert sorted(hit.passage for hit in hits) == sorted(texts)
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    with pytest.raises(InvalidError):
        shelf.page("parcel", "-1")


def test_a_huge_document_is_one_hit_and_crowds_out_nothing(shelf):
    filler = "The tenant shall keep the premises in good repair throughout the tenancy.\n" * 35_000
    [lease] = shelf.add(filler + "The deposit is held by Quillon.\n" + filler, title="Lease")
    shelf.add("ask the tenant")
    [hit] = shelf.page("quillon").items
    assert [hit.snippet[a:b] for a, b in hit.highlights] == ["Quillon"]
    assert len(hit.passage) <= 1000
    assert len(shelf.find("tenant repair")) == 2
    with shelf.account.transaction() as tx:
        delete_events(tx, [lease])
    assert shelf.find("tenant repair") == ["ask the tenant"]


def test_a_search_reads_few_passages_even_before_there_are_statistics(shelf):
    shelf.add(*(f"kettle {number}" for number in range(2000)), thread="t")
    entries_read = (
        "SELECT sum(pg_stat_get_xact_tuples_returned(indexrelid)) FROM pg_index "
        "WHERE indrelid = 'passages'::regclass"
    )
    with shelf.account.transaction() as tx:
        tx.sql(
            "SELECT pg_clear_attribute_stats('public', 'passages', attname, false) "
            "FROM pg_attribute WHERE attrelid = 'passages'::regclass AND attnum > 0"
        )
        before = tx.sql(entries_read).scalar()
        assert len(search(tx, Query("kettle"), Paging(limit=10)).items) == 10
        assert tx.sql(entries_read).scalar() - before < 1000
