"""Measuring processes, and printing figures beside their targets."""

import contextlib
import statistics
import time

import psutil

PARTS = ("API", "worker", "PostgreSQL", "Temporal")


def cpu_by_part(instance):
    """CPU seconds so far for each part, its children included, whether or not they have ended."""
    used = {"supervisor": sum(psutil.Process(instance.process.pid).cpu_times()[:2])}
    for name in PARTS:
        used[name] = _total(instance, name, lambda process: sum(process.cpu_times()[:4]))
    return used


def megabytes_by_part(instance):
    """Proportional set size."""
    used = {"supervisor": psutil.Process(instance.process.pid).memory_full_info().pss / 1e6}
    for name in PARTS:
        used[name] = _total(instance, name, lambda process: process.memory_full_info().pss / 1e6)
    return used


def _total(instance, name, measure):
    total = 0.0
    for process in [instance.part(name), *instance.part(name).children(recursive=True)]:
        with contextlib.suppress(psutil.Error):
            total += measure(process)
    return total


def milliseconds(action):
    started = time.perf_counter()
    action()
    return (time.perf_counter() - started) * 1000


def spread(samples):
    p95 = statistics.quantiles(samples, n=20, method="inclusive")[-1]
    return f"median {statistics.median(samples):.1f} ms, p95 {p95:.1f} ms"


def report(name, figure, target=None, is_met=True):
    verdict = f"  (target {target}: {'met' if is_met else 'MISSED'})" if target else ""
    print(f"{name}: {figure}{verdict}", flush=True)
