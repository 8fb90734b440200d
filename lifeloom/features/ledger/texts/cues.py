"""The phrases by which texts say that money moved, or that it did not."""

import re


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.I)


# Anywhere in the text, these mean that nothing was paid.
NOT_PAID = _any(
    r"(?:验证码|驗證碼|校验码|动态密码|动态码|验证密码|认证码|otp "
    r"?密[码碼])\W{0,3}[为是]?\W{0,3}\d{4,8}",
    r"\d{4,8}\W{0,3}[为是(].{0,20}(?:验证码|动态密码)",
    r"\b\d{4,8} is (?:your|the)\b.{0,40}(?:otp|code|password|pin)",
    r"\b(?:otp|one.time (?:password|passcode|code|pin)|(?:verification|security) code|passcode)\b"
    r"(?:\W{1,3}|.{0,110}\bis\W{1,3})\d{4,8}\b",
    r"(?:use|enter) (?:otp |code )?\d{4,8}\b|\bis \d{6,8} for your (?:purchase|payment)",
    r"(?<![如若因免])(?:交易|支付|付款|扣款|扣费|消费|转账|还款|充值|退款|缴费)(?:已)?(?:失败"
    r"|未成功|不成功|被拒|关闭|取消)",
    r"(?:交易|付款|簽賬|轉賬|扣賬|繳費)(?:已)?(?:失敗|未能完成|被拒)",
    r"(?:元|\d)\W?(?:失败|未成功)|因.{0,12}不足|未能(?:成功)?(?:扣|支付|完成)",
    r"\b(?:declined|unsuccessful|insufficient|denied|rejected|did ?n.t go through)\b",
    r"\b(?:could not|couldn.t|cannot|unable to) (?:be )?(?:process|complet|charg|collect|pa[yi]"
    r"|sen[dt]|ma[kd]e|take|debit)|(?:n.t|\bnot)(?: have)? enough\b",
    r"\b(?:was|has) not (?:been )?(?:success|process|complet|approv|charg|debit)",
    r"\bdid you (?:just )?(?:make|attempt|try|authori[sz]e|use)\b|\breply (?:yes|y)\b",
)
FAILED = _any(r"\bfail(?:ed|ure)\b|\bcancell?ed\b")  # unless that is why it was refunded
# Up to the end of the clause with the amount, these make it a notice, a bill or an offer.
NOT_YET = _any(
    r"将(?:于|在|从|会|自动|扣|为|按)|將於|即将|预计|待(?:支付|付款|还款?|缴|扣)|应(?:还|缴|付)"
    r"|需(?:支付|缴|还)|请.{0,12}(?:还款|缴|支付|存入|充值|付款)|尚未|未(?:还|缴|支付|付款)|欠费"
    r"|逾期|到期还款|账单(?:已出|金额|为)|本期账单|正在|申请(?:退款|分期)|可(?:申请|办理|分期|借"
    r"|贷|领|获|享|得)|即可|即享|有机会|最高|恭喜|邀您|快来|仅需|只需|立享|特惠价|限时|抽奖"
    r"|消费满|每满|[满充]\d+元?[减送返享]|共消费|总支出|(?:本|上)月(?:已|共)?(?:消费|支出)"
    r"|发起(?:了)?(?:收款|代付)|將(?:會|從|自動)|即將|預計|請.{0,12}(?:還款|繳|存入|付款)|到期日",
    r"\b(?:standing order|direct debit|auto.?pay|instruction)\b.{0,70}\b(?:set up|created|amended"
    r"|changed)\b",
    r"\b(?:will|would|shall|to) be (?:auto.?)?(?:debit|charg|deduct|process|paid|withdr|taken|bill"
    r"|sent|made|collect|appl|present|credit|deposit|transfer)",
    r"\bwill (?:auto.?)?(?:renew|debit|charge|deduct|take|collect|leave)|\b(?:we|you).ll\b",
    r"\b(?:is|are|payment|amount|amt|total|min\w*|bill|now|past) due\b|\bdue (?:on|by|date|in|today"
    r"|tomorrow)|overdue|\bupcoming\b|\b(?:is|been|was|you.ve|have) scheduled\b|scheduled (?:for"
    r"|on|to)",
    r"\breminder\b|\brenews\b|\brequest(?:ed|ing|s)\b|(?:payment|collect|money) request",
    r"(?:statement|bill)\b.{0,60}\b(?:ready|generated|available)|mandate.{0,60}(?:created|set"
    r"|regist)",
    r"pre.?(?:approved|qualified)|\beligible\b|congrat|\bwon\b|\bwhen you\b|\bif you (?:spend|pay)",
    r"(?:^|[.!:] )(?:get|earn|enjoy|spend|save|win|claim|apply|buy|shop|pay|refer|grab|send|unlock"
    r"|recharge|convert|avail|deposit [$£€]|transfer [$£€])\b(?! money)",
    r"\bwill (?:reach|arrive|reflect|appear)|\b(?:and|to) (?:get|earn|receive|win)\b(?! your)",
    r"\b(?:daily|weekly|monthly|spending) (?:summary|recap)|\bacross \d+ \w+s\b",
    r"(?<!interest )\b(?:this|last) (?:week|month)\b|\bso far\b|\bplease pay\b|\bunpaid\b",
)
# In the sentence with the amount, these leave it open whether money moved, or which way.
DOUBTFUL = _any(
    r"申请|申請|等待|冻结|凍結|处理中|處理中|未成功|未能|无法|無法|拒[绝絕]",
    r"\b(?:not(?! you| u\b| done| made| recogni| present)|never|returned|bounced|dishono\w+"
    r"|blocked|stopped|awaiting|attempt\w*|invoice for|expected)\b"
    r"|n['’]t\b(?! you| recogni)",
)
OUT = _any(
    r"支出|消费|消費|扣款|扣费|扣除|扣收|扣缴|代扣|已扣|支取|取款|取现|取出|转出|汇出|轉出"
    r"|付款(?!方|人(?!民))|缴费|缴纳|交费|(?<!微信)(?<!美团)(?<!抖音)(?<!京东)支付(?![宝寶])|刷卡"
    r"|簽賬|簽帳|签账|预授权|下单|还款|转支|实付|向(?![您你]).{1,30}转账|转账[至给到]"
    r"|转至|转定期|轉[賬帳].{0,20}[至予給]|扣[賬帳]|繳費|提款|扣(?=.{2,6}费)",
    r"\b(?:debited|spent|charged|deducted|withdrawn|withdrawal|withdrew|purchased?|paid(?! you| in)"
    r"|sent(?! you)|dr|debit(?! card)|levied|outgoing|pur)\b"
    r"|(?:credited|transferred) to (?:the )?beneficiary",
    r"\b(?:transferred|transfer|trf)\b.{0,30}\bfrom your\b|\byou(?:.ve| have)? (?:transferred"
    r"|moved)",
)
IN = _any(
    r"收入|入账|入賬|入帳|到账|存入|转入|汇入|轉入|收款(?![方账]|人(?!民))|收到|缴存|代发|转存"
    r"|结息|来账|向[您你].{0,20}(?:转账|付款|汇款)",
    r"\b(?:credited|deposited|deposit|received|cr|incoming|(?:sent|paid) you|paid in(?:to)?)\b",
    r"\b(?:added|transferred|sent) (?:to|into) your\b|\bcredit of\b|\bcredit:|\byou got paid"
    r"|\bcredit (?:alert|advice|for|pending)|\b(?:txn|type): ?credit\b",
)
# These count only when the text has none of the above.
PROBABLY_OUT = _any(
    r"交易(?:金额|人民币)|[項筆].{0,4}交易|微信支付|支付宝交易|财付通交易|转账|充值成功|成功充值",
    r"\b(?:transaction|txn|trx|charge|payment|your transfer|used"
    r"|using|authori[sz](?:ed|ation)|approved)\b",
    r"[\d)] (?:at|with) \w",
)
PROBABLY_IN = _any(r"工资|公积金|奖金|利息|报销|\bsalary\b|\bpayroll\b")
# A bank, a card or a payment app is speaking.
INSTITUTION = _any(
    r"尾[号號数數]|末四[位碼]|[账帐]户|帳戶|银行|銀行|信用卡|借记卡|储蓄卡|钱包|支付宝|微信支付"
    r"|微信收款|云闪付|花呗|借呗|白条|月付|公积金"
    r"|[賬帳]戶|戶口|[滙匯]豐|恒生|渣打|星展|中銀|轉數快|八達通",
    r"\b(?:a/c|acct?|account|card|visa|mastercard|amex|upi|wallet|paypal|venmo|zelle|cash app)\b",
    r"bank|alipay|monzo|revolut|\bwise\b|\bchase\b|m-?pesa|paytm|phonepe|(?:google|apple) pay",
    r"\b(?:hsbc|barclay\w*|natwest|lloyds|halifax|santander|nationwide|starling|citi|wells fargo"
    r"|capital one|payme|octopus|hang seng|fnb|absa|capitec|momo|opay|fastag)\b",
    r"\b(?:new|current|avail\w*|avl)\.? bal|\btransaction id\b|(?:[*•]|\.{3})\d{4}\b",
)
# Without a card or an account, a Chinese text must say that the thing is done.
DONE = _any(r"已|成功|完成|一笔|[账帐]户|钱包|本次|实付|到账|微信支付|了")
ADVERT = _any(
    r"退订|拒收请?回|回复?\s?[TRN]D?\b|\bT&Cs? appl|\bunsubscribe\b|\b(?:promo|use) code\b"
)
PERSONAL = _any(
    r"我(?![行司们社的])|帮[你您]|\b(?:I|I.ve|I.m|I.ll|my|lol)\b(?![-/.*])|[吗呢吧啦哈][?!。]?$"
)
CHAT_APP = _any(
    r"tencent\.(?:mm|mobileqq)|^(?:微信|wechat|qq)$|whatsapp|telegram|signal|discord|slack"
)
# From a biller, this is either a card's repayment or a receipt for a payment seen elsewhere.
ACKNOWLEDGED = _any(
    r"received (?:your|a) (?:\S+ )?payment(?!.{0,30}\bfrom\b)|thank(?:s| you) for your payment",
    r"your (?:\S+ )?payment\b.{0,60}\b(?:received|posted|credited|applied)",
    r"\bpayment\b.{0,60}\b(?:received|credited|posted)\b.{0,30}\bcard",
)
