"""Finds a thing to avoid in a text, in English or Chinese, however it is inflected.

It errs towards finding: a false match costs a rewrite, and a missed one frightens a child.
"""

import re
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import pairwise

from lifeloom.core.language import Language, language_of
from lifeloom.features.stories.lexicon import NAMES, SHORT, SINGULARS, VAGUE, VAGUE_CHINESE
from lifeloom.services.memory.profiles import pattern_of
from lifeloom.services.memory.wording import fold
from lifeloom.services.search.terms import tokens
from lifeloom.services.search.vocabulary import chinese_words, frequency

FEARS = re.compile(
    r"\b(?:(?:afraid|scared|frightened|terrified|fearful|phobia|fears?)(?: (?:of|by|to))?"
    r"|nightmares? (?:about|of))\b|害怕|惧怕|恐惧|怕",
    re.I,
)
_BEFORE_THING = re.compile(
    rf"{FEARS.pattern}|\b(?:hates?|dislikes?|avoid|allergic to|(?:not|never|\w+n['’]t) "
    r"(?:like|mention)|stories (?:about|with))\b|^no\b"
    r"|讨厌|不喜欢|不要(?:提到?|出现|讲|有)?|避[免开]",
    re.I,
)
_AFTER_THING = re.compile(
    r"\b(?:scares?|frightens?|terrif(?:y|ies)|upsets?|makes?|(?:is|are) (?:too )?scary)\b"
    r"|会?(?:[让使令].{0,8}(?:怕|哭)|吓)|很?可怕|过敏|害?怕得",
    re.I,
)
_LISTING = re.compile(
    r"[,;.!/|&+·、，；。！／\n]|\b(?:and|or|but|especially)\b"
    r"|以及|还有|尤其是|但是|或者?|[和与跟]|(?<=[\u4e00-\u9fff])\s+(?=[\u4e00-\u9fff])",
    re.I,
)
_LEAD_IN = re.compile(r"^\s*(?:at|in|after|since|during|now|actually|sometimes)\b[^,]*,", re.I)
_QUALIFIER = re.compile(
    r"\b(?:under|in|on|at|with|without|from|that|who|because|since|near|next|behind|outside)\b"
)
_SHORT_PHRASE = 3  # words, each of which then gives the thing away
_EVERYDAY = 1e-4  # in a longer phrase, a commoner word such as "home" is only its setting
_RARE = 1e-5  # a rarer word gives the thing away wherever it stands
_SOUND_OF = re.compile(r"(?:发出)?的?(?:声音|响声|噪音|叫声|声)$")
_ENDINGS = ("i", "y", "er", "est", "en", "ish", "like")
_COMPOUND_FROM = 5  # letters: "spider" begins "spiderweb", but "cat" also begins "catch"
_CHINESE = re.compile(r"[\u4e00-\u9fff]+")


class Avoided:
    """Everything that one listener's stories must not name."""

    def __init__(self, things: Iterable[str], listener: str) -> None:
        self._listener = pattern_of(listener)
        named = {name for thing in things for name in names_of(self._listener.sub(" ", thing))}
        self._stems = {name for name in named if _is_stem(name)}
        self._signs = named - self._stems

    def __bool__(self) -> bool:
        return bool(self._stems or self._signs)

    def found_in(self, text: str) -> list[str]:
        """As the text spells them."""
        if not self:
            return []
        text = self._listener.sub("|", text)  # a child may be called 小雷
        folded = fold(text)
        stems = list(_stems(text))
        words = [word for word, stem in stems if self._holds(stem)]
        words += [pair for pair, stem in _compounds(stems) if stem in self._stems]
        return sorted({*words, *(sign for sign in self._signs if sign in folded)})

    def _holds(self, stem: str) -> bool:
        roots = {stem, *(stem.removesuffix(ending) for ending in _ENDINGS)}
        roots |= {root[:-1] for root in roots if root[-1:] == root[-2:-1]}  # foggy
        roots |= {stem[:end] for end in range(_COMPOUND_FROM, len(stem))}
        return not self._stems.isdisjoint(roots)


def names_of(thing: str) -> set[str]:
    """The stems and the Chinese words that give away a thing, or what a sentence says is feared."""
    own = {name for phrase in _phrases(thing) for name in _heads(phrase)}
    return own.union(*(_kin(name) for name in own))


