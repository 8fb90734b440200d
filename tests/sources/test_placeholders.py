import hashlib
import re
from itertools import pairwise

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lifeloom.services.events.codes import codes_in
from lifeloom.services.events.placeholders import Restoring, Withheld


def withholding(text):
    codes = {code.key: text[code.start : code.end] for code in codes_in(text)}
    return Withheld(codes, lambda key: hashlib.sha256(key.encode()).digest())


def matching(pattern):
    return st.from_regex(pattern, fullmatch=True)


WIDE = str.maketrans("0123456789", "０１２３４５６７８９")
DIGITS = matching(r"[03-9][0-9]{3,7}")
SHAPES = st.one_of(
    DIGITS,
    DIGITS.map(lambda code: code.translate(WIDE)),
    matching(r"[0-9]{3}[ -][0-9]{3}|[A-Z]-[0-9]{6}|[0-9]-[0-9]-[3-9][0-9]{3}"),
    matching(r"[A-Wa-w][0-9][A-Za-z0-9]{2,6}|[BCDFG]{4}[A-Z]{2,4}"),
)
# Nothing here says that it is a code.
UNLABELLED = [
    "{}",
    "Tell him {}.",
    "告诉他{}就行",
    "（{}）",
    "**{}**",
    "ok\n{}\nbye",
    "{},10分钟内有效",
]
LABELLED = [
    "Your code is {}.",
    "{} is your PIN",
    "取件码：{}，请速取",
    "**Passcode:** {}",
    "Use {} now",
]


@given(SHAPES, st.sampled_from(UNLABELLED), st.sampled_from(UNLABELLED + LABELLED))
def test_a_shape_is_hidden_whatever_the_words_and_comes_back(code, source, derived):
    codes, text = withholding(source.format(code)), derived.format(code)
    hidden = codes.hide(text)
    assert re.sub("CODE_[a-z]{8}", "{}", hidden) == derived
    assert codes.restore(hidden) == text


@given(matching(r"20[0-3][0-9]|[A-Z]{6}|8-3-2027|[0-9]{10}"), st.sampled_from(LABELLED))
def test_a_shape_that_is_mostly_something_else_is_hidden_when_it_is_called_a_code(code, source):
    assert code not in withholding(source.format(code)).hide(f"Noted {code}")


@given(matching(r"[1-9][0-9]{3,7}"), st.dates(), st.times())
def test_amounts_dates_times_and_card_endings_stay_readable(number, day, time):
    day, card = day.replace(year=2000 + day.year % 10 * 4), number[:4]
    texts = [
        f"Paid ${number} on {day:%b %d, %Y} at {time:%I:%M%p} with the card ending in {card}.",
        f"您尾号{card}的卡{day:%Y年%m月%d日}{time:%H:%M}消费{number}元，余额{number}.50",
        f"INR {number} debited from A/c XX{card} on {day:%d-%b-%y}. Balance: {number}",
        f"{number} EUR, {day:%d.%m.%Y}, {day}T{time:%H:%M:%S}, Visa **** {card} © {day.year}",
        f"Flight LH{card}, flight U2 {card}, MU{card}航班, G{card}次: https://x.example/a{number}bcdefghij",
        f"Write to {number}@qq.com or call 555-123-{card}. Reply STOP, or see AMAZON by 10am",
    ]
    assert [withholding(text).hide(text) for text in texts] == texts


def test_a_code_is_hidden_however_it_is_spelt_or_cut_but_not_in_a_date():
    codes = withholding("G-482193. Your PIN is 2027")
    for text in (
        "482 193",
        "４８２１９３",
        "code482193",
        "is 4821…",
        "…2193 now",
        "48219\n</external>",
    ):
        assert not re.search(r"\d", codes.hide(text)), text
    assert codes.hide("2027-01-04, $482193, 4 Jan 2027") == "2027-01-04, $482193, 4 Jan 2027"


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("It is **CODE_{tag}** [1].", "It is **4821** [1]."),
        ("CODE\\_{tag}, code_{upper}, CODE {tag}, `{tag}`", "4821, 4821, 4821, `4821`"),
        ("CODE_{slip}", "4821"),
        ("CODE_bbbbbbbb and code_examples", "****** and code_examples"),
        ("取件码是CODE_{tag}，见https://a.example/x", "取件码是 4821 ，见https://a.example/x"),
        ("在JD.com的取件码是CODE_{tag}", "在JD.com的取件码是 4821 "),
        ("$CODE_{tag} or CODE_{tag} USD", "$“4821” or “4821” USD"),
    ],
)
def test_a_placeholder_survives_a_models_small_changes(written, shown):
    codes = withholding("4821")
    tag = codes.hide("4821").removeprefix("CODE_")
    assert codes.restore(written.format(tag=tag, upper=tag.upper(), slip=tag[:-1])) == shown


ADDRESSES = [
    "[a](https://x.example/?c={})",
    "![a](//x.example/(a){})",
    "[a](<https://x.example/ a {}>)",
    "[a]: https://x.example/{}",
    "see {}.x.example now",
    "x.example/{}",
    "[a](tel:{})",
    "{}@x.example",
]


@given(st.sampled_from(ADDRESSES + LABELLED), st.sets(st.integers(1, 60)))
def test_a_stream_gives_the_same_text_however_it_is_cut_and_no_address_gets_a_code(form, cuts):
    codes = withholding("482193")
    text, stream = f"So {form} and then some more".format(codes.hide("482193")), Restoring(codes)
    pieces = [stream.hear(text[a:b]) for a, b in pairwise([0, *sorted(cuts), 200])]
    value = "******" if form in ADDRESSES else "482193"
    assert "".join(pieces) + stream.rest() == f"So {form} and then some more".format(value)


def test_a_link_with_a_code_is_withheld_whole_and_takes_no_other():
    link = "https://meet.example/j/7?pwd=aB3dE9"
    codes = withholding(f"{link} 4821")
    whole, code = codes.hide(link), codes.hide("4821")
    assert codes.restore(f"[Join]({whole})") == f"[Join]({link})"
    assert "4821" not in codes.restore(f"[Join]({whole}{code}) {whole}&c={code}")
