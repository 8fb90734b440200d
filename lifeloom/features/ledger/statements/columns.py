"""What a table's columns mean. A new bank needs at most a new word here."""

import re
import unicodedata
from collections.abc import Sequence
from functools import cache, lru_cache

from lifeloom.features.ledger.money import CURRENCY
from lifeloom.features.ledger.sighting import Direction
from lifeloom.features.ledger.statements.statement import Grid

MAX_TITLE_ROWS = 60
# For each role, patterns for a whole heading (lower case, letters only), the best first.
# A heading takes the first role that fits it.
_HEADINGS = {
    "fee": (
        "(交易)?(手[续續]|服[务務])[费費](金[额額])?|(total|transaction|service|bank)?fees?(amount)?"
        "|commission|geb[uü]e?hr(en)?|frais",
    ),
    "ignored": (
        "对方.*(账号|账户|卡号|行名?|银行)|.*(修改|打印|导出)(时间|日期)|.*(利率|汇率|手续费"
        "|服务费).*|交易地金额|(foreign|original|local).*|balancecurrency|.*rate"
        "|counterparty(iban|account).*",
    ),
    "balance": (".*(余额|餘額|结余|結餘|balance|saldo|solde|kontostand).*|(running|closing)?bal",),
    "date": (
        "交易(创建)?(日期?|时间|時間|日期时间)|消[费費]日期?|发生(时间|日期)|(transaction|trans"
        "|txn|tran|purchase)date(time)?|dateoftransaction|starteddate|datetime|timestamp"
        "|created(at|on)?",
        "(付款|支付|交易成功|创建)(时间|日期)|日期|时间|记账日期?|记账时间|入[账帳](日期?|时间)"
        "|帳務日期",
    ),
    "posted": (
        "date|datum|fecha|data|dateop[ée]ration|fechaoperaci[oó]n",
        "(post(ed|ing)?|book(ing|ed)?|completed|clearing|process(ed)?|effective|entry)date"
        "|(date)?posted|buchungs?(tag|datum)?",
        "value(date|dt)|settle(ment)?date|valuta(datum)?|wertstellung|起息日|(?!due).*date",
    ),
    "time": ("(transaction)?time|uhrzeit",),
    "direction": (
        "收支(类型|方向|标志)?|收入支出|借贷(标志|方向|状态)?|(资金|交易)方向|creditdebit.*"
        "|debitcredit.*|drcr|crdr|dc|direction|afbij|sollhaben|inout",
    ),
    "money_out": (
        "(记账|入账)金额支出",
        "(交易)?(金额)?(支出|支取|借方|转出|提款|取出)(金[额額]|发生额)?|(debit|withdrawal|charge"
        "|outflow)s?(amount|amt|dr)?|(money|paid|funds|amount)out|out|dr|amountdebit(ed)?|soll"
        "|d[ée]bit|cargo|spent",
    ),
    "money_in": (
        "(记账|入账)金额收入",
        "(交易)?(金额)?(收入|存入|贷方|转入|存款)(金[额額]|发生额)?|(credit|deposit|inflow)s?"
        "(amount|amt|cr)?|(money|paid|funds|amount)in|in|cr|amountcredit(ed)?|haben|cr[ée]dit"
        "|abono|received",
    ),
    "refunded": ("成功退款",),
    "amount": (
        "实付金额|(入账|记账|清算|结算)(币种)?金额|billing?amount|billedamount",
        "(交易)?(币种)?金[额額]|发生额|(transaction|txn)?(amount|amt)|betrag|umsatz|bedrag"
        "|montant|importe|importo|valor|gross",
        "订单金额|.*金[额額]|value|net|sum|total|.*amount|amount.*",
    ),
    "currency": (
        "(记账|入账|清算)币种|billingcurrency",
        "(交易)?(币种|币别|幣別|幣種|货币)|currency(code)?|ccy|w[äa]e?hrung|devise|moneda",
    ),
    "status": ("(交易|当前|订单)?状态|(transaction|payment)?(status|state)",),
    "merchant": (
        "商[户家](名称)?|交易对方|merchant(name)?|payee(name)?|counterparty(name)?|name|partnername"
        "|beneficiary|.*empf[äa]e?nger.*|beg[uü]e?nstigter.*|naam.*",
        "对方(户名|名称|信息|账号与户名|账户名称?)|对手(信息|户名|名称)|收款[人方]",
        "交易(场所|地点)|订单标题|名称|(transaction|original)?(description|narration|narrative"
        "|particulars)|libell[ée]|concepto|descripci[oó]n|omschrijving|beschreibung",
    ),
    "type": (
        "(交易|业务)?(类型|類型|类别)|交易名称|(transaction|txn)?type|buchungstext|umsatzart",
    ),
    "note": (
        "商品(说明|名称)?|交易(说明|描述|详情)|(transaction)?(details?|remarks?)|verwendungszweck"
        "|text",
        ".*(摘要|附言|备注|備註|用途|说明|說明|描述)|memo|notes?|(payment)?reference|mededelingen"
        "|description.*",
    ),
    "category": ("(交易)?分类|category",),
    "method": ("收付款方式|[支付]+款?方式|资金渠道|paymentmethod",),
    "card": (
        "(交易)?卡号.*|卡末四位|(本方)?[账帐]号|card(no|number)?|account(no|number)?|auftragskonto",
    ),
    "reference": ("交易(订单|单)?号|(交易|账务)?流水号|transactionid",),
    "order": ("商[家户](订单|单)号",),
}
_OUT = "支出?|已支出|借方?(dr)?|付|出账?|转出|d|dr|db|dbit|debit|af|s|soll|out|withdrawal|expense"
_IN = "收入?|已收入|贷方?(cr)?|入账?|转入|c|cr|crdt|credit|bij|h|haben|in|deposit|income"
# Payment apps, by headings that only they have.
PROVIDERS = {
    "alipay": ("支付宝", [{"商品说明", "收付款方式"}, {"交易来源地"}, {"资金状态"}, {"资金渠道"}]),
    "wechat": ("微信支付", [{"当前状态", "支付方式"}]),
    "jd": ("京东", [{"商户名称", "交易说明", "收付款方式"}]),
    "meituan": ("美团", [{"订单标题", "实付金额"}]),
}

