from concurrent.futures import ThreadPoolExecutor

import pytest

from lifeloom.core.long_locks import LongLocks
from lifeloom.core.stopping import Stop, StoppedError
from lifeloom.services.llm.client import CHATS_AT_ONCE
from tests.harness.fake_model import HungModel
from tests.harness.servers import wait_until


@pytest.fixture
def hung(person):
    with HungModel() as model:
        person.use(model)
        yield model


def test_a_stop_hangs_up_on_the_model_and_frees_its_place(person, hung):
    hung.is_hung = False
    person.write("/chat", message="Leave a connection to be used again")
    hung.is_hung = True

    def ask(number):
        key = {"Idempotency-Key": str(number)} if number % 2 else {}
        return person.ok("POST", "/chat", json={"message": "Hello?"}, headers=key)

    with ThreadPoolExecutor(CHATS_AT_ONCE) as pool:
        replies = pool.map(ask, range(CHATS_AT_ONCE))
        wait_until(lambda: len(hung.waiting) == CHATS_AT_ONCE)
        for each in person.items("/conversations"):
            person.write(f"/conversations/{each['id']}/stop")
        assert {reply["state"] for reply in replies} == {"stopped"}
    wait_until(lambda: not hung.waiting)
    with person.transaction() as tx:
        assert not tx.sql("SELECT problem FROM model_states").scalar()  # it was no outage
    hung.is_hung = False
    assert person.write("/chat", message="And now?")["content"] == "OK."


def test_a_stopped_story_hangs_up_and_is_not_kept(person, hung):
    stories = f"/profiles/{person.write('/profiles', name='Mia')['id']}/stories"
    with ThreadPoolExecutor() as pool:
        told = [
            pool.submit(person.post, stories, json={}, headers={"Accept": kind})
            for kind in ("application/json", "text/event-stream")
        ]
        wait_until(lambda: len(hung.waiting) == 2)
        person.write(f"{stories}/stop")
        assert all("was stopped" in each.result().text for each in told)
    wait_until(lambda: not hung.waiting)
    assert person.items(stories) == []


def test_long_locks_share_a_connection_and_exclude_every_process(app):
    ours, theirs, stop = app.long_locks, LongLocks(app.engine), Stop()
    before = app.engine.pool.checkedout()
    stop.set()
    with ours.holding(1), ours.holding(2):
        for locks in (ours, theirs):
            with stop.heeded(), pytest.raises(StoppedError), locks.holding(1):
                pass
        assert app.engine.pool.checkedout() == before + 1
    with stop.heeded(), theirs.holding(1):
        pass
    assert app.engine.pool.checkedout() == before
