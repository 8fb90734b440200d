"""The Temporal Schedules: the sweep, and each user's runs in their own zone."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta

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

from activities.steps import Work
from lifeloom.core.jobs import Job, Timing, jobs
from lifeloom.core.runs import Timetable
from workflows.policies import TASK_QUEUE

SWEEP_INTERVAL = timedelta(minutes=5)


async def ensure_sweep(client: Client) -> bool:
    """Whether it had to be created."""
    action = ScheduleActionStartWorkflow("Sweep", id="sweep", task_queue=TASK_QUEUE)
    spec = ScheduleSpec(intervals=[ScheduleIntervalSpec(SWEEP_INTERVAL)])
    return await _put(client, "sweep", _schedule(action, spec, SWEEP_INTERVAL))


async def follow_timetable(client: Client, user_id: int, timetable: Timetable) -> None:
    for kind, timing in timetable.timings.items():
        name = schedule_name(kind, user_id)
        if timing is None:
            await delete_schedule(client, name)
            continue
        action = ScheduleActionStartWorkflow(
            type_of(jobs()[kind]), Work(user_id, kind), id=name, task_queue=TASK_QUEUE
        )
        await _put(client, name, _schedule(action, _spec(timing, timetable), timing.period))


def type_of(job: Job) -> str:
    return job.name.title().replace("_", "")


def schedule_name(kind: str, user_id: int) -> str:
    return f"{kind}-user-{user_id}"


def _spec(timing: Timing, timetable: Timetable) -> ScheduleSpec:
    if timing.at is None:
        interval = ScheduleIntervalSpec(timing.period, timetable.offset % timing.period)
        return ScheduleSpec(intervals=[interval])
    moment = ScheduleCalendarSpec(
        hour=[ScheduleRange(timing.at.hour)],
        minute=[ScheduleRange(timing.at.minute)],
        day_of_week=[ScheduleRange(timing.weekday) if timing.weekday else ScheduleRange(0, 6)],
    )
    return ScheduleSpec(calendars=[moment], time_zone_name=timetable.zone)


def _schedule(
    action: ScheduleActionStartWorkflow, spec: ScheduleSpec, period: timedelta
) -> Schedule:
    # Runs missed during downtime collapse into one; the default would replay a year of them.
    return Schedule(action, spec, SchedulePolicy(catchup_window=period))


async def _put(client: Client, name: str, schedule: Schedule) -> bool:
    """Whether it is new. An update skips missed runs, so an unchanged schedule is left alone."""

    def updated(current: ScheduleUpdateInput) -> ScheduleUpdate | None:
        is_same = _essence(current.description.schedule) == _essence(schedule)
        return None if is_same else ScheduleUpdate(schedule)

    try:
        await client.create_schedule(name, schedule)
    except ScheduleAlreadyRunningError:
        await client.get_schedule_handle(name).update(updated)
        return False
    return True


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


def _essence(schedule: Schedule) -> object:
    """What the server gives back as it was given."""
    spec = schedule.spec
    times = [(each.hour[0].start, each.minute[0].start) for each in spec.calendars]
    offsets = [each.offset or timedelta() for each in spec.intervals]
    return times, offsets, spec.time_zone_name or "", getattr(schedule.action, "task_queue", None)
