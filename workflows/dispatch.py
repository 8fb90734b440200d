"""Turns committed tasks into running workflows."""

import asyncio
import logging
from uuid import UUID

from sqlalchemy.exc import SQLAlchemyError
from temporalio.client import Client
from temporalio.service import RPCError

from activities.backlog import Queue, Subject
from lifeloom.core import backlog
from lifeloom.core.announcements import announcements
from lifeloom.core.app import SYSTEM, App
from lifeloom.core.logs import describe
from lifeloom.core.tasks import EVERY_KIND, QUEUE_TOPIC
from lifeloom.governance import approvals
from workflows.policies import TASK_QUEUE
from workflows.schedules import ensure_schedules

COALESCE_SECONDS = 0.25
CHECK_SECONDS = 60
# Kinds of task that get a workflow each, named `KIND-SUBJECT`. Each takes a `wake` signal.
OWN_WORKFLOWS = {approvals.TASK_KIND: "Approval"}
EVERYTHING = Queue(SYSTEM, EVERY_KIND)

log = logging.getLogger(__name__)


class Dispatcher:
    """Wakes a queue's workflow when a commit announces it, starting it if need be."""

    def __init__(self, app: App, client: Client) -> None:
        self._app = app
        self._client = client
        self._wanted: set[Queue] = set()
        self._changed = asyncio.Event()

    async def run(self) -> None:
        await asyncio.gather(self._listen(), self._deliver(), self._watch_temporal())

    def _want(self, *queues: Queue) -> None:
        self._wanted.update(queues)
        self._changed.set()

    async def _listen(self) -> None:
        async for news in announcements(self._app.database_url):
            if news is None:
                self._want(EVERYTHING)
            elif news.topic.startswith(QUEUE_TOPIC):
                self._want(Queue(news.user_id, news.topic.removeprefix(QUEUE_TOPIC)))

    async def _deliver(self) -> None:
        while await self._changed.wait():
            self._changed.clear()
            queues, self._wanted = self._wanted, set()
            try:
                for queue in queues:
                    await self._wake(queue)
            except (RPCError, SQLAlchemyError) as error:
                log.warning("could not start work: %s", describe(error))
                self._want(*queues)
                await asyncio.sleep(1)
            await asyncio.sleep(COALESCE_SECONDS)

    async def _wake(self, queue: Queue) -> None:
        kind, _, subject = queue.kind.partition(" ")
        if kind == EVERY_KIND:
            for found in await asyncio.to_thread(backlog.open_queues, self._app, queue.user_id):
                await self._wake(Queue(*found))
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

    async def _signal(self, workflow: str, argument: Queue | Subject, workflow_id: str) -> None:
        await self._client.start_workflow(
            workflow, argument, id=workflow_id, task_queue=TASK_QUEUE, start_signal="wake"
        )

    async def _watch_temporal(self) -> None:
        """A schedule that had to be created means that Temporal is new or lost its state."""
        while True:
            try:
                if await ensure_schedules(self._client):
                    self._want(EVERYTHING)
            except RPCError as error:
                log.warning("could not check the schedules: %s", describe(error))
            await asyncio.sleep(CHECK_SECONDS)
