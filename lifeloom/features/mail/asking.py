"""What a mail asks of its reader, judged by the words that its sender wrote anew."""

import re

MAX_CHARACTERS = 6000
REQUEST_CHARACTERS = 240

_WROTE = r"(?:On|在|Am|Le) ?[^\n]{5,200}(?:\n[^\n]{0,100})?(?:wrote|写道|寫道|schrieb|écrit) ?[:：]"
_QUOTED = re.compile(rf"^(?:{_WROTE}\s*\n)?>.*", re.M)
_HISTORY = re.compile(
    rf"^(?:{_WROTE}|-- ?$|_{{10}}|-{{2,}} ?(?:Original|Forwarded|原始|转发|回复的)|Begin forwarded"
    r"|(?:From|发件人|寄件者) ?[:：]|(?:To|Cc|Attachments|Links):)",
    re.M,
)
_URL = re.compile(r"(?:https?://|www\.)[!-~]*[\w/=]", re.A)
_SENTENCE_END = re.compile(r"(?<=[。！？])|(?<=[.!?])\s+|\n\s*\n")
# Whatever `_ASKS` matches holds one of these, which are far quicker to look for.
_HINT = re.compile("[?？请請麻烦望我你您否不没沒盼等吗嗎]|you| me| us|pl|kindly|lmk|rsvp")
_ASKS = re.compile(
    r"[?？]|\b(?:(?:can|could|would|will) you|let (?:me|us) know|lmk|rsvp|get back to (?:me|us)"
    r"|(?:please|pls|kindly|need you to),? (?:\w+ ){0,2}?(?:advise|answer|approve|call|choose"
    r"|complete|confirm|e-?mail|fill|forward|give|pick|provide|reply|respond|return|review|send"
    r"|share|sign|tell)|(?:send|tell|give|e-?mail) (?:me|us)|wonder(?:ing|ed)? (?:if|whether) you"
    r"|(?:await(?:ing)?|waiting (?:for|on)|need|appreciate|like|love) your (?:\w+ )?(?:answer"
    r"|approval|comments|confirmation|decision|feedback|input|reply|response|sign-off|thoughts)"
    r"|(?:grateful|appreciate it|great|helpful) if you|(?:I|we) (?:still )?need your"
    r"|drop (?:me|us) a|forward to (?:hearing (?:back )?from you|your (?:reply|answer|response)))\b"
    r"|[你您][^，。]{0,12}(?:([\u4e00-\u9fff])不\1|有[没沒]有)|[给給]我[^，。]{0,3}(?:意[见見]|答[复覆]|反馈)"
    r"|(?:请|請|麻烦|麻煩|烦请|劳烦|还望)[^，。]{0,30}"
    r"(?:回复|回覆|答复|确认|確認|告知|告诉|告訴|提供|反馈|审批|审阅|批准|签|簽|回信|发|發|寄)"
    r"|(?:发|發|寄|传|傳)给?給?我|告[诉訴]我|(?:跟|和)我[说說]一?[声聲下]|能否|可否|能不能|可不可以"
    r"|[请請][问問]|是否(?:可以|方便|有空|同意|[参參]加)|有[没沒]有(?:空|时间)|盼[复覆]"
    r"|等[你您](?:的)?(?:回[复覆信]|消息)|[吗嗎](?:[，。]|$)",
    re.I,
)
# Courtesies, offers of help and footers, which wait for no answer.
_COURTESY = re.compile(
    r"\bhow(?:['’]s| is| are| have) (?:you|things|it going|life|everything|the family)"
    r"(?: all| doing| been| keeping| today)?\?|\bguess (?:what|who)\?"
    r"|\bhope\b[^.?]{0,50}\b(?:well|good|fine|ok)\?"
    r"|\b(?:(?:please,? )?(?:just |do )?(?:let (?:me|us) know|tell me|(?:call|e-?mail) (?:me|us)) )"
    r"(?:if|should|in case) (?:you (?:have|need) (?:any|more|further|help)|there (?:is|are) any"
    r"|you ever|there['’]s any|any|I can|we can)[^.?]*"
    r"|(?:\bplease (?:reply|respond|call|e-?mail)[^.?]{0,30})?"
    r"\b(?:if|should) you (?:have|need) (?:any|more|further)[^.?]*|\b(?:any )?questions\?"
    r"|\bif you (?:are not the|(?:have )?received this)[^.?]*"
    r"|\b(?:please )?(?:do not|don['’]t|no need to) (?:reply|respond|hesitate)[^.?]*"
    r"|\b(?:thanks?|thank you) for [^.?,]*|\b(?:I|we)(?:['’]ll| will) [^.?,]*"
    r"|(?:如|若)果?(?:还|您|你)?有?(?:任何|其他|什么)?(?:问题|問題|疑问|疑問|需要)[^。？]*"
    r"|(?:请勿|請勿|无需|不用|不必)(?:直接)?回[复覆]|(?:你|您|最近|近来)还?好[吗嗎]？?"
    r"|[请請]查收|(?:谢谢|感谢|謝謝|感謝)[^，。？]*",
    re.I,
)
_WAIVES = re.compile(
    r"\bno (?:need to (?:reply|respond|answer|write back)|(?:reply|response) (?:needed|necessary))"
    r"(?=[.!]|\s*$)|(?:无需|不用|不必)回[复覆信][啦了哦]?(?=[。！]|\s*$)",
    re.I,
)
_CLOSES = re.compile(
    r"^(?:(?:hi|hello|dear) )?(?:[^\s,，]{1,20}[,，] ?)?(?:(?:many |great,? |perfect,? |ok,? )?"
    r"(?:thanks|thank you)|got it|cheers|perfect|谢谢|謝謝|多谢|感谢|收到|好的)"
    r"|\b(?:never ?mind|no need|no longer need|ignore (?:my|that|this|the)|disregard|all sorted"
    r"|found it|(?:sorted|figured|worked) it|(?:is|it['’]s) (?:now )?(?:sorted|resolved))\b"
    r"|不用了|不需要了|已[经經]?(?:解决|解決|找到)|找到了|[请請]忽略|不用回",
    re.I,
)
_WANTS_A_LETTER = re.compile(
    r"\b(?:reply|rsvp|get back to|(?:send|e-?mail) (?:me|us)|let (?:me|us) know(?! how| what you))"
    r"|回[复覆]|告知|[发發寄][给給]我",
    re.I,
)
_CLOSING_CHARACTERS = 400


