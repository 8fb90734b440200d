"""What the words beside an amount say about its kind."""

import re

from lifeloom.features.ledger.sighting import Direction, Kind

REFUND = re.compile(
    r"退款|退货|退貨|退回|退还|退票|冲正|撤销|(?<!tax )(?<![a-z])refund|\brevers(?:al|ed)\b"
    r"|^return\b(?!ed)|\bchargeback|credit voucher|credited back|merchant credit"
    r"|erstattung|remboursement"
)
_REPAYMENT = re.compile(
    r"还款|還款|还清|偿还|\brepayment|payment\W+(?:received\W+)?thank|thank you.{0,20}payment"
    r"|(?:credit ?card|crd|\bcc|amex|mastercard|loan) (?:bill |auto ?|e-?)?(?:payment|pay|pmt|pymt)"
    r"|(?:mobile|online|autopay) pymt|贷款本息|\bemi\b.{0,40}\bloan\b|\bloan\b.{0,20}\bemi\b"
    r"|(?:payment|pmt|pymt).{0,50}(?:to|towards|for) (?:\w+ ){0,4}credit card|payment to \w+ card"
)
_PAID_IN = re.compile(r"\b(?:payment|pymt|pmt|autopay)\b")
# Money that stays the user's own. A transfer to another person is spending.
_OWN_MONEY = re.compile(
    r"理财|(?<!公积)基金(?!会)|余额宝|零钱通|零钱充值|余额充值|提现|小金库|定期存|定存|转存|银证"
    r"|申购|赎回|本人账户|同名|预存|购汇|结汇|\b(?:internal|own account) transfer|between (?:your "
    r"|my )?accounts|(?:transfer(?:red)?|xfer|tfr|moved)\b.{0,30}\b(?:to|from) (?:your |my "
    r")?(?:\w+ )?(?:sav(?:ings?)?|chk|checking|chequing|brokerage|isa|pot)\b|^(?:to|from) savings"
    r"|转定期|\byour own (?:a/c|acc)|m-shwari"
    r"|\bmutual fund|\b(?:towards|for) sip\b|fixed deposit|^top-?up\b"
    r"|^pot transfer|\btransfer : (?:savings|checking)|^(?:standard|instant) transfer$"
    r"|^(?:general (?:(?:credit )?card deposit|withdrawal|currency conversion)|bank deposit to pp)"
    r"|\bexchanged to [a-z]{3}$|\bconverted [\d.,]+ [a-z]{3} to [\d.,]+ [a-z]{3}\b"
)
_EARNED = re.compile(r"收益|利息|结息|分红|\binterest\b|dividend")
_INCOMING = re.compile(
    r"工资|薪|代发|奖金|利息(?!税)|结息|收益|汇入|转入|存入|入账|返现|报销|\bsalary|payroll|\bwages"
    r"|paycheck|\bdeposit\b|interest (?:credit|paid|earned|payment)|dividend|cash ?back|gehalt"
    r"|thank you|payment received|transfer from|salaire|n[oó]mina"
)
_OUTGOING = re.compile(
    r"消费|消費|支付|取款|扣款|缴费|转出|手续费|年费|\bpurchase|\bpos\b|withdrawal|\batm\b"
    r"|\bfee\b|\bsale\b|direct debit|bill payment|transfer to|subscription|lastschrift"
)


def kind_of(text: str, direction: Direction, *, on_credit_card: bool = False) -> Kind:
    text = text.lower()
    if direction == "in" and REFUND.search(text):
        return "refund"
    if _REPAYMENT.search(text):
        return "repayment"
    if direction == "in" and _EARNED.search(text):
        return "income"
    if _OWN_MONEY.search(text):
        return "transfer"
    if direction == "out":
        return "expense"
    if on_credit_card and _PAID_IN.search(text):
        return "repayment"
    return "refund" if on_credit_card and not _INCOMING.search(text) else "income"


def likely_direction(text: str) -> Direction | None:
    """Of a statement's row, from its words alone."""
    text = text.lower()
    if REFUND.search(text) or _INCOMING.search(text):
        return "in"
    return "out" if _OUTGOING.search(text) and not _REPAYMENT.search(text) else None
