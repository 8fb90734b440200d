import html
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lifeloom.features.chat_apps.linking import code_in
from lifeloom.features.chat_apps.wire.markup import (
    BLOCK,
    GAP,
    SLACK,
    Dialect,
    from_markdown,
    literal,
    wecom_dialect,
)

WECOM, PLAIN = wecom_dialect(4096, has_markdown=True), wecom_dialect(2048, has_markdown=False)
FAMILY = "👨\u200d👩\u200d👧"
PIECES = ["word", " ", "\n", "\n\n", "桂林", "。", FAMILY, "🇨🇳", "e\u0301", "<!here>", "&", "](x)"]


def small(dialect, limit):
    return Dialect(**vars(dialect) | {"limit": limit})


def test_markdown_becomes_each_apps_markup():
    source = "# Trip\nSee **桂林**酒店, *soon* `a<b`\n\n1. one\n   - ~~two~~\n\n|A|B|\n|-|-|\n|1|2|"
    assert SLACK.split(from_markdown(source)) == [
        f"*Trip*\n\nSee *桂林*{GAP}酒店, _soon_ `a&lt;b`\n\n1. one\n    - ~two~\n\n*A* | *B*\n1 | 2"
    ]
    assert WECOM.split(from_markdown("**Hi**\n```py\nx = 1\n```")) == ["**Hi**\n\n```\nx = 1\n```"]
    assert PLAIN.split(from_markdown("> **Hi**\n\n- a\n- b")) == ["> Hi\n\n- a\n- b"]


def test_stored_text_cannot_ping_link_or_load():
    text = (
        "<!channel> <@all> <**a** href=x> ![p](http://x.example/p) &lt;!here&gt;\n\n[r]: http://x"
    )
    assert "<" not in "".join(SLACK.split(from_markdown(text)))
    for dialect in (WECOM, PLAIN):
        assert not re.search(r"<[!@a]|!\[|\][(:]", "".join(dialect.split(from_markdown(text))))


def test_only_lifelooms_own_pages_become_links():
    text = literal("http://home/feed http://home.example/x http://home/x?to=http://home/y")
    [written] = SLACK.split(text.linking_to("http://home"))
    assert re.findall("<(.*?)>", written) == ["http://home/feed"]


def test_a_style_is_closed_and_reopened_at_a_cut():
    bold = SLACK.split(from_markdown(f"**{'word ' * 2000}end**"))
    assert len(bold) == 3 and all(re.fullmatch(r"\*word[\w ]+\w\*", part) for part in bold)
    code = SLACK.split(literal("line ```\n" * 1000, BLOCK))
    assert all(part.count("```") == 2 and part.startswith("```\nline") for part in code)


@settings(max_examples=60)
@given(st.lists(st.sampled_from(PIECES), max_size=150), st.integers(60, 200), st.integers(0, 2))
def test_parts_fit_and_lose_or_break_nothing(pieces, limit, which):
    dialect, text = small([SLACK, WECOM, PLAIN][which], limit), "".join(pieces)
    parts = dialect.split(literal(text))
    assert all(0 < dialect.size(part) <= limit for part in parts)
    read = [(str if which else html.unescape)(part).replace(GAP, "") for part in parts]
    assert "".join("".join(read).split()) == "".join(text.split())
    for whole in (FAMILY, "🇨🇳", "e\u0301"):
        assert sum(part.count(whole) for part in read) == pieces.count(whole)


@settings(max_examples=60)
@given(st.lists(st.sampled_from([*PIECES, "**", "_", "`", "```", "- ", "> ", "|"]), max_size=120))
def test_any_markdown_fits_and_keeps_its_letters(pieces):
    parts = small(SLACK, 80).split(
        from_markdown("x\n\n" + "".join(pieces).replace("```", "\n```\n"))
    )
    assert all(len(part) <= 80 for part in parts)
    assert "".join(parts).count("桂") == pieces.count("桂林") or "|" in pieces


@pytest.mark.parametrize(
    "typed",
    ["ab23-cd45-ef67", "link AB23 CD45 EF67", "绑定：ＡＢ２３CD45EF67", "`AB23-CD45-EF67`."],
)
def test_a_code_is_read_however_it_is_typed(typed):
    assert code_in(typed) == "AB23-CD45-EF67"
