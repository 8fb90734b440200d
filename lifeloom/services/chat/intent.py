"""What a message seems to want, and what a reply says was done.

These only choose what the model is shown, and when the user is told that no tool has acted.
"""

import re

from lifeloom.services.search.terms import query_tokens

FEW_WORDS = 2

_QUESTION = re.compile(
    r"\A\W*(?:wh(?:at|en|ere|ich|ose?|y)|how|is|are|was|were|d(?:id|o|oes)|ha(?:ve|s)|am|any"
    r"|list|show|give me)\b"
    r"|什么|多少|哪|谁|几|怎么|是不是|有没有|列出",
    re.I,
)
_COMMAND = re.compile(
    r"(?:\A|[.!,;:?\n]|\b(?:and|then|please|pls|(?:can|could|would) (?:you|u))\b)\s*"
    r"(?:remind me (?!wh|how|of)|don'?t let me forget|add(?! up)|create|set|schedule|move|postpone"
    r"|reschedule|cancel|delete|remove|forget|mark|snooze|send(?! me)|e-?mail|reply|forward|log"
    r"|merge|recategori[sz]e|change|rename)\b"
    r"|提醒我|(?:帮我|请|给我)(?:添?加|创建|新建|设|删|取消|发|回复|记一?[笔下]|改)"
    r"|把.{1,40}(?:改[到成为]|[推挪移]|删|取消|合并|归[到类]|发给|加[到入])|\A(?:添加|新建|删除|取消|回复)",
    re.I,
)
_CLAIM = re.compile(
    r"\bI(?: have|['’]ve)? (?:now |just |successfully )?(?:added|created|set|scheduled|moved|booked"
    r"|rescheduled|cancell?ed|deleted|removed|marked|sent|e-?mailed|replied|logged|merged|changed"
    r"|updated)\b|\bI(?: will|['’]ll) remind you\b"
    r"|\b(?:reminder|to-?do) (?:is |has been )?(?:now )?(?:set|added|created|scheduled)\b"
    r"|(?:我已经?|已经?[为帮给][你您])(?:[为帮给][你您])?(?:[把将添创设删取发回改记])|我?会.{0,20}提醒[你您]",
    re.I,
)
_REFERS_BACK = re.compile(
    r"\b(?:it|its|that|this one|they|them|their|those|he|him|his|she|her|there|then)\b"
    r"|\A\W*(?:and|but|so|(?:what|how) about)\b|[他她它那这]|呢",
    re.I,
)


def asks_to_act(message: str) -> bool:
    """A question may speak of acting: "did I reply and send it?"."""
    sentences = re.split(r"(?<=[?？.!。！\n])", message[:2000])
    return any(_COMMAND.search(each) and not _QUESTION.match(each) for each in sentences)


def only_asks(message: str) -> bool:
    return bool(_QUESTION.search(message[:2000])) and not asks_to_act(message)


def claims_an_action(reply: str) -> bool:
    return bool(_CLAIM.search(reply))


def refers_back(message: str) -> bool:
    """Whether it needs the exchange before it to be understood."""
    words = [token for token in query_tokens(message[:1000]) if token.kind != "character"]
    return len(words) <= FEW_WORDS or bool(_REFERS_BACK.search(message[:1000]))
