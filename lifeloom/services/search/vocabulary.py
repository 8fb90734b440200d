"""What is known of words in general: how common one is, and the words of a Chinese text.

The libraries take 60 MB, so they are loaded on first use.
"""

from functools import cache
from typing import NamedTuple

_NAME_TAGS = ("nr", "ns", "nt", "nz")  # people, places, organisations, others
_TOO_COMMON_FOR_A_NAME = 3e-4  # the dictionary lists some everyday words, such as 东西, as names


class ChineseWord(NamedTuple):
    text: str
    tag: str  # its part of speech, as jieba names them; x if its dictionary lacks the word

    @property
    def is_name(self) -> bool:
        return self.tag.startswith(_NAME_TAGS) and frequency(self.text) < _TOO_COMMON_FOR_A_NAME


def frequency(word: str) -> float:
    """A word's share of all English or Chinese text. 0 if it is below one in a million."""
    return _frequencies("en" if word.isascii() else "zh").get(word.casefold(), 0)


def chinese_words(text: str) -> list[ChineseWord]:
    import rjieba

    return [ChineseWord(*each) for each in rjieba.tag(text)]


@cache
def _frequencies(language: str) -> dict[str, float]:
    import wordfreq

    return wordfreq.get_frequency_dict(language, "small")
