"""A metric as a card with its chart, for the health pages and the weekly report."""

from dataclasses import dataclass
from datetime import date

from markupsafe import Markup

from api.console.charts import chart
from lifeloom.core.accounts.users import language_for
from lifeloom.core.app import Tx
from lifeloom.core.language import Language, translate
from lifeloom.features.health import baselines, trends
from lifeloom.features.health.findings import SLOT_SECONDS
from lifeloom.features.health.metrics import MAIN, Metric, shown, unit_name
from lifeloom.features.health.models import Curve


@dataclass(frozen=True)
class Card:
    name: str
    title: str
    mean: str
    low: str
    high: str
    usual: str
    trend: trends.Trend
    chart: Markup


def card(tx: Tx, metric: Metric, start: date, end: date) -> Card | None:
    """None if the span has no value."""
    language, trend = language_for(tx), trends.trend(tx, metric, start, end)
    if not trend.days:
        return None
    usual = baselines.baseline(tx, metric, end)
    band = (usual.low, usual.high) if usual else None
    letters = 7 if trend.period == "month" else 10
    points = [
        (each.date.isoformat()[:letters], each.value and round(each.value, metric.digits))
        for each in trend.points
    ]
    title = translate(language, metric.title)
    is_amount = metric.is_total or metric.unit == "h"
    drawn = chart(points, title, "bars" if is_amount else "line", unit_name(language, metric), band)
    mean, low, high = (shown(language, metric, n or 0) for n in (trend.mean, trend.low, trend.high))
    bounds = " – ".join(shown(language, metric, each) for each in band or ())
    return Card(metric.name, title, mean, low, high, bounds, trend, drawn)


def cards(tx: Tx, start: date, end: date, metrics: list[Metric] = MAIN) -> list[Card]:
    return [each for metric in metrics if (each := card(tx, metric, start, end))]


def curve_chart(language: Language, metric: Metric, curve: Curve) -> Markup:
    minutes = (slot * SLOT_SECONDS // 60 for slot in range(len(curve)))
    points = [(f"{m // 60:02}:{m % 60:02}", n) for m, n in zip(minutes, curve, strict=True)]
    return chart(points, translate(language, metric.title), "line", unit_name(language, metric))
