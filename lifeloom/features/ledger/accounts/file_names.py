"""What a statement's file name says of its account."""

import re
from pathlib import PurePosixPath

_SAYS_NOTHING = re.compile(
    r"jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?"
    r"|oct(ober)?|nov(ember)?|dec(ember)?|e?statements?|stmt|transactions?|activity|history"
    r"|export|download|data|report|copy|of|to|from|new|old|final|csv|q|umsaetze|umsätze"
)
_CHINESE_FILLER = re.compile(
    r"交易|明细|流水|对?账单|记录|导出|副本|[一二三四五六七八九十]*[年月日至]"
)
_NUMBER = re.compile(r"(?<![0-9a-f])([a-z]*|ending[ _-]?|尾号)(\d{4})(?![0-9a-z]|[-*]{4,}\d{4})")
_YEAR = re.compile(r"(19|20)\d\d")
_MONTH_AND_MORE = re.compile(r"(0[1-9]|1[0-2])[0-3]\d|[0-3]\d(0[1-9]|1[0-2])")


def _stem(filename: str) -> str:
    return PurePosixPath(filename).stem.casefold()


def title_in(filename: str) -> str:
    """Without what changes from one export to the next: "Chase_Activity_Mar (1)" gives "chase"."""
    text = re.sub(r"\b(?=[a-f]*\d)[0-9a-f]{6,}\b", " ", _stem(filename).replace("_", " "))
    words = re.findall(r"[^\W\d]+", _CHINESE_FILLER.sub(" ", text))
    return " ".join(word for word in words if not _SAYS_NOTHING.fullmatch(word))


def number_in(filename: str) -> str:
    """Four digits that are no year, nor a date unless a name leads up to them: "Chase1111"."""
    for word, digits in _NUMBER.findall(_stem(filename)):
        is_named = word and not _SAYS_NOTHING.fullmatch(word)
        if not _YEAR.fullmatch(digits) and (is_named or not _MONTH_AND_MORE.fullmatch(digits)):
            return str(digits)
    return ""
