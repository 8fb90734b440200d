"""The instance's metrics, in Prometheus's text format."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import accumulate

from prometheus_client import generate_latest
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, HistogramMetricFamily
from prometheus_client.metrics_core import Metric
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

from lifeloom.core import clock, metrics
from lifeloom.core.app import SYSTEM, App, Tx

PREFIX = "lifeloom_"


def exposition(app: App) -> bytes:
    metrics.flush(app.engine)
    return generate_latest(_FromDatabase(app))


class _FromDatabase(Collector):
    def __init__(self, app: App) -> None:
        self._app = app

    def collect(self) -> list[Metric]:
        with self._app.transaction(SYSTEM) as system:
            return [*_counted(system), *_gauges(system)]


def _counted(system: Tx) -> Iterator[Metric]:
    saved = defaultdict[str, dict[tuple[str, ...], dict[int, float]]](dict)
    for name, labels, bucket, value in system.sql("SELECT * FROM counters ORDER BY 1, 2"):
        saved[name].setdefault(tuple(labels), {})[bucket] = value
    for metric in metrics.ALL:
        series = saved[metric.name].items()
        if isinstance(metric, metrics.Counter):
            counter = CounterMetricFamily(PREFIX + metric.name, metric.about, labels=metric.labels)
            for labels, values in series:
                counter.add_metric(labels, values[metrics.SUM])
            yield counter
            continue
        histogram = HistogramMetricFamily(PREFIX + metric.name, metric.about, labels=metric.labels)
        for labels, values in series:
            counts = accumulate(values.get(number, 0) for number in range(len(metrics.BOUNDS)))
            buckets = list(zip(map(floatToGoString, metrics.BOUNDS), counts, strict=True))
            histogram.add_metric(labels, buckets, values[metrics.SUM])
        yield histogram


def _gauges(system: Tx) -> Iterator[Metric]:
    tasks = GaugeMetricFamily(f"{PREFIX}tasks", "Unfinished work.", labels=("kind", "state"))
    for kind, state, number in system.sql(
        "SELECT kind, CASE WHEN due_at <= %s THEN 'due' ELSE 'later' END, count(*) FROM outbox "
        "GROUP BY 1, 2 UNION ALL SELECT kind, 'failed', count(*) FROM failures GROUP BY 1",
        clock.now(),
    ):
        tasks.add_metric((kind, state), number)
    yield tasks
    users, size = system.sql(
        "SELECT count(*), pg_database_size(current_database()) FROM users WHERE NOT is_closed"
    ).one()
    yield GaugeMetricFamily(f"{PREFIX}users", "Accounts, the owner's included.", users)
    yield GaugeMetricFamily(f"{PREFIX}database_bytes", "The size of the database.", size)
