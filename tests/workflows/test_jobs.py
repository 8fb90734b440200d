"""One task or one outage must not take other work with it. Each test has its own worker."""

import contextlib
import errno
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta
from uuid import uuid4

import psycopg
import pytest
from temporalio.client import WorkflowFailureError
from temporalio.common import RetryPolicy
from temporalio.worker import UnsandboxedWorkflowRunner, Worker

from activities import steps
from infra.worker import activities_of
from lifeloom.core import admission, failures, outbox
from lifeloom.core.errors import ForbiddenError, NotFoundError
from lifeloom.core.jobs import Job, jobs
from tests.harness.temporal import Run, with_client
from workflows import job as job_workflow
from workflows import steps as workflow_steps

HASTY = RetryPolicy(timedelta(milliseconds=10), maximum_attempts=5)


@pytest.fixture
def trial(instance, account, monkeypatch):
    """Runs a job that calls `before_finishing`. Gives the run, and the errors by subject."""
    monkeypatch.setattr(job_workflow, "USUAL", HASTY)
    monkeypatch.setattr(steps, "LONGEST_PAUSE", timedelta(milliseconds=100))

    def run(before_finishing, subjects):
        def do(app, due):
            before_finishing([task.subject for task in due])
            with account.transaction() as tx:
                outbox.finish(tx, due)

        monkeypatch.setitem(jobs(), "trial", Job("trial", do, batch=len(subjects)))
        with account.transaction() as tx:
            outbox.enqueue(tx, "trial", subjects)
            [start] = admission.admit(tx, {}).starts

        async def execute(client):
            name, work = start.workflow_id, steps.Work(account.user_id, "trial", start.subjects)
            async with Worker(
                client,
                task_queue=name,
                workflows=[job_workflow.JobWorkflow],
                activities=activities_of(account.app),
                activity_executor=ThreadPoolExecutor(100),
                workflow_runner=UnsandboxedWorkflowRunner(),
            ):
                handle = await client.start_workflow("Trial", work, id=name, task_queue=name)
                with contextlib.suppress(WorkflowFailureError):
                    await handle.result()
            return await Run.of(handle)

        ran = with_client(instance, execute)
        with account.transaction() as tx:
            assert not outbox.waiting(tx, "trial")
            errors = failures.errors_of(tx, "trial")
            outbox.cancel_kind(tx, "trial")
        return ran, {subject: error["template"] for subject, error in errors.items()}

    return run


@pytest.mark.parametrize(
    ("error", "attempts"),
    [
        (NotFoundError("Private words."), 1),
        (KeyError("Private words."), 5),
        (psycopg.errors.ProgramLimitExceeded("Private words."), 5),
    ],
)
def test_a_fault_of_one_item_spares_its_batch(trial, error, attempts, caplog):
    bad = uuid4()

    def check(subjects):
        if bad in subjects:
            raise error

    run, errors = trial(check, [uuid4(), uuid4(), bad, uuid4(), uuid4()])
    assert (run.status, run.attempts, list(errors)) == ("FAILED", {"trial": attempts}, [bad])
    assert type(error).__name__ in run.history and "Private" not in run.history + caplog.text


def test_a_refusal_of_the_whole_batch_is_not_tried_in_parts(trial):
    def refuse(subjects):
        raise ForbiddenError("No.")

    run, errors = trial(refuse, [uuid4(), uuid4()])
    assert (run.status, run.steps, list(errors.values())) == ("FAILED", ["trial"], ["No.", "No."])


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EDQUOT])
def test_a_full_disk_never_counts_against_a_task(trial, code):
    faults = [OSError(code, "full")] * 7

    def write(subjects):
        if faults:
            raise faults.pop()

    run, errors = trial(write, [uuid4()])
    assert (run.status, errors, faults) == ("COMPLETED", {}, [])


def test_a_task_that_silences_the_worker_fails_alone(trial, monkeypatch):
    monkeypatch.setattr(workflow_steps, "HEARTBEAT", timedelta(seconds=1))
    monkeypatch.setattr(job_workflow, "USUAL", RetryPolicy(maximum_attempts=1))
    monkeypatch.setattr(job_workflow, "SEARCHING", RetryPolicy(maximum_attempts=1))
    bad = uuid4()

    def hang(subjects):
        if bad in subjects:
            time.sleep(2.5)  # with no heartbeat, as if killed
            raise OSError(errno.ENOSPC, "never reported")

    run, errors = trial(hang, [uuid4(), bad])
    assert run.status == "FAILED" and list(errors) == [bad] and "memory" in errors[bad]
