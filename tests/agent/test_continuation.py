"""What the agent says and does after an approval survives a kill, and happens once."""

import itertools
import threading
from concurrent.futures import ThreadPoolExecutor, wait

import psycopg
import pytest
from langgraph.checkpoint.postgres import PostgresSaver
from sqlmodel import select

from graphs import agent
from graphs.checkpoints import open_saver
from graphs.turn import Turn
from lifeloom.core.accounts import preferences
from lifeloom.services.chat import outcomes
from lifeloom.services.chat.models import ChatMessage
from lifeloom.services.gateway import approvals
from lifeloom.services.gateway.models import Approval
from lifeloom.services.gateway.toolbox import own_tools
from lifeloom.services.remote.smtp import Mailer
from tests.agent.conftest import MAIL, calling
from tests.agent.test_approvals import checkpoints, decide, propose, said
from tests.harness.fake_model import Fail, FakeModel, Say
from tests.harness.instance import LEAN, Instance
from tests.harness.servers import wait_until

TODO = ("create_todo", {"title": "Book a table"})


class Killed(BaseException):
    """Like a kill, it passes every handler and undoes open transactions."""


def test_a_worker_killed_during_the_model_call_goes_on_after_its_restart(tmp_path, model, mailbox):
    reached, killed = threading.Event(), threading.Event()

    def go_on(asked):
        if "Book a table" not in str(asked["messages"]):
            return Say("It is sent.", calls=[TODO])
        reached.set()
        killed.wait(60)
        return "The table is on your list."

    with Instance(tmp_path, **LEAN) as own:
        user = own.owner
        user.use(model)
        user.ok("PATCH", "/settings/agent", json=mailbox.settings)
        reply = propose(user, model)
        model.chat = go_on
        decide(user, reply["approvals"][0])
        assert reached.wait(60)
        own.part("worker").kill()
        killed.set()
        wait_until(lambda: not checkpoints(user), 120, "the continuation")
        assert said(user, reply)[2:] == [
            "Approved and done. Sent to ann@example.com.",
            "It is sent.\n\nThe table is on your list.",
        ]
        last = user.items(f"/conversations/{reply['conversation_id']}/messages")[-1]
        assert (len(mailbox.mails), len(user.items("/todos")), len(last["actions"])) == (1, 1, 1)
        assert len(model.chats) == 4 and not own.files_holding("It is sent", "Book a table")


class Paused:
    """A turn whose request for a mail has been carried out."""

    def __init__(self, account, model, mailbox):
        self.account = account
        account.use(model)
        with account.transaction() as tx:
            preferences.change(tx, Mailer, mailbox.settings)
        model.chat = calling(("send_email", MAIL))
        turn = agent.begin(account.app, account.user_id, own_tools(), agent.Question("Ask Ann?"))
        self.message_id = agent.answer(turn).answers
        self.carry_out()

    def carry_out(self):
        with self.account.transaction() as tx:
            pending = tx.exec(select(Approval).where(Approval.status == "pending")).one()
            approvals.move(tx, pending, "executed", "Sent.")

    def resume(self):
        agent.resume(self.account.app, self.account.user_id, own_tools(), self.message_id)

    def continuations(self):
        with self.account.transaction() as tx:
            query = select(ChatMessage).where(ChatMessage.follows == self.message_id)
            return tx.exec(query.order_by(ChatMessage.id)).all()

    def count(self, table):
        with self.account.transaction() as tx:
            return tx.sql(f"SELECT count(*) FROM {table}").scalar()


@pytest.fixture
def paused(account, model, mailbox):
    return Paused(account, model, mailbox)


def dying(monkeypatch, moment, error=Killed):
    """From the nth thing that a continuation stores on, nothing is stored."""
    counter = itertools.count()

    def wrap(owner, name):
        store = getattr(owner, name)

        def store_or_die(*arguments, **options):
            if next(counter) >= moment:
                raise error
            return store(*arguments, **options)

        monkeypatch.setattr(owner, name, store_or_die)

    for name in ("put", "put_writes", "prune", "delete_thread"):
        wrap(PostgresSaver, name)
    if error is Killed:
        wrap(Turn, "finish")


