"""Which apps' notifications are kept."""

from typing import Annotated, ClassVar

from pydantic import Field

from lifeloom.core.accounts import preferences
from lifeloom.core.app import Tx

MAX_REFUSED = 100
WECHAT = "com.tencent.mm"
# By package name; the first name is the one shown.
CHAT_APPS = {
    WECHAT: ("微信", "WeChat"),
    "com.tencent.wework": ("企业微信", "WeCom"),
    "com.tencent.mobileqq": ("QQ",),
    "com.alibaba.android.rimet": ("钉钉", "DingTalk"),
    "com.whatsapp": ("WhatsApp",),
    "org.telegram.messenger": ("Telegram",),
    "org.thoughtcrime.securesms": ("Signal",),
}
PAYMENT_APPS = {
    "com.eg.android.AlipayGphone": ("支付宝", "Alipay"),
    "com.unionpay": ("云闪付", "UnionPay"),
    "cmb.pb": ("招商银行",),
    "com.cmbchina.ccd.pluto.cmbActivity": ("掌上生活",),
    "com.icbc": ("工商银行",),
    "com.chinamworld.main": ("建设银行",),
    "com.chinamworld.bocmbci": ("中国银行",),
    "com.android.bankabc": ("农业银行",),
    "com.bankcomm.Bankcomm": ("交通银行",),
    "com.google.android.apps.walletnfcrel": ("Google Wallet", "Wallet"),
    "com.paypal.android.p2pmobile": ("PayPal",),
}
_KNOWN = CHAT_APPS | PAYMENT_APPS
_PACKAGES = {name.casefold(): key for key, names in _KNOWN.items() for name in (key, *names)}

Package = Annotated[str, Field(min_length=1, max_length=200)]


class Apps(preferences.Preferences):
    group: ClassVar[str] = "phone apps"

    allowed: list[Package] = Field(default=[WECHAT, *PAYMENT_APPS], max_length=500)
    refused: list[Package] = Field(default=[])  # only their names, to offer them to the user


def package_of(app: str) -> str:
    return _PACKAGES.get(app.casefold(), app[:200])


def name_of(package: str) -> str:
    return _KNOWN.get(package, [package])[0]


def admits(tx: Tx, package: str) -> bool:
    apps = preferences.load(tx, Apps)
    if package in apps.allowed:
        return True
    if package not in apps.refused:
        allow(tx, package, False)
    return False


def allow(tx: Tx, app: str, is_allowed: bool) -> None:
    preferences.lock(tx)
    apps, package = preferences.load(tx, Apps), package_of(app)
    allowed, refused = (
        [each for each in old if each != package] for old in (apps.allowed, apps.refused)
    )
    (allowed if is_allowed else refused).append(package)
    preferences.change(tx, Apps, {"allowed": allowed, "refused": refused[-MAX_REFUSED:]})
