"""Merchants' names, which every source spells its own way."""

import re
from functools import lru_cache

_PROCESSOR = re.compile(
    r"^(?:(?:消费|退款|退货|缴费|支付宝外部商户|支付宝|财付通|微信支付|美团支付|美团App|抖音支付"
    r"|京东支付|网银在线|云闪付|银联|快捷支付|[(（]特约[)）])[-－—:： ]*"
    r"|(?:pos|debit card|card|visa|contactless|purchase|sales|return|refund|applepay|qr|checkcard"
    r"|payment to|direct debit)\b[-: ]+|(?:sq|tst|pp|paypal|bc) ?\* ?)+",
    re.I,
)
_NUMBERS = re.compile(r"#\s*\d\w*|\b[A-Za-z]{0,3}\d[\d/.-]{2,}\w*|\d{5,}|\s_M$", re.A)
_BRANCH = re.compile(r"[(（][^)）]*[)）]?")
_COMPANY = re.compile(
    r"股份|有限|责任|公司|科技|技术|网络|信息|服务|管理|平台|商户|商家|电子商务|中国|北京|上海"
    r"|深圳市?|广州|杭州|\b(?:inc|llc|ltd|limited|co|corp|pvt|plc|gmbh|www|com|the|and|store|shop"
    r"|online|refund|reversal)\b"
)
# These name the way the money went, and not who got it.
_GO_BETWEEN = re.compile(
    r"(?:退款|支付宝|财付通|微信|零钱提现|银联|网银在线|支付|无卡|快捷|消费|转账|扫二维码付款"
    r"|在线)*"
)
_TRADING_NAMES = {
    "三快": "美团",
    "金拱门": "麦当劳",
    "拉扎斯": "饿了么",
    "寻梦": "拼多多",
    "小桔": "滴滴",
    "轨道交通": "地铁",
    "铁路": "12306",
    "amzn": "amazon",
    "starbucks": "星巴克",
    "mcdonald": "麦当劳",
    "kfc": "肯德基",
    "luckin": "瑞幸",
}
_WORD = re.compile(r"[a-z]{3,}|(?=([\u4e00-\u9fff]{2}))")


@lru_cache(8192)
def tidy(name: str) -> str:
    """Without the payment processor in front."""
    name = " ".join(name[:200].split())
    return _PROCESSOR.sub("", name).strip(" -*.,;:…") or name


@lru_cache(8192)
def key_of(name: str) -> str:
    """The same for every branch and receipt of one merchant. Empty if it names nobody."""
    bare = _BRANCH.sub(" ", _NUMBERS.sub(" ", name)).casefold().replace("'", "")
    key = " ".join(re.findall(r"\w+", _COMPANY.sub(" ", bare)))
    return "" if _GO_BETWEEN.fullmatch(key.replace(" ", "")) else key


@lru_cache(8192)
def words_of(name: str) -> frozenset[str]:
    """Two names that share one of these are alike."""
    key = key_of(name)
    key += "".join(f" {known}" for legal, known in _TRADING_NAMES.items() if legal in key)
    return frozenset(found[1] or found[0][:6] for found in _WORD.finditer(key))
