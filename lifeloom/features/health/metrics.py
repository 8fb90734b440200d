"""Every daily metric: its unit, and the values that can be real."""

from dataclasses import dataclass

from lifeloom.core.errors import NotFoundError
from lifeloom.core.language import Language, marked, translate


@dataclass(frozen=True)
class Metric:
    name: str
    title: str  # marked
    unit: str
    low: float  # anything outside low..high is a device's placeholder
    high: float
    digits: int = 0  # shown
    is_total: bool = False  # grows through the day
    is_nightly: bool = False  # known on waking, so today's value is complete
    noise: float = 0  # the least spread that a baseline assumes; 0: departures are not looked for
    part_of: str | None = None  # shown with this metric


def _night(name: str, title: str, unit: str, low: float, high: float, digits: int = 0) -> Metric:
    return Metric(name, title, unit, low, high, digits, is_nightly=True, part_of="sleep")


def _total(name: str, title: str, unit: str, high: float, part_of: str | None = None) -> Metric:
    return Metric(name, title, unit, 0, high, is_total=True, part_of=part_of)


_ALL = [
    Metric("sleep", marked("Sleep"), "h", 0.01, 24, 1, is_nightly=True, noise=0.4),
    Metric("steps", marked("Steps"), "steps", 1, 300_000, is_total=True, noise=1000),
    Metric(
        "resting_heart_rate", marked("Resting heart rate"), "bpm", 20, 200, is_nightly=True, noise=2
    ),
    Metric("hrv", marked("HRV"), "ms", 1, 500, is_nightly=True, noise=3),
    Metric("stress", marked("Stress"), "score", 1, 100, noise=4),
    Metric("body_battery", marked("Body Battery"), "score", 1, 100, noise=6),
    Metric("heart_rate", marked("Heart rate"), "bpm", 20, 250),
    Metric("spo2", marked("Blood oxygen"), "%", 50, 100, noise=1),
    Metric("respiration", marked("Respiration"), "breaths/min", 3, 80, 1, noise=0.7),
    _total("intensity_minutes", marked("Intensity minutes"), "min", 2880),
    _total("floors", marked("Floors"), "floors", 5000),
    Metric("hydration", marked("Hydration"), "ml", 1, 30_000, is_total=True),
    Metric("weight", marked("Weight"), "kg", 1, 600, 1, is_nightly=True, noise=0.7),
    _night("sleep_score", marked("Sleep score"), "score", 1, 100),
    _night("sleep_deep", marked("Deep sleep"), "h", 0, 24, 1),
    _night("sleep_light", marked("Light sleep"), "h", 0, 24, 1),
    _night("sleep_rem", marked("REM sleep"), "h", 0, 24, 1),
    _night("sleep_awake", marked("Awake at night"), "h", 0, 24, 1),
    _night("in_bed", marked("Time in bed"), "h", 0.01, 24, 1),
    _night("sleep_spo2", marked("Blood oxygen in sleep"), "%", 50, 100),
    _night("sleep_respiration", marked("Respiration in sleep"), "breaths/min", 3, 80, 1),
    _night("sleep_stress", marked("Stress in sleep"), "score", 1, 100),
    _night("sleep_recharge", marked("Body Battery gained in sleep"), "score", -100, 100),
    Metric("distance", marked("Distance"), "km", 0.001, 1000, 1, is_total=True, part_of="steps"),
    Metric(
        "active_calories", marked("Active energy"), "kcal", 1, 3e4, is_total=True, part_of="steps"
    ),
    Metric("heart_rate_min", marked("Lowest heart rate"), "bpm", 20, 250, part_of="heart_rate"),
    Metric("heart_rate_max", marked("Highest heart rate"), "bpm", 20, 250, part_of="heart_rate"),
    Metric("stress_max", marked("Highest stress"), "score", 1, 100, part_of="stress"),
    Metric(
        "body_battery_min", marked("Lowest Body Battery"), "score", 1, 100, part_of="body_battery"
    ),
    Metric("spo2_min", marked("Lowest blood oxygen"), "%", 50, 100, part_of="spo2"),
    _total("moderate_minutes", marked("Moderate minutes"), "min", 1440, "intensity_minutes"),
    _total("vigorous_minutes", marked("Vigorous minutes"), "min", 1440, "intensity_minutes"),
    Metric("body_fat", marked("Body fat"), "%", 1, 80, 1, is_nightly=True, part_of="weight"),
]
METRICS = {metric.name: metric for metric in _ALL}
MAIN = [metric for metric in _ALL if metric.part_of is None]
_UNITS = {
    "h": marked("h"),
    "min": marked("min"),
    "bpm": marked("bpm"),
    "breaths/min": marked("breaths/min"),
    "steps": "",
    "floors": "",
    "score": "",
}


def metric_named(name: str) -> Metric:
    if metric := METRICS.get("_".join(name.lower().replace("-", " ").split())):
        return metric
    raise NotFoundError("There is no such metric. Use one of: $names.", names=", ".join(METRICS))


def unit_name(language: Language, metric: Metric) -> str:
    return translate(language, _UNITS.get(metric.unit, metric.unit))


def duration(language: Language, seconds: float) -> str:
    if 0 < seconds < 60:
        return translate(language, "$seconds s", seconds=round(seconds))
    hours, minutes = divmod(round(seconds / 60), 60)
    if not hours:
        return translate(language, "$minutes min", minutes=minutes)
    return translate(language, "$hours h $minutes min", hours=hours, minutes=minutes)


def shown(language: Language, metric: Metric, value: float) -> str:
    if metric.unit == "h":
        return duration(language, value * 3600)
    unit = unit_name(language, metric)
    return f"{value:,.{metric.digits}f}{'' if unit in ('', '%') else ' '}{unit}"
