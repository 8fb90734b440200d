"""How a workflow takes a step, and what becomes of its tasks when one fails."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Awaitable, Callable
from typing import Any

from temporalio import workflow
from temporalio.common import Priority, RetryPolicy
from temporalio.exceptions import ActivityError, ApplicationError
from temporalio.exceptions import TimeoutError as ActivityTimeoutError

from workflows.policies import BRIEF, HEARTBEAT, LONG, PATIENT, USUAL

with workflow.unsafe.imports_passed_through():
    from activities.steps import LONGEST_PAUSE, OUTAGE, PUT_OFF, Work
    from activities.tasks import TaskSteps

type Step[T] = Callable[..., T] | str


async def attempt[T](
    step: Step[T], work: Work, *more: object, retry: RetryPolicy = USUAL, queue: str | None = None
) -> T:
    """Run an activity under its retry policy, and anew for as long as an outage lasts."""
    while True:
        if workflow.info().is_continue_as_new_suggested():
            workflow.continue_as_new(workflow.instance().work)  # no step repeats what is done
        try:
            result: T = await workflow.execute_activity(
                step,
                args=[work, *more],
                task_queue=queue,
                start_to_close_timeout=LONG,
                heartbeat_timeout=HEARTBEAT,
                retry_policy=retry,
                priority=Priority(priority_key=work.urgency),
            )
            return result
        except ActivityError as error:
            if not (isinstance(cause := error.cause, ApplicationError) and cause.type == OUTAGE):
                raise
        await workflow.sleep(cause.next_retry_delay or LONGEST_PAUSE, summary="outage")


async def take[T](
    step: Step[T], work: Work, *more: object, retry: RetryPolicy = USUAL, queue: str | None = None
) -> T:
    """Like `attempt`, with a failure put on record for the user."""
    try:
        return await attempt(step, work, *more, retry=retry, queue=queue)
    except ActivityError as error:
        await record_failure(work, error)
        raise


async def record_failure(work: Work, error: ActivityError) -> None:
    if failure_type(error) != PUT_OFF:
        await briefly(TaskSteps.record_failure, work, isinstance(error.cause, ActivityTimeoutError))


async def briefly[T](step: Callable[..., T], *arguments: object) -> T:
    """For a moment's bookkeeping, which needs no trip through the server."""
    return await workflow.execute_local_activity_method(
        step, args=arguments, start_to_close_timeout=BRIEF, retry_policy=PATIENT
    )


def failure_type(error: ActivityError) -> str | None:
    return error.cause.type if isinstance(error.cause, ApplicationError) else None


class Pipeline:
    """A workflow that holds tasks of the outbox."""

    work: Work

    @contextlib.asynccontextmanager
    async def holding(self, work: Work) -> AsyncIterator[None]:
        """A failure ends the workflow as Failed. Work that is put off only ends it."""
        self.work = work
        try:
            yield
        except ActivityError as error:
            await briefly(TaskSteps.return_to_outbox, work)
            if failure_type(error) != PUT_OFF:
                raise


class Timer(Pipeline):
    """A workflow that waits for a moment which the user may change."""

    woken = False

    @workflow.signal
    def wake(self) -> None:
        """Decides nothing: what to do is read from the database."""
        self.woken = True

    async def wait(self, seconds_left: Callable[..., float | None], work: Work) -> None:
        while True:
            self.woken = False
            if (seconds := await briefly(seconds_left, work)) is None:
                return
            with contextlib.suppress(TimeoutError):
                await workflow.wait_condition(lambda: self.woken, timeout=seconds)


async def side_by_side(*steps: Awaitable[Any]) -> None:
    """One step's failure does not cut the others short."""
    for outcome in await asyncio.gather(*steps, return_exceptions=True):
        if isinstance(outcome, BaseException):
            raise outcome