def is_known_in(language: Language, text: str) -> bool:
    """Whether each thing that the text lists can be recognised in this language."""

    def has_name(head: str) -> bool:
        names = {head, *_kin(head)}
        return any(language_of(name) == language and name.isalnum() for name in names)

    return all(has_name(head) for phrase in _phrases(text) for head in _heads(phrase))


def _phrases(thing: str) -> Iterator[str]:
    for sentence in re.split(r"[.!;。！；\n]", thing):
        if (after := _AFTER_THING.search(sentence)) and sentence[: after.start()].strip():
            yield from _LISTING.split(sentence[: after.start()].rpartition("对")[2])
            sentence = sentence[after.end() :]
            if not _BEFORE_THING.search(sentence):
                continue
        if _BEFORE_THING.search(rest := _LEAD_IN.sub("", sentence)):
            sentence = rest
        for phrase in _LISTING.split(sentence):
            parts = [part for part in _BEFORE_THING.split(phrase) if part.strip(" 了")]
            yield from parts[-1:]


def _heads(phrase: str) -> Iterator[str]:
    for run in _CHINESE.findall(fold(phrase)):
        yield from _chinese_heads(run)
    yield from _english_heads(phrase.casefold())
    yield from (each for each in phrase if not each.isalnum() and each in _groups())


def _chinese_heads(run: str) -> Iterator[str]:
    """Of 吹风机的声音, 吹风机; of 很大的狗, 狗."""
    run = run.rstrip("了啊呀的就会都很最") or run
    head = re.sub(r"^(?:一?[去看听见到坐]{1,2}|[大小])(?=..)", "", run.rpartition("的")[2] or run)
    telling = [
        word.text
        for word in chinese_words(_SOUND_OF.sub("", run))
        if word.text not in VAGUE_CHINESE
        and not word.text.startswith("很")
        and (word.tag.startswith("n") or (len(word.text) > 1 and frequency(word.text) < _RARE))
    ]
    yield from telling
    for word in telling:  # the dictionary takes 戴面具 and 大鹅 for words
        is_sized = word[0] in "大小" and not frequency(word)
        if word[1:] and (is_sized or (len(word) > 2 and frequency(word[1:]))):
            yield word[1:]
    if head not in VAGUE_CHINESE or not telling:
        yield head
    yield from (name for names in NAMES for name in names if len(name) > 1 and name in run)


def _english_heads(phrase: str) -> Iterator[str]:
    """Of "big spiders in the bath", spider; of "the noise that drills make", drill."""
    words = list(_stems(phrase))
    parts = (_telling(_stems(part)) for part in _QUALIFIER.split(phrase))
    telling = next(filter(None, parts), [])
    is_list = all(token.kind != "stop" for token in tokens(phrase))
    if len(telling) > _SHORT_PHRASE and not is_list:
        telling = [each for each in telling if frequency(each[0]) < _EVERYDAY] or telling[-1:]
    yield from (stem for _, stem in telling or words[-1:])
    yield from (stem for _, stem in _compounds(telling))
    yield from (stem for word, stem in _telling(words) if frequency(word) < _RARE)
    yield from (stem for _, stem in words if stem in _groups())


def _telling(words: Iterable[tuple[str, str]]) -> list[tuple[str, str]]:
    return [(word, stem) for word, stem in words if stem not in _vague()]


def _compounds(words: Iterable[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    """Neighbours as one word, since "hair dryer" is also spelt "hairdryer"."""
    for (first, _), (second, _) in pairwise(words):
        yield from ((f"{first} {second}", stem) for _, stem in _stems(first + second))


@cache
def _vague() -> set[str]:
    return {stem for _, stem in _stems(VAGUE)}


def _kin(name: str) -> set[str]:
    """Its other names. A Chinese word is of the kind that its last character names: 大灰狼."""
    groups, name = _groups(), SHORT.get(name, name)
    return groups.get(name) or (set() if _is_stem(name) else groups.get(name[-1], set()))


@cache
def _groups() -> dict[str, set[str]]:
    groups: dict[str, set[str]] = {}
    for names in NAMES:
        own = {next(_stems(name))[1] if name.isascii() else name for name in names}
        for name in own:
            groups[name] = groups.get(name, set()) | own
    return groups


def _stems(text: str) -> Iterator[tuple[str, str]]:
    """Each word that says something, and its stem."""
    for token in tokens(text):
        if token.kind in ("word", "number"):
            word = text[token.start : token.end]
            singular = SINGULARS.get(word.casefold())
            yield word, tokens(singular)[0].term if singular else token.term


def _is_stem(name: str) -> bool:
    return name.isalnum() and language_of(name) == "en"
