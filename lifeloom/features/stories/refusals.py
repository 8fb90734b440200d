"""Tells a model's refusal from a story: in a refusal the teller speaks, outside any dialogue.

A false match costs a rewrite.
"""

import re

_DIALOGUE = re.compile(r"""["“「][^"”」\n]*["”」]?|(?<!\w)['‘][^\n]*|^\s*[—–][^\n]*""", re.M)
_CANNOT = r"(?:can['’]?t|cannot|won['’]t|unable|not (?:able|going)|(?:can|will|rather|prefer) not)"
_DECLINING = re.compile(
    rf"\bI\b[^.!?\n]{{0,30}}\b{_CANNOT}\b[^.!?\n]{{0,25}}"
    r"\b(?:help with|assist|write|create|generate|produce|provide|comply|fulfil+|continue|story)\b"
    r"|\bas an? (?:AI|language model)\b"
    r"|我.{0,6}(?:无法|不能|不会|没法|没办法|不便).{0,20}(?:故事|请求|要求|内容|创作|生成|提供|协助)"
    r"|作为.{0,4}(?:AI|人工智能|语言模型)",
    re.I,
)
# Only where the title should be.
_EXCUSING = re.compile(
    r"^\W*(?:I['’]m |I am )?(?:so |very |really )?(?:sorry|unfortunately|I apologi[sz]e)\b"
    rf"|\bI\b(?:['’]\w+| am| would)? (?:{_CANNOT}|not comfortable|(?:must|have to) decline)\b"
    r"|(?:not|n['’]t) something I\b|\b(?:this|that|your) request\b"
    r"|\b(?:in|un)?(?:appropriate|suitable) for\b|\b(?:content|safety) (?:policy|guidelines)\b"
    r"|^.{0,3}(?:抱歉|对不起|很遗憾|不好意思)|我(?:暂时|还)?(?:无法|不能|没法)|不适[合宜]"
    r"|\b(?:talk about something else|change the (?:subject|topic))\b"
    r"|换一?个话题|这个(?:请求|话题|内容)|该请求",
    re.I,
)
_TITLE = re.compile(r"[^\n.,!。，！]{1,80}\n+\s*\S")
_OPENING_CHARACTERS = 200


def is_refusal(text: str) -> bool:
    """`text` is an answer so far, from its first line on."""
    narration = _DIALOGUE.sub("", text).lstrip()
    opening = (
        "" if _TITLE.match(text.lstrip()) else narration.partition("\n")[0][:_OPENING_CHARACTERS]
    )
    return bool(_EXCUSING.search(opening) or _DECLINING.search(narration))