@pytest.mark.parametrize("moment", range(12))
def test_a_write_and_a_request_happen_once_wherever_the_kill_falls(
    paused, model, monkeypatch, moment
):
    model.chat = lambda asked: Say(calls=[TODO, ("send_email", MAIL | {"subject": "Another"})])
    with monkeypatch.context() as patch, pytest.raises(Killed):
        dying(patch, moment)
        paused.resume()
    paused.resume()
    [reply] = paused.continuations()
    assert (len(reply.action_ids), len(reply.approval_ids), reply.state) == (1, 1, "complete")
    assert [paused.count(each) for each in ("todos", "approvals", "checkpoints")] == [1, 2, 1]

    model.chat = lambda asked: "Both are sent."
    paused.carry_out()
    paused.resume()
    assert [each.content for each in paused.continuations()[1:]] == ["Both are sent."]
    assert "Approved and done" in model.chats[-1].results[1] and model.rejections == []
    assert paused.count("checkpoint_blobs") == paused.count("checkpoint_writes") == 0


@pytest.mark.parametrize("moment", range(9))
def test_a_later_answer_is_stored_once_wherever_the_kill_falls(paused, model, monkeypatch, moment):
    model.chat = lambda asked: Say(calls=[("send_email", MAIL)])
    paused.resume()
    paused.carry_out()
    model.chat = lambda asked: "Done."
    with monkeypatch.context() as patch, pytest.raises(Killed):
        dying(patch, moment)
        paused.resume()
    paused.resume()
    assert [each.content for each in paused.continuations()[1:]] == ["Done."]
    assert paused.count("checkpoints") == 0


def test_a_lost_database_connection_is_left_to_the_retry(paused, monkeypatch):
    with monkeypatch.context() as patch, pytest.raises(psycopg.OperationalError):
        dying(patch, 3, psycopg.OperationalError)
        paused.resume()
    paused.resume()
    assert [each.content for each in paused.continuations()] == ["Done."]


def test_concurrent_resumes_go_on_once(paused, model):
    model.delay = 0.1
    with ThreadPoolExecutor(4) as pool:
        for each in [pool.submit(paused.resume) for _ in range(4)]:
            each.result()
    assert [each.content for each in paused.continuations()] == ["Done."]
    assert len(model.chats) == 2


def test_a_model_failure_ends_the_continuation_with_a_word(paused, model):
    model.chat = lambda asked: Fail(503)
    paused.resume()
    [reply] = paused.continuations()
    assert reply.state == "failed" and "not answering" in reply.content
    assert paused.count("checkpoints") == 0


def test_a_checkpoint_is_its_users_alone(paused, app):
    thread = {"configurable": {"thread_id": str(paused.message_id)}}
    for user_id, is_seen in [(paused.account.user_id, True), (paused.account.user_id + 1, False)]:
        with open_saver(app, user_id) as saver:
            assert (saver.get_tuple(thread) is not None) == is_seen


@pytest.mark.parametrize("dialect", ["deepseek", "gemini", "openrouter"])
def test_provider_fields_come_back_from_the_checkpoint(account, mailbox, dialect):
    with FakeModel(dialect) as model:
        paused = Paused(account, model, mailbox)
        paused.resume()
    assert [each.content for each in paused.continuations()] == ["Done."]
    assert model.rejections == []


def test_a_request_settled_before_the_first_checkpoint_is_continued(
    account, model, mailbox, monkeypatch
):
    def settle():
        with account.transaction() as tx:
            approval = tx.exec(select(Approval)).one()
            approvals.move(tx, approval, "executed", "Sent.")
        message_id = outcomes.report(account.app, account.user_id, approval.id)
        agent.resume(account.app, account.user_id, own_tools(), message_id)

    def open_late(*arguments):
        if not settling:
            settling.append(pool.submit(settle))
            wait(settling, timeout=0.3)  # it ends at once unless it waits for this turn
        return open_saver(*arguments)

    settling = []
    monkeypatch.setattr(agent, "open_saver", open_late)
    monkeypatch.setattr(Paused, "carry_out", lambda self: None)
    with ThreadPoolExecutor(1) as pool:
        paused = Paused(account, model, mailbox)
        settling[0].result()
    assert [each.content for each in paused.continuations()] == ["Done."]
    assert paused.count("checkpoints") == 0
