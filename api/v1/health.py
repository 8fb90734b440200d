"""Health metrics, workouts, analysis, and posts from Health Auto Export."""

import io
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from typing import Annotated, Any
from uuid import UUID

from fastapi import Depends, Path, Request
from fastapi.concurrency import run_in_threadpool
from pydantic import Field, field_validator

from api.access import Reader, Sender
from api.routing import ReaderTx, Router
from api.v1.common import Paged, View
from api.v1.health_logs import LogView
from lifeloom.core.accounts import users
from lifeloom.core.clock import Day
from lifeloom.core.errors import InvalidError
from lifeloom.core.file_parts import ScratchFile
from lifeloom.core.paging import Page
from lifeloom.features.health import (
    auto_export_posts,
    baselines,
    comparisons,
    logs,
    queries,
    trends,
    workouts,
)
from lifeloom.features.health.baselines import Baseline, Departure
from lifeloom.features.health.metrics import METRICS, Metric, metric_named
from lifeloom.features.health.models import Origin

router = Router(prefix="/health", tags=["health"])
MAX_TREND_YEARS = 40
_JSON_BODY: dict[str, Any] = {"content": {"application/json": {"schema": {"type": "object"}}}}


async def _metric(name: Annotated[str, Path(max_length=60)]) -> Metric:
    return metric_named(name)


Named = Annotated[Metric, Depends(_metric)]


@dataclass(frozen=True)
class MetricInfo:
    name: str
    title: str
    unit: str


class Activity(View):
    id: UUID
    sport: str
    name: str
    started_at: datetime = Field(validation_alias="local_start")  # with the offset of its place
    day: date
    duration_seconds: float
    elapsed_seconds: float | None
    distance_meters: float | None
    ascent_meters: float | None
    calories: float | None
    average_heart_rate: float | None
    max_heart_rate: float | None
    source: str = Field(validation_alias="origin")
    event_id: UUID

    @field_validator("source", mode="before")
    @classmethod
    def _named(cls, origin: int | str) -> str:
        return Origin(origin).name.lower() if isinstance(origin, int) else origin


@dataclass(frozen=True)
class DayView:
    date: date
    metrics: dict[str, queries.Value]
    curves: dict[str, list[float | None]]  # for each quarter of an hour
    departures: list[Departure]
    activities: list[Activity]
    logs: list[LogView]


@dataclass(frozen=True)
class Analysis:
    baselines: list[Baseline]
    departures: list[Departure]  # of the last two weeks
    comparisons: list[comparisons.Comparison]


@router.get("/metrics")
def list_metrics(caller: Reader) -> Page[MetricInfo]:
    return Page([MetricInfo(each.name, each.title, each.unit) for each in METRICS.values()])


@router.get("/metrics/{name}")
def list_values(
    tx: ReaderTx, metric: Named, paging: Paged, start: Day | None = None, end: Day | None = None
) -> Page[queries.Value]:
    """One value a day, newest first, `end` included. A day without a measurement is left out."""
    queries.check_span(start, end)
    return queries.page_of_values(tx, metric, start or date.min, end or date.max, paging)


@router.get("/metrics/{name}/trend")
def get_trend(
    tx: ReaderTx, metric: Named, start: Day | None = None, end: Day | None = None
) -> trends.Trend:
    """Points for a chart: days, or the means of weeks or months. By default the last 30 days."""
    end = end or users.today(tx)
    queries.check_span(start := start or end - timedelta(days=29), end)
    if end.year - start.year > MAX_TREND_YEARS:
        raise InvalidError("A trend spans at most $n years. Shorten it.", n=MAX_TREND_YEARS)
    return trends.trend(tx, metric, start, end)


@router.get("/activities")
def list_activities(
    tx: ReaderTx, paging: Paged, start: Day | None = None, end: Day | None = None
) -> Page[Activity]:
    """Newest first, `end` included."""
    queries.check_span(start, end)
    return workouts.list_workouts(tx, paging, start, end).map(Activity.model_validate)


@router.get("/days/{day}")
def get_day(tx: ReaderTx, day: Day) -> DayView:
    return DayView(
        day,
        queries.days(tx, [day]).get(day, {}),
        queries.curves(tx, day),
        baselines.departures(tx, day, day),
        [Activity.model_validate(each) for each in workouts.between(tx, day, day)],
        [LogView.model_validate(each) for each in logs.between(tx, day, day)],
    )


@router.get("/analysis")
def get_analysis(tx: ReaderTx, end: Day | None = None) -> Analysis:
    """What is usual, what departed from it, and comparisons across sources."""
    end = end or users.today(tx)
    return Analysis(
        [usual for each in METRICS.values() if (usual := baselines.baseline(tx, each, end))],
        baselines.departures(tx, end - timedelta(days=13), end),
        comparisons.compare(tx, end),
    )


@router.post("/auto-export", openapi_extra={"requestBody": _JSON_BODY})
async def receive_auto_export(caller: Sender, request: Request) -> auto_export_posts.Received:
    """The target of a REST automation in Health Auto Export. Posting again repeats nothing."""

    def receive() -> auto_export_posts.Received:
        with caller.transaction() as tx:
            return auto_export_posts.receive(tx, body)

    with io.BufferedRandom(ScratchFile(caller.app.settings.home)) as body:
        async for part in request.stream():
            body.write(part)
        return await run_in_threadpool(receive)
