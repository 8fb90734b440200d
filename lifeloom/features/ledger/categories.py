"""The categories, and the words that place a merchant in one."""

import re
from functools import lru_cache
from typing import Literal

from lifeloom.core.language import marked
from lifeloom.features.ledger.sighting import Kind

Category = Literal[
    "dining", "groceries", "transport", "shopping", "housing", "utilities", "health",
    "entertainment", "subscriptions", "travel", "education", "insurance", "gifts", "cash", "fees",
    "salary", "interest", "other",
]  # fmt: skip
NAMES: dict[str, str] = {
    "dining": marked("Eating out"),
    "groceries": marked("Groceries"),
    "transport": marked("Transport"),
    "shopping": marked("Shopping"),
    "housing": marked("Housing"),
    "utilities": marked("Utilities and phone"),
    "health": marked("Health care"),
    "entertainment": marked("Leisure"),
    "subscriptions": marked("Subscriptions"),
    "travel": marked("Travel"),
    "education": marked("Education"),
    "insurance": marked("Insurance"),
    "gifts": marked("People and gifts"),
    "cash": marked("Cash"),
    "fees": marked("Fees and taxes"),
    "salary": marked("Salary"),
    "interest": marked("Interest and returns"),
    "other": marked("Other"),
}
# A Chinese word counts anywhere. An English one is a whole word, in which _ is a space.
_SPENDING = {
    "dining": "餐 饭 外卖 美食 咖啡 奶茶 喜茶 火锅 烧烤 米线 面馆 小吃 食堂 甜品 肯德基 麦当劳 "
    "金拱门 星巴克 瑞幸 必胜客 海底捞 蜜雪冰城 饿了么 拉扎斯 restaurant cafe coffee pizza burger "
    "sushi bakery grill diner pub bistro catering starbucks mcdonald kfc taco chipotle doordash "
    "grubhub deliveroo uber_eats swiggy zomato pret tim_horton dunkin dining lunch dinner",
    "groceries": "超市 便利 微超 生鲜 鲜生 买菜 水果 食品 盒马 永辉 沃尔玛 山姆 全家 罗森 "
    "supermarket grocery groceries walmart costco kroger safeway whole_food trader_joe tesco "
    "sainsbury aldi lidl asda waitrose woolworth coles carrefour rewe edeka 7-eleven bigbasket",
    "transport": "交通出行 地铁 公交 打车 出行 滴滴 出租车 加油 石化 石油 停车 高速 单车 铁路 "
    "火车 12306 高德 充电站 爱车 uber lyft taxi metro transit parking fuel petrol gas_station "
    "shell chevron exxon bp tfl mta railway amtrak trainline toll",
    "housing": "房租 房东 租金 物业 房贷 住房 自如 rent landlord mortgage hoa miete",
    "utilities": "电费 水费 燃气 电力 电网 国网 供电 自来水 话费 宽带 中国移动 中移动 联通 电信 "
    "缴费 electric electricity energy water utility utilities internet broadband comcast xfinity "
    "verizon at&t t-mobile vodafone airtel hydro british_gas pg&e",
    "health": "医院 医疗 药 诊所 体检 口腔 pharmacy hospital clinic dental dentist doctor medical "
    "cvs walgreens boots",
    "entertainment": "电影 影票 影城 游戏 健身 休闲娱乐 文化休闲 演出 门票 ktv cinema theatre "
    "theater steam playstation nintendo xbox gym fitness ticketmaster entertainment",
    "subscriptions": "会员 订阅 连续包月 爱奇艺 腾讯视频 优酷 网易云 哔哩哔哩 netflix spotify "
    "hulu disney youtube icloud apple.com dropbox adobe github jetbrains openai patreon "
    "subscription",
    "travel": "酒店 民宿 航空 机票 旅行 旅游 携程 去哪儿 飞猪 hotel airline airways airbnb "
    "booking.com expedia hilton marriott ryanair easyjet travel",
    "education": "学费 教育 培训 大学 学校 书店 课程 tuition school university college udemy "
    "coursera bookstore education",
    "insurance": "保险 保费 人寿 社保 insurance geico allstate",
    "gifts": "红包 转账 群收款 亲属卡 亲情卡 亲友 赞赏 公益 慈善 捐 汇款 donation charity gift "
    "zelle venmo e-tfr e-transfer",
    "cash": "取款 取现 atm cash_withdrawal",
    "fees": "手续费 服务费 年费 税 利息 fee tax irs hmrc interest overdraft",
    "shopping": "百货 服饰 数码 电器 家居 母婴 美容 网购 电脑 运动户外 优衣库 宜家 ikea uniqlo "
    "zara best_buy dollarama home_depot nike shopping merchandise",
}
_INCOME = {
    "salary": "工资 薪 代发 奖金 公积金 salary payroll wages paycheck gehalt",
    "interest": "利息 结息 收益 分红 返现 interest dividend cashback",
    "gifts": "红包 赞赏 gift",
}
# Shops that sell everything count only when nothing says what was bought.
_MARKETS = {
    "shopping": "京东 淘宝 天猫 拼多多 唯品会 电商 商城 旗舰店 amazon amzn ebay etsy target "
    "flipkart temu",
    "dining": "美团 三快",
}


class _Words:
    def __init__(self, table: dict[str, str]) -> None:
        self._categories = {
            word.replace("_", " "): name for name, words in table.items() for word in words.split()
        }
        words = sorted(self._categories, key=len, reverse=True)
        latin = "|".join(re.escape(word) for word in words if word.isascii())
        chinese = "|".join(word for word in words if not word.isascii())
        self._pattern = re.compile(rf"(?<![a-z0-9])({latin})s?(?![a-z])|({chinese})")
        self.find = lru_cache(8192)(self._find)

    def _find(self, text: str) -> str | None:
        found = self._pattern.search(text.lower())
        return self._categories[found[1] or found[2]] if found else None


@lru_cache(1)
def _tables() -> tuple[_Words, _Words, _Words]:
    return _Words(_SPENDING), _Words(_INCOME), _Words(_MARKETS)


def by_words(kind: Kind, merchant: str, hint: str = "", note: str = "") -> str | None:
    spending, income, markets = _tables()
    if kind == "income":
        return income.find(note) or income.find(merchant) or income.find(hint)
    found = spending.find(merchant) or spending.find(hint) or spending.find(note)
    return found or markets.find(merchant)
