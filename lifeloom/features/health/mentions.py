"""Notices, without a model, where the user says what they ate, drank or took, or asks to log it."""

import re
from dataclasses import dataclass

from lifeloom.features.health.models import LogKind

_READ_CHARACTERS = 1000
_MAX_MENTIONS = 5

_SENTENCE = re.compile(r"(?:[^.!?;。！？；\n]|(?<=\d)\.(?=\d))+[?？]?")
_NOT_DONE = re.compile(
    r"[?？吗呢]$|^(?:what|when|how|did|have|should|can|is|was)\b|n['’]t\b|\b(?:not|never|no|nothing"
    r"|will|going to|if|usually|always|every|ago|last (?:week|month|year)|skipped)\b"
    r"|什么|多少|几[点杯次]|没[有吃喝]|不[吃喝]|[想要会][吃喝去]|打算|明天|如果|每天|经常|上周|去年",
    re.I,
)
_I = r"(?:^|\b(?:I|we)(?:['’]ve| have)? )(?:just |also |only )?"
_ASKED = r"^(?:please )?(?:log|record|track)\b"
_MEAL = r"(?:breakfast|brunch|lunch|dinner|supper|snack)"
_MINE = r"(?:^|[我，, ]|[今昨][天晚早]|早上|上午|中午|下午|晚上|刚才?|刚刚|[早午晚中][饭餐]|们)"
_DRINKS = r"(?:beers?|wine|whiske?y|vodka|gin|rum|sake|cocktails?|pints?|lagers?|champagne|drinks)"
_PILLS = (
    r"(?:vitamin|magnesium|melatonin|creatine|zinc|omega|fish oil|iron|probiotic|\d ?(?:mg|iu))"
)
_PATTERNS: dict[LogKind, str] = {
    "supplement": rf"(?:{_I}(?:took|taken)|{_ASKED}).*{_PILLS}"
    rf"|{_MINE}[吃服补]了.*(?:维生素|鱼油|镁|钙片|褪黑素|肌酸|益生菌|\d ?(?:mg|毫克))",
    "alcohol": rf"(?:{_I}(?:had|drank|drunk)|{_ASKED}).*\b{_DRINKS}\b|{_MINE}喝了.*(?:酒|威士忌)",
    "fasting": rf"{_I}(?:start(?:ed|ing)|began) (?:fasting|(?:a|my) fast\b)|开始(?:断食|禁食)",
    "feeling": rf"{_ASKED}.*\b(?:feel|feeling|mood)\b|^记录?一?下?.*(?:心情|感觉)",
    "meal": rf"{_I}(?:ate|eaten) \w|{_I}had .+ for {_MEAL}\b|\bfor {_MEAL},? (?:I|we) had\b"
    rf"|{_I}had {_MEAL}:|^{_MEAL}(?: today| yesterday)?(?::| was (?!at|with|great|good|nice))"
    rf"|{_ASKED}.*\b(?:{_MEAL}|meal)\b|{_MINE}吃(?:了|的是?)(?![药亏]|一惊)."
    r"|^(?:记录?一?下?)?[早午晚][饭餐][:：是]",
}
_COMPILED = {kind: re.compile(pattern, re.I) for kind, pattern in _PATTERNS.items()}
_EATEN_WITH_A_DRINK = re.compile(r"\bate\b|吃了", re.I)


@dataclass(frozen=True)
class Mention:
    kind: LogKind
    text: str


def mentions(text: str) -> list[Mention]:
    found = []
    for sentence in map(str.strip, _SENTENCE.findall(text[:_READ_CHARACTERS])):
        if _NOT_DONE.search(sentence):
            continue
        kinds = [kind for kind, pattern in _COMPILED.items() if pattern.search(sentence)]
        has_both = kinds == ["alcohol", "meal"] and _EATEN_WITH_A_DRINK.search(sentence)
        found += [Mention(kind, sentence) for kind in (kinds if has_both else kinds[:1])]
    return found[:_MAX_MENTIONS]
