from concurrent.futures import ThreadPoolExecutor

import pytest

from graphs import agent
from graphs.turn import Turn
from lifeloom.services.gateway.toolbox import own_tools
from tests.agent.conftest import calling


class Killed(BaseException):
    """Like a kill, it passes every handler and undoes open transactions."""


def die(*arguments):
    raise Killed


def ask(user, text="hi", key="one"):
    question = agent.Question(text, key=key)
    return agent.answer(agent.begin(user.app, user.user_id, own_tools(), question))


def test_repeats_of_a_key_share_one_turn(user, model):
    model.delay = 0.1
    with ThreadPoolExecutor(4) as pool:
        replies = [*pool.map(ask, [user] * 4), ask(user)]
    assert len({reply.id for reply in replies}) == len(model.chats) == 1
    assert (user.count("conversations"), user.count("messages")) == (1, 2)
    assert ask(user, key="two").id != replies[0].id


@pytest.mark.parametrize("writes", [False, True])
def test_a_killed_turn_starts_again_only_if_it_changed_nothing(user, model, monkeypatch, writes):
    if writes:
        model.chat = calling(("create_todo", {"title": "Milk"}))
    with monkeypatch.context() as patch, pytest.raises(Killed):
        patch.setattr(Turn, "finish", die)
        ask(user)
    reply = ask(user)
    assert (user.count("todos"), len(reply.action_ids)) == (writes, writes)
    assert "interrupted" in reply.content if writes else reply.content == "OK."
    assert user.count("messages") == 2 and ask(user).id == reply.id


def test_the_api_takes_an_idempotency_key(user, model):
    first, second = (user.ok("POST", "/chat", {"Idempotency-Key": "k"}, message="hi") for _ in "12")
    assert first == second and len(model.chats) == 1
