"""Reduces a text to what its sender's template says: no names, no figures, no dates.

"Spent $5.00 at REFUND DEPOT on 3 Jan" becomes "spent ¤ at ◊ on #". Only this outline is judged,
so a merchant's name cannot change the verdict, and texts with one outline have one shape.
"""

import re
from dataclasses import dataclass

from lifeloom.features.ledger.texts.amounts import Mention

AMOUNT, NAME, NUMBER = "¤", "◊", "#"
_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?"
    r"|sep(?:t|tember)?|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)"
)
_DATE = (
    rf"(?:\d\d?(?:st|nd|rd|th)?[-/ ]?{_MONTH}(?![a-z])(?:[-/, ]{{0,2}}\d{{2,4}}\b(?!:))?"
    rf"|{_MONTH}\.? \d\d?(?:st|nd|rd|th)?\b(?:,? \d{{4}})?|\d{{1,4}}[-/.]\d\d?[-/.]\d{{2,4}}"
    r"|\d\d?/\d\d\b|\d\d?:\d\d(?::\d\d)?(?: ?(?:[ap]\.?m\b"
    r"|(?-i:[AP]M(?=[A-Z][a-z]))))?(?: (?-i:[A-Z]{1,3}T)\b)?)"
)
_FIGURES = re.compile(
    rf"(?<![a-z\d]){_DATE}|(?<![a-z\d])(?:(?-i:[A-Z\d]*\d[A-Z\d]*)(?![a-z])|[x*•]+\d+)|[*•]*\d+",
    re.I,
)
_RUN = re.compile(r"#(?:[-#:/.,*•年月日时時分秒点 ]*#)?[日分秒]?")
_ABBREVIATION = re.compile(
    r"\b(no|a/c|acc?t?|ac|avl|avbl|avail|bal|cr|dr|ref|amt|txn|trxn|incl|approx|u\.s|mrs?|ms)\."
)

