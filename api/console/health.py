"""The health pages."""

from collections.abc import Callable
from datetime import date, datetime, timedelta
from functools import partial
from typing import Any, Literal
from uuid import UUID

from babel.dates import format_date
from fastapi import Response

from api.console.health_charts import card, cards, curve_chart
from api.console.rendering import render
from api.routing import FullTx, Router
from api.v1.common import Paged
from api.v1.health import Named
from api.v1.health_garmin import list_syncs
from lifeloom.core.accounts import users
from lifeloom.core.accounts.users import language_for
from lifeloom.core.app import Tx
from lifeloom.core.clock import Day
from lifeloom.core.language import Language
from lifeloom.core.paging import Paging
from lifeloom.features.health import baselines, comparisons, logs, queries, workouts
from lifeloom.features.health.event_texts import workout_figures
from lifeloom.features.health.garmin import connector, raw_replies
from lifeloom.features.health.metrics import MAIN, METRICS, Metric, shown
from lifeloom.features.health.sports import sport_title
from lifeloom.services.sources import managing

router = Router(prefix="/health")
Span = Literal["week", "month", "year", "5years"]
_DAYS: dict[Span, int] = {"week": 7, "month": 30, "year": 365, "5years": 1826}
_DAY = timedelta(days=1)


def _local_time(language: Language, moment: datetime) -> str:
    """On the clock of the place where it happened."""
    return f"{format_date(moment.date(), locale=language)} {moment:%H:%M}"


def _page(tx: Tx, template: str, **values: Any) -> Response:
    wording: dict[str, Callable[..., object]] = {
        "shown": shown,
        "local_time": _local_time,
        "sport_title": sport_title,
        "workout_figures": workout_figures,
        "log_detail": logs.detail,
        "departure_text": baselines.worded,
        "subject_of": comparisons.subject,
        "result_of": comparisons.result,
        "curve_chart": curve_chart,
    }
    bound = {name: partial(word, language_for(tx)) for name, word in wording.items()}
    return render(
        tx, f"health/{template}.html", metrics=METRICS, log_titles=logs.TITLES, **bound, **values
    )


def _window(tx: Tx, span: Span, end: date | None, metric: Metric | None = None) -> dict[str, Any]:
    """It ends on the latest day with data, so that an old export does not open on nothing."""
    latest, length = queries.latest_day(tx, metric) or users.today(tx), _DAYS[span] * _DAY
    end = end or latest
    later = min(end + length, latest) if end < latest else None
    start = end - length + _DAY
    return {"span": span, "start": start, "end": end, "earlier": end - length, "later": later}


@router.get("")
def overview_page(tx: FullTx, span: Span = "month", end: Day | None = None) -> Response:
    window = _window(tx, span, end)
    start, last = window["start"], window["end"]
    return _page(
        tx,
        "overview",
        window=window,
        has_data=queries.has_data(tx),
        cards=cards(tx, start, last),
        departures=baselines.departures(tx, last - 6 * _DAY, last)[:4],
        comparisons=comparisons.compare(tx, last),
        workouts=workouts.list_workouts(tx, Paging(limit=3)).items,
        accounts=managing.views(tx, managing.sources_of(tx, connector.KIND), language_for(tx)),
    )


@router.get("/metrics/{name}")
def metric_page(
    tx: FullTx, metric: Named, span: Span = "month", end: Day | None = None
) -> Response:
    window = _window(tx, span, end, metric)
    start, last = window["start"], window["end"]
    return _page(
        tx,
        "metric",
        window=window,
        metric=metric,
        card=card(tx, metric, start, last),
        parts=[
            each
            for each in METRICS.values()
            if each != metric and (metric.part_of or metric.name) in (each.name, each.part_of)
        ],
        values=queries.values(tx, metric, start, last, Paging(limit=31)),
    )


@router.get("/days/{day}")
def day_page(tx: FullTx, day: Day) -> Response:
    values = queries.days(tx, [day]).get(day, {})
    groups = {
        main: [name for name in values if METRICS[name].part_of == main.name] for main in MAIN
    }
    return _page(
        tx,
        "day",
        day=day,
        earlier=day - _DAY,
        later=day + _DAY if day < users.today(tx) else None,
        values=values,
        groups={main: parts for main, parts in groups.items() if parts or main.name in values},
        curves=queries.curves(tx, day),
        departures=baselines.departures(tx, day, day),
        workouts=workouts.between(tx, day, day),
        entries=logs.between(tx, day, day),
    )


@router.get("/workouts")
def workouts_page(tx: FullTx, paging: Paged) -> Response:
    return _page(tx, "workouts", page=workouts.list_workouts(tx, paging))


@router.get("/log")
def log_page(tx: FullTx, paging: Paged) -> Response:
    page = logs.list_logs(tx, paging)
    saved = {each.id: logs.Entry.model_validate(each).model_dump_json() for each in page.items}
    return _page(tx, "log", page=page, saved=saved)


@router.get("/connect")
def connect_page(tx: FullTx, source: UUID | None = None) -> Response:
    accounts = managing.views(tx, managing.sources_of(tx, connector.KIND), language_for(tx))
    again = (each for each in accounts if each.id == source or each.state == "needs_sign_in")
    return _page(
        tx,
        "connect",
        accounts=accounts,
        again=next(again, None),
        syncs=list_syncs(tx, Paging(limit=10)).items,
        has_replies=raw_replies.has_replies(tx),
        address=f"{tx.app.settings.url}/api/v1/health/auto-export",
    )