def own_words(body: str) -> str:
    """Without quotations, the signature and web addresses."""
    text = _QUOTED.sub("", body[:MAX_CHARACTERS])
    return _URL.sub("", _HISTORY.split(text, maxsplit=1)[0]).strip()


def request_in(words: str, subject: str = "") -> str:
    """The sentences that ask for something, or else a subject that does. Empty if none does."""
    if _WAIVES.search(words[-_CLOSING_CHARACTERS:]):
        return ""
    asked = ""
    for sentence in (" ".join(each.split()) for each in _SENTENCE_END.split(words)):
        if _HINT.search(sentence.lower()) and _ASKS.search(_COURTESY.sub("", sentence)):
            asked = f"{asked} {sentence}".lstrip()
        if len(asked) > REQUEST_CHARACTERS:
            return f"{asked[:REQUEST_CHARACTERS]}…"
    return asked or (subject and request_in(subject))


def wants_a_letter(request: str) -> bool:
    """Rather than a click or a rating, which is what most questions from firms are after."""
    return bool(_WANTS_A_LETTER.search(request))


def closes(words: str) -> bool:
    """Whether it is a short thank-you, or takes a request back."""
    return len(words) < _CLOSING_CHARACTERS and bool(_CLOSES.search(" ".join(words.split())))
