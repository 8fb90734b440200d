"""Exports that are known by headings that only they have, and what is known of each."""

from collections.abc import Sequence
from dataclasses import dataclass

from lifeloom.features.ledger.sighting import Direction
from lifeloom.features.ledger.statements.headings import bare
from lifeloom.features.ledger.statements.reading import DateOrder
from lifeloom.features.ledger.statements.statement import AccountType


@dataclass(frozen=True)
class Format:
    bank: str
    type: AccountType
    signs: str  # sets of bare headings, apart by commas
    positive: Direction | None = None
    date_order: DateOrder | None = None
    currency: str | None = None
    provider: str = ""  # a payment app that also lists what cards paid


_FORMATS = [
    Format(
        "支付宝", "wallet", "商品说明 收付款方式,交易来源地,资金状态,资金渠道", provider="alipay"
    ),
    Format("微信支付", "wallet", "当前状态 支付方式", provider="wechat"),
    Format("京东", "wallet", "商户名称 交易说明 收付款方式", provider="jd"),
    Format("美团", "wallet", "订单标题 实付金额", provider="meituan"),
    Format("招商银行", "current", "联机余额 交易摘要 对手信息", "in"),
    Format("招商银行", "card", "交易摘要 卡号末四位 交易地金额", "out", "mdy"),
    Format("工商银行", "current", "交易场所 钞汇 记账金额收入"),
    Format("建设银行", "current", "记账日 账户余额 对方户名 交易地点"),
    Format("HSBC", "current", "billingamount billingcurrency balancecurrency", "in", "dmy"),
    Format("Chase", "card", "transactiondate postdate category type amount memo", "in", "mdy"),
    Format("Chase", "current", "details postingdate checkorslip", "in", "mdy", "USD"),
    Format("Discover", "card", "transdate postdate description amount category", "out", "mdy"),
    Format("Apple Card", "card", "clearingdate merchant purchasedby", "out", "mdy"),
    Format("American Express", "card", "cardmember account,appearsonyourstatementas", "out"),
    Format("Monzo", "current", "emoji localamount notesandtags", "in", "dmy"),
    Format("Revolut", "current", "product starteddate completeddate state", "in"),
    Format("Wise", "current", "sourceamountafterfees targetamountafterfees"),
    Format("PayPal", "wallet", "timezone name type status,zeitzone brutto netto", "in"),
    Format("Venmo", "wallet", "amounttotal fundingsource destination", "in", currency="USD"),
]
APP_NAMES = {each.provider: each.bank for each in _FORMATS if each.provider}


def format_of(headings: Sequence[str]) -> Format | None:
    own = set(map(bare, headings))
    fitting = (f for f in _FORMATS if any(set(s.split()) <= own for s in f.signs.split(",")))
    return next(fitting, None)
