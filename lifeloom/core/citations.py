"""Citations in a model's text: [2], [1, 3] or 【2】."""

import re

NUMBERS = re.compile(r" ?[\[【](\d{1,3}(?:\s*[,，、]\s*\d{1,3})*)[\]】]")


def cited_numbers(text: str) -> list[int]:
    return [int(n) for group in NUMBERS.findall(text) for n in re.findall(r"\d+", group)]
