"""Reads from the user's message what a health tool needs, when the model gave it no arguments."""

import re
from datetime import date, timedelta

from lifeloom.core.accounts import users
from lifeloom.core.app import Tx
from lifeloom.features.health.metrics import METRICS, Metric
from lifeloom.services.chat.models import ChatMessage
from lifeloom.services.gateway.tool import Origin
from lifeloom.services.search.dates import periods

_DAY = timedelta(days=1)
_WORDS = {
    "resting_heart_rate": r"resting (heart|pulse|hr)|\brhr\b|静息心率",
    "hrv": r"\bhrv\b|heart rate variability|心率变异",
    "heart_rate": r"(?<!resting )heart rate(?! variab)|\bpulse\b|(?<!静息)心率(?!变异)",
    "sleep": r"\bsle(ep|pt|eping)\b|睡眠|睡得|睡了",
    "steps": r"\b(many|my|daily) steps\b|\bstep count|步数|多少步|几步",
    "stress": r"\bstress\b|压力",
    "body_battery": r"body battery|身体电量",
    "spo2": r"\bspo2\b|blood oxygen|血氧",
    "respiration": r"\brespirat|breathing rate|呼吸",
    "hydration": r"\bhydration\b|much water|喝了多少水|饮水",
    "floors": r"\bfloors\b|楼层|爬楼",
    "intensity_minutes": r"intensity minutes|强度(活动)?(分钟|时间)",
    "weight": r"\b(my|body) weight\b|\bI weigh\b|体重",
}
_METRIC = "|".join(_WORDS.values())
_ME = r"(?=.*(\b(I|my|me)\b|我|昨|今|最近|[本这上]个?[周月]))"
_ASKS = (
    r"(?=.*([?？]|\b(how|what|which|when|did|show|list|tell|trend)\b"
    r"|怎么样|怎样|如何|多少|多久|几|什么|哪些|吗|看看|查|趋势))"
)
_ONE_DAY = r"\b(today|yesterday|last night|this morning)\b|\d{4}-\d\d-\d\d|今天|今早|昨|前天"


def _cue(pattern: str) -> re.Pattern[str]:
    """A question about the user themselves, on one line."""
    return re.compile(rf"\A(?!.{{300}}){_ME}{_ASKS}{pattern}", re.I)


DAY_CUE = _cue(rf"(?=.*({_ONE_DAY})).*({_METRIC}|\bmy health\b|健康|身体状况)")
HISTORY_CUE = _cue(rf"(?!.*({_ONE_DAY})).*({_METRIC}|\bmy health\b|健康状况|健康数据)")
ACTIVITIES_CUE = _cue(
    r".*(\b(workouts?|work(ed)? out|exercised?|my (last |latest |longest )?(runs?|rides?|swims?)"
    r"|(far|much|often) (did|have) I (run|cycled?|sw[iu]m))\b|运动|锻炼|跑步|跑了|骑行|游泳)"
)
LOGS_CUE = _cue(
    r".*(\b((did|have) I (eat|drink|drunk|fast)(en|ed)?|my meals|supplements?|health log|alcohol"
    r"|been fasting)\b|[吃喝]了?(什么|啥|多少|几)|饮食记录|补剂|断食|喝酒)"
)
SYNC_CUE = re.compile(
    r"\A(please |can you |could you )?(sync|refresh|update|fetch)\b"
    r".{0,20}\b(garmin|health data|watch)\b"
    r"|\A(请|帮我)?(同步|刷新|更新).{0,8}(佳明|garmin|健康数据|手表)",
    re.I,
)


def message_of(tx: Tx, origin: Origin) -> ChatMessage | None:
    return tx.get(ChatMessage, origin.message_id) if origin.message_id else None


def _question(tx: Tx, origin: Origin) -> str:
    message = message_of(tx, origin)
    return message.content[:500] if message else ""


def metrics_asked(tx: Tx, origin: Origin) -> list[Metric]:
    text = _question(tx, origin)
    return [METRICS[name] for name, words in _WORDS.items() if re.search(words, text, re.I)]


def span_asked(tx: Tx, origin: Origin) -> tuple[date, date] | None:
    today, text = users.today(tx), _question(tx, origin)
    # A night counts for the day on which it ends, so yesterday's sleep is among today's figures.
    if re.search(r"last night|昨晚|昨夜|昨天.{0,3}睡", text, re.I):
        return today - _DAY, today
    if named := periods(text, today):
        return min(each.start for each in named), max(each.end for each in named) - _DAY
    return None