_ACCOUNT = r"(?:a/c|ac|acc?t?|account|card|wallet|visa|mastercard|checking|savings)"
# What ends a name whatever its case: a template's next field, or its verb.
_NEXT = (
    rf"(?:(?:on|at|dated?) )?{_DATE}|on (?:your|date|card)\b|(?:ref(?:no|erence)?|rrn|utr|upi"
    r"|avl|avbl|avail(?:able)?|txn|trxn|not you|if not|if you)\b|(?:new \S+ )?bal(?:ance)?"
    rf"\b(?=[.: ]*(?:is )?¤)|[a-z]+:|(?:(?:with|using|from|via|to|for|in) )?(?:your\b|{_ACCOUNT}"
    r"\b\W{0,3}(?:no\b|ending|[x*]*\d{3}))|(?:was|(?:has|have) (?:been|not|failed)|will be"
    r"|could not|is (?:due|not|pending|scheduled)|declined|failed|rejected|unsuccessful|reversed"
    r"|cancell?ed|(?:debit|credit)ed)\b"
)
_LETTERS = r"(?:[^\s¤,;:.!?()|]|[.:!?](?=[^\s¤.])(?!avl|new|bal|ref|upi|if|not|call|txn))"
_CAPITAL = rf"(?:(?-i:[^\W_a-z]|[a-z]{{1,2}}[A-Z])|[*#&'-]|[\w.-]{{1,40}}@|\w+\.co){_LETTERS}*+"
_JOINT = r"(?:(?-i:of|and|the|de|la|le|du|van|von|al|el|bin|n) ){0,2}"
_TITLE = r"(?:(?:mrs?|ms|dr|st|[a-z])\. )?"
_MORE = rf"(?: {_JOINT}(?!{_NEXT}){_CAPITAL}){{0,9}}"
_PROPER = rf"{_TITLE}{_CAPITAL}{_MORE}"
_TOWN = rf"(?:(?:, ?(?!{_NEXT}){_PROPER}){{1,2}}(?=[.,]|$| {_NEXT}| for ))?"
_LOWER = (
    rf"{_LETTERS}++(?: (?!{_NEXT}|(?:on|for|with|using|via|is|has|from|to|at|in|and|will|this"
    rf"|last|today|so|when|if|by)\b){_LETTERS}++){{0,3}}"
)
_MAKER = r"(?:(?!(?:from|to|on|in|with|using|via|for|by|was|has|at) )[\w.-]+ ){0,5}"  # of a card
_NOT_A_NAME = (
    rf"(?!{_DATE}|your?\b|ur\b|[x*]*\d+\b(?! ?(?-i:[A-Z-]))|[x*]+\d|date\b|(?<=on )hold\b|least\b"
    rf"|{_MAKER}{_ACCOUNT}\b\W{{0,3}}(?:no\b|ending|[x*.]*\d{{3}}))"
)
_OF_AN_ACCOUNT = rf"(?!{_MAKER}(?:a/c|acct?|account|(?:credit|debit) card)\b|{_ACCOUNT}\b)"
# Each group is named for the part that the name plays.
_ENGLISH = re.compile(
    rf"(?:\bat:? |(?<= )@ ?|\bmerchant(?: name)?: ?|(?<=, )merchant ){_NOT_A_NAME}"
    rf"(?P<shop>{_PROPER}{_TOWN}|(?!an? |the |any|all |select|part){_LOWER})"
    r"|\b(?:desc?|description|info|narration|remarks?|reference|details|memo|note) ?[:-] ?"
    rf"(?P<memo>(?:(?! (?:{_DATE}|[a-z]+ ?:|av\w+ bal|bal\b))[^\n¤;.]){{2,80}})"
    rf"|\b(?:to|towards|from|payee|beneficiary|sender)(?:: ?| )(?:vpa )?{_NOT_A_NAME}"
    rf"{_OF_AN_ACCOUNT}(?!dispute|block|report|stop|be |receive|avoid)(?P<party>{_PROPER})"
    rf"|\byou(?:'ve| have)? (?:just )?(?:paid|sent) (?P<payee>{_PROPER})(?= ¤)"
    rf"|(?:^|(?<=[:.!;] )|(?<=\n))(?!you\b|we\b|i\b)(?P<payer>{_PROPER})(?<!:)"
    r"(?= (?:has |just ){0,2}(?:(?:sent|paid|refunded|transferred) (?:you|¤ to you)|credited\.))"
    rf"|\b(?:with|on|for|by|in|(?<=; )ref) {_NOT_A_NAME}"
    rf"(?:(?<=transaction with )|{_OF_AN_ACCOUNT})(?!{_MONTH}\b|(?:mon|tues"
    rf"|wednes"
    rf"|thurs|fri|satur|sun)day|atm\b|pos\b)(?P<other>{_PROPER})"
    rf"|(?<=¤\n)(?!{_NEXT}|{_MAKER}{_ACCOUNT}\b)(?P<below>{_PROPER})(?=\n|$)"
    rf"|(?<=, )(?!{_NEXT})(?P<field>(?-i:[A-Z][A-Z\d*#&' -]{{3,40}}))(?=, |\.? *$)",
    re.I,
)
# Between a Chinese name and its amount stand only words of the template.
_TEMPLATE = (
    r"(?:有|[一1][笔筆]|完成|[发發]生|成功|快捷|[进進]行|使用|通过|[已了的将將未待需]|申请|消[费費]"
    r"|支[出付]|退[款货貨]|付款|存入|跨行|[转轉][账賬帳出入]|[汇匯]款|刷卡|[簽签][賬帳账]|扣[款费]"
    r"|交易|[网網]上|[缴繳][费費]|取[款现]|提款|预授权|預先?授權|撤销|金[额額]|支付宝|财付通|收入"
    r"|原价|扫码|购物|下单|充值|还款|失败|[ :])"
)
_FREE = r"[^,。;¤\n【】]"
_CHINESE = re.compile(
    r"(?:商[户戶](?:名[称稱])?|商店|特店|[对對]方(?:[户戶]名)?|[收付]款[方人]|付方|交易对方)"
    rf"(?:[:为為] ?| |(?<=,商[户戶])|(?<=款人)|(?<=付方))(?!尾号)(?P<party>(?:(?! \w{{2,4}}[ :]"
    rf"(?<![ -~]{{2}})){_FREE}){{2,40}})"
    r"|[在向]【(?P<shop>[^】¤]{2,60})】"
    rf"|(?:(?<![正现現存])在|向|[於于](?=[ A-Za-z]|(?<=[\d日分你您已].)[^\d]))"
    rf"(?![线您你]|尾[号數])(?! ?\d+ ?[年月日/:-])(?P<place>{_FREE}{{2,60}}?)"
    rf"(?={_TEMPLATE}{{1,8}}(?:¤|[,。(]))"
    rf"|(?:摘要|附言|[备備][注註]|用途):(?P<memo>{_FREE}{{1,40}})"
    r"|(?<=[^ -~]|¤)[(\[](?!尾|末|[\d*]+[)\]]|(?:交易)?(?:失[败敗]|未成功|[预預]授|待|已取消|冻结"
    r"|处理中))(?P<note>(?:[^()\[\]¤]|\([^()¤]{0,20}\)){2,60})[)\]]"
    rf"|(?:收到|[来來]自)(?![您你]|[一1][笔筆])(?P<payer>[^,。;¤\d]{{2,30}}?)"
    r"(?=的?(?:[转轉][账賬帳]|付款|[汇匯]款|退款|款項){1,2}[ :]?[¤,])"
    rf"|(?<=¤) ?[至予給给] ?(?![您你]|尾)(?P<payee>{_FREE}{{2,40}})"
)
# Neither a participle, nor capitalised only for opening a later sentence.
_NAME_WORD = re.compile(r"(?<![a-z]\. )[A-Z][A-Za-z]*+(?<!ed|ED)|United|(?:Unl|L)imited|Preferred")
_HAN = re.compile(r"[\u4e00-\u9fff]")
_SHOPS_FIRST = (
    "shop",
    "place",
    "payee",
    "payer",
    "party",
    "below",
    "field",
    "note",
    "other",
    "memo",
)


