"""A home of the first release, killed in the middle of its work, goes on under this one."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.agent.conftest import MAIL, calling
from tests.harness import released
from tests.harness.fake_model import ANALYSIS, Fail
from tests.harness.instance import LEAN, LIFELOOM, Instance
from tests.harness.mailbox import Mailbox
from tests.harness.servers import wait_until
from tests.harness.temporal import run_of, with_client
from tests.pictures import screenshot
from tests.proofs import samples
from workflows.policies import TASK_QUEUE


async def queues_in_use(client):
    running = client.list_workflows("ExecutionStatus = 'Running'")
    queues = {each.task_queue async for each in running}
    async for each in await client.list_schedules():
        described = await client.get_schedule_handle(each.id).describe()
        queues.add(described.schedule.action.task_queue)
    return queues


@pytest.mark.skipif(not released.is_known(released.FIRST_RELEASE), reason="needs git's history")
def test_work_in_flight_a_failure_and_a_waiting_approval_survive(tmp_path, model):
    old = released.command_of(released.unpack(released.FIRST_RELEASE, tmp_path))
    with Mailbox() as mailbox, Instance(tmp_path / "own", old, **LEAN, **model.environment) as own:
        owner = own.owner
        owner.ok("PATCH", "/settings/agent", json=mailbox.settings)
        model.chat, model.analyse = calling(("send_email", MAIL)), lambda asked: Fail(400)
        reply = owner.write("/chat", message="Write to Ann")
        failed = owner.upload(screenshot(["refused"], (300, 200)))
        assert owner.settle()["failed"] == 1
        model.delay, model.analyse = 5, lambda asked: ANALYSIS
        archive = samples.mailbox("old", 60)
        images = [owner.upload(screenshot([f"number {n}"], (300, 200))) for n in range(40)]
        mails = owner.upload(archive, "old.mbox")
        soon = datetime.now(UTC) + timedelta(seconds=5)
        owner.write("/todos", title="Water the fern", due_at=soon.isoformat())
        assert owner.read("/status")["pending"] > 10
        own.kill_all()

        model.delay, own.command = 0, (LIFELOOM,)
        own.start()
        approval = reply["approvals"][0]["id"]
        owner.write(f"/approvals/{approval}/decision", decision="approve")
        wait_until(lambda: any("fern" in note["title"] for note in owner.items("/notes")))
        assert owner.settle(300)["failed"] == 1
        assert "rejected the request" in owner.read(f"/uploads/{failed}")["error"]
        owner.write("/failures/retry")
        assert owner.settle()["failed"] == 0
        events = owner.items("/events", kind="screenshot", limit=200)
        assert sorted(e["upload_id"] for e in events if e["summary"]) == sorted([failed, *images])
        assert len(owner.read(f"/uploads/{mails}")["event_ids"]) == 60
        messages = owner.items(f"/conversations/{reply['conversation_id']}/messages")
        assert (len(mailbox.mails), messages[-1]["content"]) == (1, "Done.")
        assert "execute_if_approved" in run_of(own, f"approval-{approval}").steps
        wait_until(lambda: with_client(own, queues_in_use) == {TASK_QUEUE})
