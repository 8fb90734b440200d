"""Dates in queries."""

from datetime import date, timedelta

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lifeloom.services.search.dates import periods, undated

TODAY = date(2026, 3, 18)  # a Wednesday
DAYS = st.dates(date(1990, 1, 1), date(2090, 1, 1))
PIECES = "last |next |ago|in |may |feb |29 |31|0|999|2024|-|年|月|日|十|两|上|周|天|前|最近|week|s "


@pytest.mark.parametrize(
    ("query", "start", "days"),
    [
        ("the invoice from last March", "2025-03-01", 31),
        ("in December", "2025-12-01", 31),
        ("上周的快递", "2026-03-09", 7),
        ("上周五", "2026-03-13", 1),
        ("last Friday", "2026-03-13", 1),
        ("去年十二月", "2025-12-01", 31),
        ("三天前", "2026-03-15", 1),
        ("two weeks ago", "2026-03-02", 7),
        ("the past 3 days", "2026-03-15", 4),
        ("项目前天的邮件", "2026-03-16", 1),
        ("昨天", "2026-03-17", 1),
        ("29 February", "2024-02-29", 1),
        ("the last week of October 2023", "2023-10-01", 31),
        ("summer 2022", "2022-06-01", 92),
    ],
)
def test_named_periods(query, start, days):
    [period] = periods(query, TODAY)
    assert (period.start.isoformat(), (period.end - period.start).days) == (start, days)


@pytest.mark.parametrize(
    "query",
    ["May I see it", "INV-2024-001", "G2024", "market", "2024-13-45", "目前年收入", "之前天气"],
)
def test_other_words_are_not_dates(query):
    assert periods(query, TODAY) == []


@pytest.mark.parametrize(
    ("query", "rest"),
    [("Dinner on 3 May 2023", "Dinner"), ("上周的快递", "的快递"), ("yesterday?", "yesterday?")],
)
def test_a_query_without_its_dates(query, rest):
    assert undated(query, periods(query, TODAY)) == rest


@given(DAYS, st.sampled_from(["%Y-%m-%d", "%B %d, %Y", "%d %b %Y", "%Y年%m月%d日"]))
def test_a_written_date_reads_back(day, form):
    assert [p[:2] for p in periods(day.strftime(form), TODAY)] == [(day, day + timedelta(1))]


@given(st.lists(st.sampled_from(PIECES.split("|")), max_size=8).map("".join), DAYS)
def test_any_text_gives_only_real_periods(query, today):
    assert all(p.start < p.end and p.phrase in query for p in periods(query, today))
