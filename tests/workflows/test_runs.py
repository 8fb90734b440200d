"""The recurring runs, syncs, reminders and deliveries, as the Temporal UI shows them."""

from datetime import UTC, datetime, timedelta
from uuid import uuid4

from temporalio.client import WorkflowExecutionStatus

from activities import sweep
from infra.worker import activities_of
from lifeloom.core.accounts.users import add_user
from lifeloom.core.app import SYSTEM
from tests.harness.fake_model import Fail
from tests.harness.servers import Sink, wait_until
from tests.harness.temporal import ended, run_of, with_client
from tests.insights.conftest import note_on
from workflows.policies import TASK_QUEUE


async def sweep_now(client):
    """Not by its schedule, which skips a run while another is going."""
    await client.execute_workflow(
        "Sweep",
        id=f"sweep-{uuid4()}",
        task_queue=TASK_QUEUE,
        execution_timeout=timedelta(minutes=2),
    )


def test_a_late_failure_of_reasoning_keeps_the_batches_before_it(instance, person, model):
    person.use(model)
    now = datetime.now(UTC)
    for number in range(3):
        moment = (now - timedelta(hours=5 - number)).isoformat()
        person.add(*(f"Batch{number} item {n}" for n in range(50)), occurred_at=moment)

    def new_in(asked):
        return asked.question.partition("New items:")[2]

    model.extract = lambda asked: (
        Fail(400)
        if "Batch2" in new_in(asked)
        else {"notes": [note_on(asked, "Batch0 item 7")] if "Batch0" in new_in(asked) else []}
    )
    run = ended(instance, person.write("/runs/reasoning")["workflow_id"])
    assert run.status == "FAILED"
    assert run.steps == ["select_events", *["think_about_batch"] * 3, "publish_notes_so_far"]
    assert [note["title"] for note in person.items("/notes")] == ["Batch0 item 7"]
    model.requests.clear()
    model.extract = lambda asked: {"notes": []}
    assert person.write("/failures/retry") == {"retried": 1}
    assert not person.settle()["failed"]
    [asked] = model.reasonings
    assert new_in(asked).count("Batch2") == 50 and "Batch1" not in new_in(asked)


def test_maintenance_is_a_run_of_named_steps(instance, person):
    run = ended(instance, person.write("/runs/maintenance")["workflow_id"])
    assert run.status == "COMPLETED"
    assert run.steps == ["expire", "prune", "apply_retention", "consolidate_memories"]


def test_a_schedule_starts_a_run_that_enters_and_leaves_the_outbox(instance, person, model):
    person.use(model)
    person.add("The rent is due", occurred_at=datetime.now(UTC).isoformat())

    async def trigger(client):
        names = [each.id async for each in await client.list_schedules()]
        if (name := f"reasoning-user-{person.user_id}") in names:
            await client.get_schedule_handle(name).trigger()
            return True
        return False

    wait_until(lambda: with_client(instance, trigger))
    wait_until(lambda: model.reasonings)
    assert not person.settle()["failed"]


def test_a_sync_that_fails_ends_as_failed(instance, person):
    with Sink() as calendar:
        calendar.answers = [(200, b"BEGIN:VCALENDAR\r\nEND:VCALENDAR\r\n"), *[(503, {})] * 5]
        source = person.write("/sources", kind="ics", config={"url": calendar.origin})
        run = ended(instance, f"sync-{source['id']}")
    assert (run.status, run.steps) == ("FAILED", ["reread_items", "fetch_source"])
    assert person.read(f"/sources/{source['id']}")["state"] == "failing"
    person.delete(f"/sources/{source['id']}")


def test_a_reminder_waits_in_its_workflow_and_its_delivery_is_retried(instance, person):
    with Sink() as sink:
        sink.answers = [(500, {})]
        person.write("/receivers", kind="webhook", address=sink.origin)
        due_at = datetime.now(UTC) + timedelta(seconds=3)
        todo = person.write("/todos", title="Water the fern", due_at=due_at.isoformat())
        run = ended(instance, f"reminder-{todo['id']}")
        assert (run.status, run.steps) == ("COMPLETED", ["remind"]) and datetime.now(UTC) >= due_at
        [push] = person.items("/pushes")
        run = ended(instance, f"delivery-{push['id']}")
    assert (run.status, run.attempts) == ("COMPLETED", {"send_push": 2})
    assert person.items("/pushes")[0]["status"] == "delivered" and "fern" not in run.history


def test_a_reminder_ends_with_its_todo(instance, person):
    todo = person.write("/todos", title="Later", due_at="2099-01-01T09:00:00Z")
    wait_until(lambda: run_of(instance, f"reminder-{todo['id']}"))
    person.ok("DELETE", f"/todos/{todo['id']}")
    assert ended(instance, f"reminder-{todo['id']}").status == "COMPLETED"
    assert person.items("/notes") == []


def test_the_sweep_starts_again_what_someone_terminated(instance, person):
    todo = person.write("/todos", title="Later", due_at="2099-01-01T09:00:00Z")
    name = f"reminder-{todo['id']}"
    wait_until(lambda: run_of(instance, name))

    async def terminate(client):
        await (handle := client.get_workflow_handle(name)).terminate()
        assert (await handle.describe()).status == WorkflowExecutionStatus.TERMINATED

    with_client(instance, terminate)

    def is_back():
        with_client(instance, sweep_now)
        return run_of(instance, name).status == "RUNNING"

    wait_until(is_back)


def test_the_sweep_wakes_a_timer_whose_signal_was_lost(instance, person):
    todo = person.write("/todos", title="Sooner", due_at="2099-01-01T09:00:00Z")
    name = f"reminder-{todo['id']}"
    wait_until(lambda: (run := run_of(instance, name)) and "timer_started" in run.history)
    with person.transaction() as tx:
        tx.sql("UPDATE outbox SET due_at = now() WHERE subject = %s", todo["id"])
    with_client(instance, sweep_now)
    assert ended(instance, name).steps == ["remind"] and person.items("/notes")


def test_the_sweep_reaches_every_user_in_steps(account, monkeypatch):
    with account.app.transaction(SYSTEM) as system:
        later = [add_user(system, f"{account.user_id} {n}").id for n in range(2)]
    seen = []
    monkeypatch.setattr(sweep, "USERS_A_STEP", 2)
    monkeypatch.setattr(sweep.runs, "catch_up", lambda tx: seen.append(tx.user_id))
    step = sweep.SweepSteps(account.app).wake_users
    assert (step(account.user_id - 1), step(later[0])) == (later[0], None)
    assert seen == [account.user_id, *later]


def test_no_two_activities_share_a_name(app):
    names = [getattr(each, "__temporal_activity_definition").name for each in activities_of(app)]
    assert len(names) == len(set(names)) > 30
