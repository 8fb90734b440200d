"""Compares what sentences say, in English and Chinese, without a model."""

import re
import unicodedata
from functools import lru_cache

from lifeloom.core.language import language_of
from lifeloom.services.search.terms import STOP_WORDS, tokens

_FILLER = re.compile(
    r"\b(?:the user|user|i|my|me|a|an|the|is|am|are|has|have|really|very|now|currently)"
    r"(?:['’](?:s|m|ve))?\b|用户|我|的|是|非常|很|目前|现在"
)
_LIKES = re.compile(r"\b(?:likes?|loves?|enjoys?)\b|喜欢|喜爱|热爱")
_NEGATION = re.compile(
    r"\b(?:not|no|never|cannot|without|dislikes?|hates?|stopped|quit|former|used to)\b|n['’]t\b"
    r"|[不没沒未戒]|无(?![锡线])|讨厌|以前|曾经"
)
_NAME = re.compile(r"(?<![A-Za-z])[A-Z][A-Za-z]+")
_NUMERAL = re.compile(r"\d+(?:[.,]\d+)*|[零一二两三四五六七八九十百千万]+")
_SMALL = {"两": "2"} | {
    word: str(number)
    for series in (
        "one two three four five six seven eight nine ten eleven twelve",
        "once twice",
        "monday tuesday wednesday thursday friday saturday sunday",
        "january february march april may june july august september october november december",
        "一 二 三 四 五 六 七 八 九 十 十一 十二",
    )
    for number, word in enumerate(series.split(), 1)
}
# Words that embeddings place close together, though they exclude each other.
_CONTRASTS = {
    name: re.compile(rf"\b(?:{english})s?\b|{chinese}")
    for name, english, chinese in (
        ("mother", "mother|mum|mom", "妈妈?|母亲"),
        ("father", "father|dad", "爸爸?|父亲"),
        ("wife", "wife", "妻子|老婆|太太"),
        ("husband", "husband", "丈夫|老公"),
        ("daughter", "daughter", "女儿"),
        ("son", "son", "儿子"),
        ("sister", "sister", "[姐妹]+"),
        ("brother", "brother", "[哥弟]+"),
        ("morning", "morning", "早上|早晨|上午"),
        ("afternoon", "afternoon", "下午"),
        ("evening", "evening|night", "晚|夜"),
        ("left", "left", "左"),
        ("right", "right", "右"),
        ("before", "before", "前"),
        ("after", "after", "后"),
    )
}


@lru_cache(maxsize=8192)
def _fold_character(character: str) -> str:
    return "".join(unicodedata.normalize("NFKC", character).casefold().split())


def fold(text: str) -> str:
    """Without differences of whitespace, width and case."""
    return "".join(map(_fold_character, text))


def find_quote(text: str, quote: str) -> str | None:
    """The quote as `text` spells it, or None if it does not occur there."""
    wanted = fold(quote)
    if not any(map(str.isalnum, wanted)):
        return None
    if quote in text:
        return quote
    if (start := fold(text).find(wanted)) < 0:
        return None
    places = [place for place, each in enumerate(text) for _ in _fold_character(each)]
    return text[places[start] : places[start + len(wanted) - 1] + 1]


def without_filler(text: str) -> str:
    """Lower case, without the words that tell "I am" from "the user is"."""
    return _FILLER.sub(" ", unicodedata.normalize("NFKC", text).casefold())


def gist(text: str) -> list[str]:
    """The stems, characters and signs that carry a sentence, in order."""
    plain = _LIKES.sub(" like ", without_filler(text))
    words = [each.term for each in tokens(plain) if each.kind != "pair"]
    return [*words, *re.findall(r"[+#$€£¥%]|-(?!\w*[a-z])", plain)] or [fold(text)]


def is_negated(text: str) -> bool:
    return bool(_NEGATION.search(text.casefold()))


def particulars(text: str) -> list[str]:
    """Numbers and contrasting words, in a form that both languages share."""
    plain = without_filler(text)
    numerals = [*_NUMERAL.findall(plain), *filter(_SMALL.get, re.findall("[a-z]+", plain))]
    numbers = [_SMALL.get(each, each.replace(",", "")) for each in numerals if each != "一"]
    return numbers + [name for name, pattern in _CONTRASTS.items() if pattern.search(plain)]


def may_agree(first: str, second: str, *, share_value: bool) -> bool:
    """Whether two sentences with close vectors can be taken as one fact."""
    if is_negated(first) != is_negated(second) or particulars(first) != particulars(second):
        return False
    if _names(first, second) != _names(second, first):
        return False
    # Vectors alone put a red car as close to a blue one as to its own translation. And Chinese
    # has no capitals to show its names, so within it even a shared value is not enough.
    if share_value and "en" in (language_of(first), language_of(second)):
        return True
    return _roots(first) == _roots(second)


def is_grounded(content: str, source: str) -> bool:
    """Whether `content` is mostly made of the words of `source`, and adds no number."""
    roots = _roots(content)
    numbers = set(re.findall(r"\d+", re.sub(r"\d{4}(?:-\d+-\d+|年\d+月\d+日)", "", content)))
    shared = roots & _roots(source)
    return 2 * len(shared) >= len(roots) and all(each in fold(source) for each in numbers)


def _roots(text: str) -> set[str]:
    return {word[:6] if word.isalpha() else word for word in gist(text) if word not in STOP_WORDS}


def _names(text: str, other: str) -> list[str]:
    """Capitalised words in order. One that `other` has in lower case only began a sentence."""
    found = (name.casefold() for name in _NAME.findall(text))
    return [
        name
        for name in found
        if without_filler(name).strip()
        and not (name in _SMALL or _LIKES.match(name) or re.search(rf"\b{name}", other))
    ]


def relative_of(subject: str) -> str | None:
    """The English word for a relative, whichever language names them."""
    return next((name for name, pattern in _CONTRASTS.items() if pattern.fullmatch(subject)), None)
