"""Terms, highlights, passages and author names."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lifeloom.services.search import authors
from lifeloom.services.search.passages import MAX_BYTES, cut
from lifeloom.services.search.snippets import highlights, snippet
from lifeloom.services.search.terms import bag_of_terms, terms, tokens

CHINESE = st.text("下周去桂林订酒店取件码", min_size=2, max_size=12)
MIXED = st.text(st.sampled_from("ab G19 ,.-桂林，\n'ﬁé①") | st.characters(), max_size=60)


@pytest.mark.parametrize(
    ("text", "query", "term"),
    [
        ("下周去桂林订Hilton酒店", "HILTON", "hilton"),
        ("取件\n码", "取件码", "件码"),
        ("Cafés", "cafe", "cafe"),
        ("Bought", "buying", "buy"),
        ("booked", "booking", "book"),
        ("车次Ｇ１２３４", "g 1234", "g1234"),
        ("INV-2024-001", "inv2024001", "inv2024001"),
        ("¥1,234.50", "1234.5", "1234.5"),
        ("138 0013 8000", "13800138000", "13800138000"),
        ("Room1204", "room", "room"),
    ],
)
def test_spellings_meet_in_one_term(text, query, term):
    assert term in terms(text)
    assert term in terms(query)


def test_wont_is_no_form_of_win():
    assert ["win" in terms(text) for text in ("I won", "I won't", "I won’t")] == [1, 0, 0]


@given(MIXED)
def test_tokens_and_highlights_lie_inside_the_text(text):
    assert all(t.term and 0 <= t.start < t.end <= len(text) for t in tokens(text))
    edges = [edge for span in highlights(text, text) for edge in span]
    assert edges == sorted(set(edges))
    assert bool(edges) == bool(terms(text))


@given(CHINESE)
def test_spaces_inside_chinese_change_nothing(text):
    assert terms(" ".join(text)) == terms(text)


@given(st.text("abcXYZé 12-.", max_size=30))
def test_case_changes_nothing(text):
    assert terms(text.upper()) == terms(text.lower())


def test_highlights_point_into_the_original_text():
    text = "ﬁne 下周去桂林订Hilton酒店，林先生"
    assert [text[a:b] for a, b in highlights(text, "桂林 hilton")] == ["桂林", "Hilton"]


def test_a_snippet_shows_where_the_terms_meet():
    text = "boiler " + "filler words " * 60 + "the boiler warranty ends " + "more " * 80
    assert "boiler warranty" in snippet(text, "boiler warranty")
    assert len(snippet(text, "boiler warranty")) < 250


@given(st.lists(st.sampled_from(["word ", "桂林", "。", "\n", "x" * 700, "酒" * 300]), max_size=40))
def test_passages_are_bounded_and_lose_no_short_word(pieces):
    text = "".join(pieces)
    passages = list(cut(text))
    assert all(0 < len(passage.encode()) <= MAX_BYTES for passage in passages)
    assert sum(passage.count("桂林") for passage in passages) >= text.count("桂林")


@pytest.mark.parametrize(
    ("author", "query", "restated"),
    [
        ("Dr. Mia Wong <mia@example.com>", "What is Mia's number?", "What is my number?"),
        ("王小明", "王小明去了哪里", "我去了哪里"),
        ("Mia", "mia", "mia"),
    ],
)
def test_a_named_author_becomes_the_first_person(author, query, restated):
    named = [m for m in authors.mentions(query) if m.term == authors.term_of(author)]
    assert len(named) == 1
    assert authors.in_first_person(query, named) == restated


@given(MIXED)
def test_the_index_and_a_query_get_the_same_terms(text):
    assert set(bag_of_terms(text)) == set(terms(text))