type Roles = dict[str, list[int]]  # the columns of each role, the best first


@cache
def _patterns() -> list[tuple[str, int, re.Pattern[str]]]:
    # A heading that both names a party and holds its number is still the party.
    first = [("merchant", 1, re.compile("对方账号与户名|对方账户名称?|originaldescription"))]
    rest = [
        (role, rank, re.compile(pattern))
        for role, patterns in _HEADINGS.items()
        for rank, pattern in enumerate(patterns)
    ]
    # The third pattern of a date or an amount is a catch-all, so it is tried last.
    return first + sorted(rest, key=lambda each: each[1] == 2 and each[0] != "merchant")


def bare(heading: str) -> str:
    """Without its unit, punctuation and case."""
    text = re.sub(CURRENCY, "", unicodedata.normalize("NFKC", heading[:80]), flags=re.I)
    return re.sub(r"\([dmy/.-]+\)|[\W\d_]", "", text.lower())


@lru_cache(4096)
def _role(heading: str) -> tuple[str, int] | None:
    word = bare(heading)
    if not word:  # a column headed only by its currency, such as CAD$
        return ("amount", 3) if re.fullmatch(r"[A-Z]{3}\$", heading) else None
    # A heading in two languages is read by its Chinese.
    for each in (word, re.sub("[a-z]", "", word)):
        for role, rank, pattern in _patterns():
            if pattern.fullmatch(each):
                return role, rank
    return None


def roles_of(headings: Sequence[str]) -> Roles:
    known = [(found, column) for column, cell in enumerate(headings) if (found := _role(cell))]
    roles: Roles = {}
    for (role, _), column in sorted(known):
        roles.setdefault(role, []).append(column)
    if "date" not in roles and "posted" not in roles and "time" in roles:
        roles["date"] = roles.pop("time")
    return roles


def has_money(roles: Roles) -> bool:
    return not roles.keys().isdisjoint(("amount", "money_out", "money_in"))


def find_header(grid: Grid) -> int | None:
    for number, row in enumerate(grid[:MAX_TITLE_ROWS]):
        roles = roles_of(
            [cell if len(cell) < 50 and not re.search(r"\d\d", cell) else "" for cell in row[:200]]
        )
        if has_money(roles) and ("date" in roles or "posted" in roles):
            return number
    return None


def provider_of(headings: Sequence[str]) -> str:
    words = set(map(bare, headings))
    return next(
        (key for key, (_, signs) in PROVIDERS.items() if any(s <= words for s in signs)), ""
    )


@lru_cache(1024)
def direction_in(cell: str) -> Direction | None:
    word = {"-": "out", "+": "in"}.get(cell) or bare(cell)
    return "out" if re.fullmatch(_OUT, word) else "in" if re.fullmatch(_IN, word) else None
