"""Turns committed tasks into running workflows, and settings into schedules."""

import asyncio
import logging
from uuid import UUID

from sqlalchemy.exc import NoResultFound, SQLAlchemyError
from temporalio.client import Client
from temporalio.service import RPCError

from activities.backlog import Queue, Subject
from lifeloom import runs
from lifeloom.core import backlog, metrics
from lifeloom.core.accounts.users import all_user_ids, is_open
from lifeloom.core.announcements import WORKER, announcements
from lifeloom.core.app import SYSTEM, App
from lifeloom.core.logs import describe
from lifeloom.core.outbox import EVERY_KIND, QUEUE_TOPIC
from lifeloom.services.gateway import approvals
from workflows.policies import TASK_QUEUE
from workflows.retiring import USER, retire
from workflows.schedules import ensure_sweep, follow_timetable

FIRST_PAUSE_SECONDS = 0.25
LONGEST_PAUSE_SECONDS = 2
POURING = 2  # pieces of news within one pause; a sender that waits for each result makes one
CHECK_SECONDS = 60
# Kinds of task that get a workflow each, named `KIND-SUBJECT`. Each takes a `wake` signal.
OWN_WORKFLOWS = {approvals.TASK_KIND: "Approval"} | {kind: kind.capitalize() for kind in runs.RUNS}
EVERYTHING = Queue(SYSTEM, EVERY_KIND)

log = logging.getLogger(__name__)


class Dispatcher:
    """Wakes a queue's workflow when a commit announces it, starting it if need be."""

    def __init__(self, app: App, client: Client) -> None:
        self._app = app
        self._client = client
        self._wanted: dict[Queue, int] = {}  # for each queue being woken, how much news is left
        self._timetables: dict[int, runs.Timetable] = {}
        self._group = asyncio.TaskGroup()

    async def run(self) -> None:
        async with self._group:
            self._group.create_task(self._listen())
            self._group.create_task(self._watch_temporal())
            self._group.create_task(metrics.keep_flushing(self._app.engine))

    def _want(self, queue: Queue) -> None:
        if queue not in self._wanted:
            self._group.create_task(self._deliver(queue))
        self._wanted[queue] = self._wanted.get(queue, 0) + 1

    async def _listen(self) -> None:
        async for news in announcements(self._app.database_url, WORKER):
            if news is None:
                self._want(EVERYTHING)
            elif news.topic.startswith(QUEUE_TOPIC):
                self._want(Queue(news.user_id, news.topic.removeprefix(QUEUE_TOPIC)))

    async def _deliver(self, queue: Queue) -> None:
        """The first news goes at once. While more pours in, as in an import, it is batched."""
        pause = FIRST_PAUSE_SECONDS
        while self._wanted[queue]:
            self._wanted[queue] = 0
            try:
                await self._wake(queue)
            except (RPCError, SQLAlchemyError) as error:
                log.warning("could not start work: %s", describe(error))
                self._wanted[queue] += POURING
            await asyncio.sleep(pause)
            is_pouring = self._wanted[queue] >= POURING
            pause = min(2 * pause, LONGEST_PAUSE_SECONDS) if is_pouring else FIRST_PAUSE_SECONDS
        del self._wanted[queue]

    async def _wake(self, queue: Queue) -> None:
        kind, _, subject = queue.kind.partition(" ")
        if kind == EVERY_KIND and queue != EVERYTHING and not await self._is_open(queue.user_id):
            self._timetables.pop(queue.user_id, None)
            await retire(self._app, self._client, queue.user_id)
        elif kind == EVERY_KIND:
            for found in await asyncio.to_thread(backlog.open_queues, self._app, queue.user_id):
                await self._wake(Queue(*found))
            await self._follow_timetables(queue.user_id)
            if queue == EVERYTHING:
                await retire(self._app, self._client)
        elif kind in OWN_WORKFLOWS:
            user_id = queue.user_id
            subjects = (
                [UUID(subject)]
                if subject
                else await asyncio.to_thread(backlog.open_subjects, self._app, user_id, kind)
            )
            for each in subjects:
                await self._signal(OWN_WORKFLOWS[kind], Subject(user_id, each), f"{kind}-{each}")
        else:
            await self._signal("Backlog", queue, queue.workflow_id)

    async def _is_open(self, user_id: int) -> bool:
        return await asyncio.to_thread(is_open, self._app, user_id)

    async def _follow_timetables(self, user_id: int) -> None:
        """Bring schedules in line with settings, for one user or for all."""

        def read(user_id: int) -> runs.Timetable:
            with self._app.transaction(user_id) as tx:
                runs.catch_up(tx)
                return runs.timetable_of(tx)

        is_all = user_id == SYSTEM
        for each in await asyncio.to_thread(all_user_ids, self._app) if is_all else [user_id]:
            try:
                timetable = await asyncio.to_thread(read, each)
            except NoResultFound:
                continue  # deleted meanwhile
            if is_all or self._timetables.get(each) != timetable:
                await follow_timetable(self._client, each, timetable)
                self._timetables[each] = timetable

    async def _signal(self, workflow: str, argument: Queue | Subject, workflow_id: str) -> None:
        await self._client.start_workflow(
            workflow,
            argument,
            id=workflow_id,
            task_queue=TASK_QUEUE,
            start_signal="wake",
            memo={USER: argument.user_id},
        )

    async def _watch_temporal(self) -> None:
        """A schedule that had to be created means that Temporal is new or lost its state."""
        while True:
            try:
                if await ensure_sweep(self._client):
                    self._want(EVERYTHING)
                metrics.CHECKS.add("done")
            except RPCError as error:
                metrics.CHECKS.add("failed")
                log.warning("could not check the schedules: %s", describe(error))
            await asyncio.sleep(CHECK_SECONDS)
