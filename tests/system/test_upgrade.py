"""A home of the first release, killed in the middle of its work, goes on under this one."""

from datetime import UTC, datetime, timedelta

import pytest

from tests.agent.conftest import MAIL, calling
from tests.calendar.test_organisers import ANN, INVITATION, MALLORY, MOVED, mail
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


def plan_in_london(person):
    person.ok("PATCH", "/me", json={"timezone": "Europe/London"})
    person.write("/todos", title="Pills", due_at="2099-07-10T08:00", repeat="daily")
    person.write("/todos", title="Tax", due_at="2099-07-10")
    person.write("/calendar/appointments", title="Rent", start="2099-01-31", repeat="monthly")
    person.add("Ferry", kind="note", occurred_at="2026-07-10")
    for sender, data in (ANN, INVITATION), (MALLORY, MOVED):
        person.upload(mail(sender, data), "mail.eml")
        person.settle()


def check_in_new_york(person):
    person.ok("PATCH", "/me", json={"timezone": "America/New_York"})
    assert [(todo["due_at"], todo["remind_at"]) for todo in person.items("/todos")] == [
        ("2099-07-10T00:00:00-04:00", "2099-07-10T13:00:00Z"),
        ("2099-07-10T12:00:00Z", "2099-07-10T12:00:00Z"),
    ]
    assert person.items("/events", kind="note")[0]["occurred_at"] == "2026-07-10T04:00:00Z"
    [rent] = person.items("/calendar", start="2099-02-01", end="2099-03-01")
    [review] = person.items("/calendar", start="2030-01-14", end="2030-01-15")
    assert (rent["start"], review["start"]) == ("2099-02-28", "2030-01-14T04:00:00-05:00")
    assert MALLORY in person.items("/reviews")[0]["content"]


@pytest.mark.skipif(not released.is_known(released.FIRST_RELEASE), reason="needs git's history")
def test_work_in_flight_a_failure_and_a_waiting_approval_survive(tmp_path, model):
    old = released.command_of(released.unpack(released.FIRST_RELEASE, tmp_path))
    with Mailbox() as mailbox, Instance(tmp_path / "own", old, **LEAN, **model.environment) as own:
        owner = own.owner
        plan_in_london(traveller := own.new_person())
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
        traveller.settle()
        check_in_new_york(traveller)
        wait_until(lambda: with_client(own, queues_in_use) == {TASK_QUEUE})