@dataclass(frozen=True)
class Outline:
    words: str  # in lower case, with one AMOUNT for each mention
    names: dict[str, list[str]]  # by the part that they play
    is_chinese: bool
    capitalised: frozenset[str]  # such words may name the bank or its product

    @property
    def merchant(self) -> str:
        names = (self.names[part][0] for part in _SHOPS_FIRST if part in self.names)
        return next(names, "").partition(",")[0]

    def named(self, *parts: str) -> str:
        return " ".join(name for part in parts for name in self.names.get(part, ()))


def outline_of(text: str, amounts: list[Mention]) -> Outline:
    text = text.replace(AMOUNT, " ").replace(NAME, " ")
    for each in reversed(amounts):
        text = f"{text[: each.start]}{AMOUNT}{text[each.end :]}"
    names = dict[str, list[str]]()

    def hide(found: re.Match[str]) -> str:
        part = found.lastgroup or ""
        names.setdefault(part, []).append(found[part].strip())
        return text[found.start() : found.start(part)] + NAME + text[found.end(part) : found.end()]

    # A Chinese merchant does not make an English text Chinese.
    english = _ENGLISH.sub(hide, text) if re.search("[a-zA-Z]{2} ", text) else text
    if is_chinese := len(_HAN.findall(english)) > len(re.findall("[a-z]{2,}", english)):
        names.clear()
    words = _CHINESE.sub(hide, text) if is_chinese else english
    capitalised = frozenset(map(str.lower, _NAME_WORD.findall(words)))
    words = _RUN.sub(NUMBER, _FIGURES.sub(NUMBER, words)).lower()
    words = re.sub(r" [ .]+(?=[#\w¤◊])|\.\.+(?=#)", " ", _ABBREVIATION.sub(r"\1 ", words))
    return Outline(words, names, is_chinese, capitalised)
