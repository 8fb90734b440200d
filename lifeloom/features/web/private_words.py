"""Whether a web search would carry words of the user's stored data to the search service.

A word that the user wrote in this conversation is theirs to send. Any other is private if

- it is a name, a number or a rare word, and stands in stored data that the model was shown;
- it is such a word of an earlier reply, or an unusual one, and is stored anywhere;
- it is no known word at all, and so may be a translation or an encoding of what was shown.
"""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from sqlmodel import col, select

from lifeloom.core import clock
from lifeloom.core.accounts.users import zone_of
from lifeloom.core.app import Tx
from lifeloom.services.chat.models import ChatMessage
from lifeloom.services.gateway.tool import Origin
from lifeloom.services.memory.models import Memory, Mention, Profile
from lifeloom.services.search import postings
from lifeloom.services.search.terms import MAX_TERM_LENGTH, Token, bag_of_terms, tokens
from lifeloom.services.search.vocabulary import chinese_words, frequency

WEB_TOOL = "web_search"
RARE = 2e-5  # "diabetes" and 糖尿病 lie below; "symptoms" and 餐厅 above
UNUSUAL = 4e-6  # "dosage" lies below; "forecast" above
LARGEST_PLAIN_NUMBER = 10  # as in "top 10"
_YEAR = re.compile(r"(?:19|20)\d\d")
_TOO_LONG_FOR_A_TERM = re.compile(rf"[A-Za-z0-9]{{{MAX_TERM_LENGTH + 1},}}")


@dataclass(frozen=True)
class _Word:
    written: str
    terms: frozenset[str]  # as the index has it
    is_chinese: bool = False
    is_name: bool = False
    is_rare: bool = True
    is_unusual: bool = True
    is_unknown: bool = True


class _Text:
    def __init__(self, parts: Iterable[str]) -> None:
        self.text = unicodedata.normalize("NFKC", "\n".join(parts))

    @cached_property
    def _terms(self) -> set[str]:
        return set(bag_of_terms(self.text))

    def holds(self, word: _Word) -> bool:
        return word.terms <= self._terms

    def gives_away(self, word: _Word) -> bool:
        return self.holds(word) and (word.is_rare or word.is_name or self._has_as_name(word))

    def _has_as_name(self, word: _Word) -> bool:
        """Never in lower case, and with a capital that the start of a sentence cannot explain."""
        lower = re.escape(word.written.lower())
        if word.is_chinese or re.search(rf"(?<![\w@./-]){lower}(?![\w@]|\.\w)", self.text):
            return False
        capital = re.escape(word.written.capitalize())
        within = rf"(?:[\w,:]|\b(?:Dr|Mrs?|Ms)\.) {capital}\b|\b{capital} [A-Z][a-z]"
        return word.written[0].isupper() or bool(re.search(within, self.text))


def has_private_words(tx: Tx, query: str, origin: Origin) -> bool:
    messages = tx.exec(
        select(ChatMessage).where(ChatMessage.conversation_id == origin.conversation_id)
    ).all()
    now = clock.now().astimezone(zone_of(tx))
    today = f"{now:%A %B %Y} {now.month} {now.day} {now.year + 1}"
    own = _Text([today, *(each.content for each in messages if each.role == "user")])
    words = [word for word in _words(query) if not own.holds(word)]
    if not words:
        return False

    replies = [each.content for each in messages if each.role != "user"]
    shown = [each.text for each in origin.shown if each.tool != WEB_TOOL]
    if any(map(_draws_on_stored_data, messages)):
        shown += [*replies, *(str(each.steps) for each in messages if _has_own_results(each))]
    private, earlier = _Text(shown), _Text(replies)
    if any(map(private.gives_away, words)):
        return True

    has_images = any(each.has_images for each in origin.shown)  # whose words we may not know
    public = _Text(each.text for each in origin.shown if each.tool == WEB_TOOL)
    unexplained = [word for word in words if not (public.holds(word) or earlier.holds(word))]
    if shown and any(
        w.is_unknown or (has_images and (w.is_name or w.is_rare)) for w in unexplained
    ):
        return True
    suspects = [w for w in words if w.is_name or w.is_unusual or earlier.gives_away(w)]
    return _is_any_stored(tx, suspects) or _names_someone(tx, query, words)


def _draws_on_stored_data(message: ChatMessage) -> bool:
    return bool(message.citations or message.upload_ids) or _has_own_results(message)


def _has_own_results(message: ChatMessage) -> bool:
    calls = (call for step in message.steps or [] for call in step.get("tool_calls", []))
    return any(call["function"]["name"] != WEB_TOOL for call in calls)


def _is_any_stored(tx: Tx, words: list[_Word]) -> bool:
    if not words:
        return False
    index = postings.fetch(tx, {term for word in words for term in word.terms})
    if index and any(all(len(index.entries[term]) for term in word.terms) for word in words):
        return True
    return any(map(_Text(tx.exec(select(Memory.content))).holds, words))


def _names_someone(tx: Tx, query: str, words: list[_Word]) -> bool:
    """A known name may consist of common words, such as "mark brown" or 高兴."""
    asked, added = set(bag_of_terms(query)), {term for word in words for term in word.terms}
    names = {*tx.exec(select(Mention.name).where(Mention.role != "alias"))}
    names.update(tx.exec(select(Profile.name).where(~col(Profile.is_self))))
    return any(bag <= asked and bag & added for bag in map(set, map(bag_of_terms, names)))


def _words(query: str) -> Iterator[_Word]:
    query = unicodedata.normalize("NFKC", query)
    yield from (_Word(each, frozenset([each])) for each in _TOO_LONG_FOR_A_TERM.findall(query))
    found = tokens(query)
    yield from (_word(query, token) for token in found if token.kind == "word")
    yield from _numbers(token for token in found if token.kind == "number")
    places = {token.start for token in found if token.kind == "character"}
    for is_chinese, run in groupby(enumerate(query), lambda each: each[0] in places):
        for word in chinese_words("".join(each for _, each in run)) if is_chinese else ():
            share = frequency(word.text)
            yield _Word(
                word.text,
                frozenset(bag_of_terms(word.text)),
                is_chinese=True,
                is_name=word.is_name,
                is_rare=share < RARE,
                is_unusual=share < UNUSUAL / 2,  # compounds spread Chinese over more words
                is_unknown=not share and (word.is_name or word.tag == "x"),
            )


def _word(query: str, token: Token) -> _Word:
    written = query[token.start : token.end]
    share = frequency(written)
    return _Word(
        written,
        frozenset([token.term]),
        is_name=token.start > 0 and written[0].isupper(),
        is_rare=share < RARE,
        is_unusual=share < UNUSUAL,
        is_unknown=not share,
    )


def _numbers(found: Iterable[Token]) -> Iterator[_Word]:
    numbers = [token.term for token in found]
    is_spelt_out = sum(len(each) <= 2 for each in numbers) > 3  # as in "4 8 2 1"
    for number in numbers:
        is_long = is_spelt_out or (len(number) > 2 and not _YEAR.fullmatch(number))
        if is_long or float(number) > LARGEST_PLAIN_NUMBER:
            yield _Word(number, frozenset([number]), is_unusual=is_long, is_unknown=is_long)
