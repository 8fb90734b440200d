"""What changed between two texts, however their lines are broken."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from lifeloom.core.errors import TooLargeError

MAX_CHARACTERS = 1_000_000
MAX_WORDS = 2000  # a longer run of changed sentences is shown whole
CONTEXT = 14  # words on each side of a change

_SENTENCE = re.compile(r".+?(?:[.!?;] |[。！？；] ?|$)")
_WORD = re.compile(r"(?:[A-Za-z0-9À-ɏ]|(?<=\d)[.,](?=\d))+ ?|. ?")


def differences(old: str, new: str) -> list[str]:
    """Each change in its surroundings, as [-old-] and {+new+}."""
    if max(len(old), len(new)) > MAX_CHARACTERS:
        raise TooLargeError(
            "Texts of over $n characters cannot be compared. Search inside each instead.",
            n=MAX_CHARACTERS,
        )
    first, second = (_SENTENCE.findall(" ".join(text.split()) + " ") for text in (old, new))
    changed = [op for op in SequenceMatcher(None, first, second).get_opcodes() if op[0] != "equal"]
    # The sentence before is often a heading or a clause's number.
    return [
        change
        for _, a, b, c, d in changed
        for lead in [first[max(a - 1, 0) : a]]
        for change in _by_word(_words(lead + first[a:b]), _words(lead + second[c:d]))
    ]


def _words(sentences: Sequence[str]) -> list[str]:
    return _WORD.findall("".join(sentences))


def _by_word(old: list[str], new: list[str]) -> Iterator[str]:
    def written(tag: str, a: int, b: int, c: int, d: int) -> str:
        gone, come = "".join(old[a:b]), "".join(new[c:d])
        if tag == "equal":
            return gone
        return (gone and f"[-{gone.strip()}-] ") + (come and f"{{+{come.strip()}+}} ")

    if max(len(old), len(new)) > MAX_WORDS:
        yield written("replace", 0, len(old), 0, len(new)).strip()
        return
    matcher = SequenceMatcher(None, [*map(str.strip, old)], [*map(str.strip, new)], autojunk=False)
    for group in matcher.get_grouped_opcodes(CONTEXT):
        yield "".join(written(*each) for each in group).strip()
