"""One task, one import or one outage must not take other work with it."""

import asyncio
import contextlib
import errno
from concurrent.futures import ThreadPoolExecutor
from uuid import uuid4

import psycopg
import pytest
from sqlmodel import select
from temporalio.testing import ActivityEnvironment

from activities import upkeep
from api.hub import MISSED, Hub
from lifeloom.core import backlog, outbox
from lifeloom.core.accounts.users import add_user
from lifeloom.core.announcements import WORKER
from lifeloom.core.app import SYSTEM
from lifeloom.core.errors import NotFoundError
from lifeloom.core.outbox import Job, Task


@pytest.fixture
def bad():
    return uuid4()


def job_that(account, before_finishing, subjects, **options):
    def run(app, due):
        before_finishing([task.subject for task in due])
        with account.transaction() as tx:
            outbox.finish(tx, due)

    with account.transaction() as tx:
        outbox.enqueue(tx, "trial", subjects)
    return Job("trial", run, batch=len(subjects), **options), [task.id for task in left(account)]


def left(account):
    with account.transaction() as tx:
        return tx.exec(select(Task).where(Task.kind == "trial")).all()


def raising(error, bad):
    def before_finishing(subjects):
        if bad in subjects:
            raise error

    return before_finishing


def test_a_task_that_kills_the_worker_fails_alone(account, bad, monkeypatch):
    count = backlog._count

    def die(subjects):
        if bad in subjects:
            monkeypatch.setattr(backlog, "_count", lambda *_: None)  # the dead tidy nothing up
            raise SystemExit

    job, ids = job_that(account, die, [uuid4(), bad, uuid4()], together=3)
    for _ in range(backlog.MAX_DEATHS + 1):
        monkeypatch.setattr(backlog, "_count", count)
        with contextlib.suppress(SystemExit):
            backlog.work(account.app, job, account.user_id, ids, is_repeat=True)
    backlog.work(account.app, job, account.user_id, ids)
    [task] = left(account)
    assert task.subject == bad and task.failed and "memory" in task.error["template"]


@pytest.mark.parametrize("code", [errno.ENOSPC, errno.EDQUOT])
def test_a_full_disk_never_counts_against_a_task(account, bad, code):
    job, ids = job_that(account, raising(OSError(code, "full"), bad), [bad])
    for _ in range(backlog.MAX_DEATHS + 1):
        with pytest.raises(OSError, match="full"):
            backlog.work(account.app, job, account.user_id, ids, is_repeat=True)
    assert [(task.attempts, task.failed) for task in left(account)] == [(0, False)]


@pytest.mark.parametrize("error", [NotFoundError("Gone."), psycopg.errors.ProgramLimitExceeded()])
def test_a_fault_of_one_item_spares_its_group(account, bad, error):
    job, ids = job_that(account, raising(error, bad), [uuid4(), bad, uuid4()], together=3)
    backlog.work(account.app, job, account.user_id, ids)
    assert [(task.subject, task.attempts > 0) for task in left(account)] == [(bad, True)]


def test_a_batch_gives_up_its_place_after_a_turn(account, monkeypatch):
    monkeypatch.setattr(backlog, "TURN_SECONDS", 0)
    job, ids = job_that(account, lambda subjects: None, [uuid4(), uuid4(), uuid4()])
    assert backlog.work(account.app, job, account.user_id, ids)
    assert len(left(account)) == 2


def test_lanes_grow_with_the_workers_of_this_database(account):
    def lanes(number):
        with account.transaction() as tx:
            return backlog.lanes_of(tx, Job("trial", print, lanes=number))

    assert lanes(8) == 8
    with contextlib.ExitStack() as workers:
        for _ in range(3):
            workers.enter_context(
                psycopg.connect(account.app.database_url, application_name=WORKER)
            )
        assert (lanes(8), lanes(1)) == (24, 1)


def test_the_sweep_reaches_every_user_in_steps(account, monkeypatch):
    with account.app.transaction(SYSTEM) as system:
        later = [add_user(system, uuid4().hex).id for _ in range(2)]
    seen = []
    monkeypatch.setattr(upkeep, "USERS_A_STEP", 2)
    monkeypatch.setattr(upkeep.runs, "catch_up", lambda tx: seen.append(tx.user_id))
    step = upkeep.UpkeepActivities(account.app).wake_unfinished
    assert ActivityEnvironment().run(step, account.user_id - 1) == later[0]
    assert ActivityEnvironment().run(step, later[0]) is None
    assert seen == [account.user_id, *later]


def test_listeners_are_told_when_news_may_have_been_missed(app):
    async def listen():
        hub, topics = Hub(), asyncio.Queue()
        hub.listen(7, topics.put_nowait)
        running = asyncio.create_task(hub.run(app.database_url))
        try:
            return await asyncio.wait_for(topics.get(), 60)
        finally:
            running.cancel()

    with ThreadPoolExecutor(1) as pool:  # Playwright may hold this thread's event loop
        assert pool.submit(asyncio.run, listen()).result() == MISSED
