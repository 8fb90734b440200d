"""Tells whether a query names a passage's author, without storing the author in clear."""

from lifeloom.search.terms import tokens

_TITLES = frozenset({"dr", "mr", "mrs", "ms", "miss", "prof"})
_MAX_CHARACTERS = 4


def name_of(author: str | None) -> str | None:
    """What people call an author: the first word, or up to four characters of a Chinese name."""
    return next((names[-1] for names in _names((author or "")[:200])), None)


def names_in(query: str) -> list[str]:
    """Whatever in a query could be such a name, in order."""
    return [name for names in _names(query) for name in names]


def _names(text: str) -> list[list[str]]:
    """For each place where a name could start, the names that could start there, shortest first."""
    found = tokens(text)
    pairs = {token.start: token for token in found if token.kind == "pair"}
    places = []
    for token in found:
        if token.kind == "word" and token.term not in _TITLES:
            places.append([token.term])
        elif token.kind == "pair":
            names, last = [token.term], token
            while len(names[-1]) < _MAX_CHARACTERS and last.end - 1 in pairs.keys() - {last.start}:
                last = pairs[last.end - 1]
                names.append(names[-1] + last.term[1])
            places.append(names)
    return [[f"author:{name}" for name in names] for names in places]
