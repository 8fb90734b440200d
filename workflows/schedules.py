"""The Temporal Schedules: the sweep, and each user's runs in their own zone."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import time, timedelta

from temporalio.client import (
    Client,
    Schedule,
    ScheduleActionStartWorkflow,
    ScheduleAlreadyRunningError,
    ScheduleCalendarSpec,
    ScheduleIntervalSpec,
    SchedulePolicy,
    ScheduleRange,
    ScheduleSpec,
    ScheduleUpdate,
    ScheduleUpdateInput,
)
from temporalio.service import RPCError, RPCStatusCode

from activities.runs import Run
from lifeloom.runs import Timetable
from lifeloom.services.sources.syncing import TICK
from workflows.policies import TASK_QUEUE

SWEEP_INTERVAL = timedelta(minutes=5)
HOUR, DAY = timedelta(hours=1), timedelta(days=1)
EVERY_DAY, MONDAY = ScheduleRange(0, 6), ScheduleRange(1)


async def ensure_sweep(client: Client) -> bool:
    """Whether it had to be created."""
    action = ScheduleActionStartWorkflow("Sweep", id="sweep", task_queue=TASK_QUEUE)
    spec = ScheduleSpec(intervals=[ScheduleIntervalSpec(SWEEP_INTERVAL)])
    return await _create(client, "sweep", _schedule(action, spec, SWEEP_INTERVAL))


async def follow_timetable(client: Client, user_id: int, timetable: Timetable) -> None:
    def daily(at: time, days: ScheduleRange = EVERY_DAY) -> ScheduleSpec:
        moment = ScheduleCalendarSpec(
            hour=[ScheduleRange(at.hour)], minute=[ScheduleRange(at.minute)], day_of_week=[days]
        )
        return ScheduleSpec(calendars=[moment], time_zone_name=timetable.zone)

    hourly = ScheduleSpec(intervals=[ScheduleIntervalSpec(HOUR, timetable.hourly_offset)])
    ticks = ScheduleSpec(intervals=[ScheduleIntervalSpec(TICK, timetable.hourly_offset % TICK)])
    for workflow, spec, period in (
        ("Reasoning", hourly, HOUR),
        ("Digest", daily(timetable.digest_at), DAY),
        ("Maintenance", daily(timetable.maintenance_at), DAY),
        ("Weekly", daily(timetable.weekly_at, MONDAY), 6 * DAY),
        ("Sync", ticks if timetable.has_sources else None, TICK),
    ):
        name = schedule_name(workflow, user_id)
        action = ScheduleActionStartWorkflow(workflow, Run(user_id), id=name, task_queue=TASK_QUEUE)
        if spec:
            await _put(client, name, _schedule(action, spec, period))
        else:
            await delete_schedule(client, name)


def schedule_name(run: str, user_id: int) -> str:
    return f"{run.lower()}-user-{user_id}"


def _schedule(
    action: ScheduleActionStartWorkflow, spec: ScheduleSpec, period: timedelta
) -> Schedule:
    # Runs missed during downtime collapse into one; the default would replay a year of them.
    return Schedule(action, spec, SchedulePolicy(catchup_window=period))


async def _create(client: Client, name: str, schedule: Schedule) -> bool:
    try:
        await client.create_schedule(name, schedule)
    except ScheduleAlreadyRunningError:
        return False
    return True


async def _put(client: Client, name: str, schedule: Schedule) -> None:
    """An update makes Temporal skip missed runs, so an unchanged schedule is left alone."""

    def updated(current: ScheduleUpdateInput) -> ScheduleUpdate | None:
        is_same = _timing(current.description.schedule.spec) == _timing(schedule.spec)
        return None if is_same else ScheduleUpdate(schedule)

    if not await _create(client, name, schedule):
        await client.get_schedule_handle(name).update(updated)


async def delete_schedule(client: Client, name: str) -> None:
    with unless_gone():
        await client.get_schedule_handle(name).delete()


@contextmanager
def unless_gone() -> Iterator[None]:
    try:
        yield
    except RPCError as error:
        if error.status != RPCStatusCode.NOT_FOUND:
            raise


def _timing(spec: ScheduleSpec) -> object:
    times = [(each.hour[0].start, each.minute[0].start) for each in spec.calendars]
    return times, [each.offset or timedelta() for each in spec.intervals], spec.time_zone_name or ""
