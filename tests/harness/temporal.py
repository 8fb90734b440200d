"""What someone in the Temporal UI would see."""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from temporalio.client import Client
from temporalio.service import RPCError

from tests.harness.servers import wait_until


def with_client(instance, use):
    async def run():
        return await use(await Client.connect(instance.addresses.temporal_address))

    with ThreadPoolExecutor(1) as pool:  # Playwright may hold this thread's event loop
        return pool.submit(asyncio.run, run()).result()


@dataclass
class Run:
    status: str
    steps: list  # the names of its activities, in order
    attempts: dict  # the most that each step has had
    history: str

    @classmethod
    async def of(cls, handle):
        described, history = await handle.describe(), await handle.fetch_history()
        names, attempts = {}, {}
        for event in history.events:
            if name := event.activity_task_scheduled_event_attributes.activity_type.name:
                names[event.event_id] = name
            if (started := event.activity_task_started_event_attributes).attempt:
                name = names[started.scheduled_event_id]
                attempts[name] = max(attempts.get(name, 0), started.attempt)
        for pending in described.raw_description.pending_activities:
            attempts[pending.activity_type.name] = pending.attempt
        text = "".join(map(str, history.events))
        return cls(described.status.name, list(names.values()), attempts, text)


def run_of(instance, workflow_id):
    """The latest, or None."""
    try:
        return with_client(instance, lambda c: Run.of(c.get_workflow_handle(workflow_id)))
    except RPCError:
        return None


def ended(instance, workflow_id, seconds=90):
    def check():
        run = run_of(instance, workflow_id)
        return run if run and run.status not in ("RUNNING", "CONTINUED_AS_NEW") else None

    return wait_until(check, seconds, workflow_id)
