"""Finds the authors that a query names. The index holds each author's short name as a term."""

import re
from typing import NamedTuple

from lifeloom.services.search.terms import tokens

_TITLES = frozenset({"dr", "mr", "mrs", "ms", "miss", "prof"})
_MAX_CHARACTERS = 4
_POSSESSIVE = re.compile(r"['’]s\b")


class Mention(NamedTuple):
    term: str
    start: int
    end: int


def term_of(author: str) -> str | None:
    """What people call an author: the first word, or up to four characters of a Chinese name."""
    found = mentions(author)
    return found[0].term if found else None


def mentions(text: str) -> list[Mention]:
    """Whatever in a text could be such a name, in order, the longest first at each place."""
    every = tokens(text)
    pairs = {token.start: token for token in every if token.kind == "pair"}
    found = []
    for token in every:
        if token.kind == "word" and token.term not in _TITLES:
            found.append(Mention(f"author:{token.term}", token.start, token.end))
        elif token.kind == "pair":
            name, end = token.term, token.end
            found.append(Mention(f"author:{name}", token.start, end))
            while len(name) < _MAX_CHARACTERS and (pair := pairs.get(end - 1)):
                name, end = name + pair.term[1], pair.end
                found.append(Mention(f"author:{name}", token.start, end))
    return sorted(found, key=lambda mention: (mention.start, -mention.end))


def in_first_person(query: str, named: list[Mention]) -> str:
    """The query as its authors would put it. With the name, it is closest to greetings to them."""
    parts, done = [], 0
    for mention in named:
        if mention.start >= done:
            owns = _POSSESSIVE.match(query, mention.end)
            pronoun = "my" if owns else "I" if mention.term.isascii() else "我"
            parts += [query[done : mention.start], pronoun]
            done = owns.end() if owns else mention.end
    rest = "".join([*parts[::2], query[done:]])
    return "".join([*parts, query[done:]]) if tokens(rest) else query
