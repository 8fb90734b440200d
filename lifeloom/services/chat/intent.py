"""What a message seems to want, and what a reply says was done.

These only choose what the model is shown, and when the user is told that no tool has acted.
"""

import re

from lifeloom.core.citations import NUMBERS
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
    r"(?:remind me(?! (?:wh|how|of|the|my))|don'?t let me forget|add(?! up)|create|set|schedule"
    r"|move|postpone|reschedule|cancel|delete|remove|forget|mark|snooze|send(?! me)|e-?mail|reply"
    r"|forward|log|merge|recategori[sz]e|change|rename|make a note|put .{1,80} (?:on|in) my)\b"
    r"(?!['’]s| (?:from|of|for|in) )"  # then it is a noun
    r"|提醒我|记一[笔下]\W*\Z|(?:帮我|请|给我)(?:添?加|创建|新建|设|删|取消|发|回复|记一?[笔下]|改)"
    r"|把.{1,40}(?:改[到成为]|[推挪移]|删|取消|合并|归[到类]|发给|加[到入])"
    r"|\A(?:添加|新建|删除|取消|回复)(?![的了过我])",
    re.I,
)
_ENDS_AS_A_QUESTION = re.compile(r"(?:[?？]|是(?:多少|什么|谁|哪.{0,3}))\s*\Z")
_POLITE = re.compile(
    r"\b(?:please|pls|(?:can|could|would|will) (?:you|u)|ok(?:ay)?|remind me (?:to|at|in|on))\b"
    r"|帮我|请(?!问)|可以|能|[好行]吗",
    re.I,
)
_DONE = (
    r"(?:added|created|set|scheduled|moved|booked|rescheduled|cancell?ed|deleted|removed|marked"
    r"|sent|e-?mailed|replied|logged|merged|changed|updated|saved)\b"
)
_I_DID = re.compile(
    rf"\bI(?: have|['’]ve)? (?:now |just |successfully )?{_DONE}|\bI(?: will|['’]ll) remind you\b"
    r"|(?:我已经?|已经?[为帮给][你您])(?:[为帮给][你您])?(?:[把将添创设删取发回改记])"
    r"|(?:我|\A|[，。！])会.{0,20}提醒[你您]",
    re.I,
)
_IT_IS_DONE = re.compile(
    rf"\A\W*(?:(?:done|ok|okay|sure)\W+)?{_DONE}|\b(?:has|have) been (?:now |successfully )?{_DONE}"
    rf"|\b(?:reminder|to-?do) (?:is )?(?:now )?{_DONE}|\b(?:on|in) your (?:[\w-]+ )?\w+ now\b"
    r"|已经?(?:成功)?(?:添加|加入|创建|设[置好]|删除|取消|发[送出]|回复|[修更]?改|记[录下])",
    re.I,
)
_QUOTATION = re.compile(r"\"[^\"]*\"|“[^”]*”|「[^」]*」|^>.*", re.M)
_REMINDER = re.compile(
    r"(?:(?:please )?remind me [^.?!\n]{1,150}|[^。？！\n]{0,20}提醒我[^。？！\n]{1,60})[.!。！]?",
    re.I,
)
_INVOLVED = re.compile(  # it repeats, depends on something else, declines or asks
    r"\b(?:every\w*|each|daily|(?:night|hour|week|month|year|annual)ly|week(?:day|end)s"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)days|before|after|when|if|and|it|that|not"
    r"|me (?:about|of))\b|[每前后并和不别没吗]|如果|天天|工作日|取消|什么",
    re.I,
)
_TIME = re.compile(
    r"\d|\b(?:at|on|in|by|this|next|later|to(?:night|morrow)|noon|midnight|morning|afternoon"
    r"|evening|\w+day)\b|[点天晚周号午早日月]|星期|礼拜|小时|分钟|一会",
    re.I,
)
_REFERS_BACK = re.compile(
    r"\b(?:it|its|that|this one|they|them|their|those|he|him|his|she|her|there|then)\b"
    r"|\A\W*(?:and|but|so|(?:what|how) about)\b|[他她它那这]|呢",
    re.I,
)


def asks_to_act(message: str) -> bool:
    """A question may speak of acting: "did I reply and send it?"."""
    return any(
        _COMMAND.search(each)
        and not _QUESTION.match(each)
        and (_POLITE.search(each) or not _ENDS_AS_A_QUESTION.search(each))
        for each in re.split(r"(?<=[?？.!。！\n])", message[:2000])
    )


def only_asks(message: str) -> bool:
    return bool(_QUESTION.search(message[:2000])) and not asks_to_act(message)


def is_plain_reminder(message: str) -> bool:
    """One sentence that asks for one reminder, and needs nothing else to be understood."""
    return bool(_REMINDER.fullmatch(message.strip())) and not _INVOLVED.search(message)


def names_a_time(message: str) -> bool:
    return bool(_TIME.search(message))


def claims_an_action(reply: str, message: str) -> bool:
    """A passive such as "it has been sent" only reports, after a question or with a source."""
    said = _QUOTATION.sub("", reply)
    is_report = only_asks(message) or _ENDS_AS_A_QUESTION.search(message) or NUMBERS.search(reply)
    return bool(_I_DID.search(said) or (_IT_IS_DONE.search(said) and not is_report))


def refers_back(message: str) -> bool:
    """Whether it needs the exchange before it to be understood."""
    words = [token for token in query_tokens(message[:1000]) if token.kind != "character"]
    return len(words) <= FEW_WORDS or bool(_REFERS_BACK.search(message[:1000]))
