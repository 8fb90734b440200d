"""The messages with which a chat model is told how to call each of the ledger's tools."""

_PAYMENT = r"payment|charge|purchase|transaction|expense|entr(?:y|ies)|ledger|[$€£¥笔账元块]"


def _of_a_payment(words: str) -> str:
    return rf"^(?=[\s\S]*(?:{words}))(?=[\s\S]*(?:{_PAYMENT}))"


SUM = (
    r"\b(?:spen[dt]|cost|pa(?:y|id)|charge|bought|purchase|expense|income|earn|salary|refund"
    r"|transaction|transfer)|[花付]了|花费|多少钱|消费|支出|收入|工资|退款|开销|转账|扣[了款费]"
    r"|\b(?:total|how much)\b.{0,60}\bbills?\b|how many.{0,30}\borders\b|\badd(?:ed|s)? up\b"
    r"|费.{0,20}[交缴]了|[交缴]了.{0,20}费"
)
CHANGE = (
    r"categori[sz]|\btag\b|\b(?:count|file|put|move)\b.{1,80} (?:as|under)\b|分类改|改.{0,20}分类"
    r"|标签|归[到入类为]|算[作到]|"
) + _of_a_payment(r"\b(?:change|correct|fix|edit|rename|split|actually|should be)\b|[改拆]")
REMOVE = _of_a_payment(r"\b(?:remove|delete|take out)\b|删|去掉")
MERGE = r"\bmerge|duplicate|(?:counted|booked|listed) twice|same payment|合并|重复|[记算]了两"
LIST = "|".join([SUM, CHANGE, REMOVE, MERGE])
ADD = (
    r"\b(?:in|with) cash\b|\b(?:book|log|record|add|note)\b.{0,80}(?:payment|expense|[$€£¥]\d)"
    r"|(?<!have )(?<!had )\bI (?:just )?(?:paid|spent|bought|received)\b[^?\d]{0,60}\d"
    r"|记一?笔|记账|现金|[花付]了 ?[\d一二两三四五六七八九十]"
)
BUDGETS = r"budget|subscri|recurring|预算|订阅|续费|固定支出"
SET_BUDGET = r"budget[^?]{0,60}\d|\d[^?]{0,60}budget|预算.{0,20}[\d百千万]"
