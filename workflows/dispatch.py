"""Turns committed tasks into running workflows, and settings into schedules."""

import asyncio
import contextlib
import logging
from collections import defaultdict, deque
from collections.abc import Awaitable, Callable
from datetime import datetime, timedelta

from sqlalchemy.exc import NoResultFound
from temporalio.client import Client
from temporalio.common import WorkflowIDConflictPolicy
from temporalio.service import RPCError

from activities.steps import Work
from lifeloom.core import admission, clock, metrics, runs
from lifeloom.core.accounts.users import all_user_ids, is_open
from lifeloom.core.admission import Round, Start
from lifeloom.core.announcements import WORKER, announcements
from lifeloom.core.app import SYSTEM, App
from lifeloom.core.columns import new_id
from lifeloom.core.jobs import jobs
from lifeloom.core.logs import describe
from lifeloom.core.outbox import SETTINGS_TOPIC, WORK_TOPIC, Urgency
from lifeloom.services import zone_change
from workflows.policies import TASK_QUEUE
from workflows.retiring import USER, retire
from workflows.schedules import ensure_sweep, follow_timetable, type_of

PAUSE_SECONDS = 0.02  # between two rounds, so that news in a burst is taken together
RETRY_SECONDS = 2
CHECK_SECONDS = 60
EAGER_BATCHES = 3  # in quick succession; after these, a trickle is left to gather

type Duty = Callable[[int], Awaitable[datetime | None]]  # for a user; returns when to do it again

log = logging.getLogger(__name__)


class Dispatcher:
    def __init__(self, app: App, client: Client) -> None:
        self._app, self._client = app, client
        self._news: dict[tuple[Duty, int], asyncio.Event] = {}
        self._timetables: dict[int, runs.Timetable] = {}
        self._batches = defaultdict[int, dict[str, deque[datetime]]](dict)  # when the last began
        self._group = asyncio.TaskGroup()

    async def run(self) -> None:
        async with self._group:
            self._group.create_task(self._listen())
            self._group.create_task(self._watch_temporal())
            self._group.create_task(metrics.keep_flushing(self._app.engine))

    async def _listen(self) -> None:
        async for news in announcements(self._app.database_url, WORKER):
            if news is None:
                self._want(self._recover, SYSTEM)
            elif news.topic == WORK_TOPIC:
                self._want(self._start_work, news.user_id)
            elif news.topic == SETTINGS_TOPIC:
                self._want(self._follow_settings, news.user_id)

    async def _watch_temporal(self) -> None:
        """A schedule that had to be created means that Temporal is new or lost its state."""
        while True:
            try:
                if await ensure_sweep(self._client):
                    self._want(self._recover, SYSTEM)
                metrics.CHECKS.add("done")
            except RPCError as error:
                metrics.CHECKS.add("failed")
                log.warning("could not check the schedules: %s", describe(error))
            await asyncio.sleep(CHECK_SECONDS)

    def _want(self, duty: Duty, user_id: int) -> None:
        if (duty, user_id) not in self._news:
            self._news[duty, user_id] = asyncio.Event()
            self._group.create_task(self._serve(duty, user_id))
        self._news[duty, user_id].set()

    async def _serve(self, duty: Duty, user_id: int) -> None:
        """Does a duty for as long as there is news for it, or it asks to be done again."""
        news, again_at = self._news[duty, user_id], None
        while news.is_set() or again_at:
            with contextlib.suppress(TimeoutError):
                seconds = (again_at - clock.now()).total_seconds() if again_at else None
                await asyncio.wait_for(news.wait(), seconds)
            news.clear()
            try:
                again_at = await duty(user_id)
            except NoResultFound:
                again_at = None  # the user was deleted meanwhile
            except Exception as error:  # noqa: BLE001 - one user's trouble must not stop the rest
                log.warning("could not start work: %s", describe(error))
                await asyncio.sleep(RETRY_SECONDS)
                news.set()
                if duty == self._start_work and isinstance(error, RPCError):
                    self._want(self._recover, SYSTEM)  # a task may name a run that never began
            await asyncio.sleep(PAUSE_SECONDS)
        del self._news[duty, user_id]

    async def _start_work(self, user_id: int) -> datetime | None:
        begun = self._batches[user_id]
        gathering = {
            kind: times[0] + timedelta(seconds=EAGER_BATCHES * jobs()[kind].gather_seconds)
            for kind, times in begun.items()
            if len(times) == EAGER_BATCHES
        }

        def admit() -> Round:
            with self._app.transaction(user_id, is_durable=False) as tx:
                return admission.admit(tx, gathering)

        admitted = await asyncio.to_thread(admit)
        for start in admitted.starts:
            begun.setdefault(start.job.kind, deque(maxlen=EAGER_BATCHES)).append(clock.now())
            await self._start(user_id, start)
        return admitted.again_at

    async def _start(self, user_id: int, start: Start) -> None:
        """A timer that is running is woken. Any other run of this id holds nothing any more."""
        job, conflict = start.job, WorkflowIDConflictPolicy
        # A user has few workflows but those that read files, so these go ahead of any import.
        urgency = start.urgency if job.workflow in ("upload", "import") else Urgency.QUICK.value
        await self._client.start_workflow(
            type_of(job),
            Work(user_id, job.kind, start.subjects, urgency),
            id=start.workflow_id,
            task_queue=TASK_QUEUE,
            id_conflict_policy=conflict.USE_EXISTING
            if job.is_timer
            else conflict.TERMINATE_EXISTING,
            start_signal="wake" if job.is_timer else None,
            request_eager_start=not job.is_timer,
            memo={USER: user_id},
        )

    async def _follow_settings(self, user_id: int) -> None:
        def read() -> runs.Timetable:
            with self._app.transaction(user_id) as tx:
                zone_change.follow(tx)
                runs.catch_up(tx)
                return runs.timetable_of(tx)

        if not await asyncio.to_thread(is_open, self._app, user_id):
            self._timetables.pop(user_id, None)
            await retire(self._app, self._client, user_id)
        elif self._timetables.get(user_id) != (timetable := await asyncio.to_thread(read)):
            await follow_timetable(self._client, user_id, timetable)
            self._timetables[user_id] = timetable

    async def _recover(self, _: int) -> None:
        """After news may have been missed, or Temporal has forgotten what it knew."""
        await retire(self._app, self._client)
        await self._client.start_workflow("Sweep", id=f"sweep-{new_id()}", task_queue=TASK_QUEUE)
        self._timetables.clear()
        for user_id in await asyncio.to_thread(all_user_ids, self._app):
            self._want(self._start_work, user_id)
            self._want(self._follow_settings, user_id)
