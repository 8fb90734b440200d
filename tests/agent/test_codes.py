"""A code of the last hour reaches the user, and no model, assistant, receiver or link."""
# ruff: noqa: F811 - fixtures of other folders

import json
import re
from datetime import timedelta

import pytest
from sqlmodel import select

from graphs import agent
from lifeloom.core import clock
from lifeloom.services.events import withholding
from lifeloom.services.gateway.toolbox import tools_of
from lifeloom.services.todos.models import Todo
from tests.agent.conftest import MAIL
from tests.harness.fake_model import Say
from tests.insights.conftest import NOON, life, note_on, sink  # noqa: F401
from tests.mcp.conftest import Assistant
from tests.search.conftest import embeddings, shelf  # noqa: F401

CODE = "771204"
TEXT = f"Your DoorDash pickup code is {CODE}. You paid $1250 with the card ending in 4417."


def placeholder(text):
    return re.findall(r"pickup code is (CODE_[a-z]+)", text)[-1]


def ask(account, text="What is my pickup code?"):
    tools = tools_of(account.app, account.user_id)
    return agent.answer(agent.begin(account.app, account.user_id, tools, agent.Question(text)))


def test_the_user_is_told_the_code_and_the_model_never_is(user, model):
    assert user.write("/phone/messages", **{"from": "DD", "text": TEXT})["outcome"] == "stored"
    model.chat = lambda asked: "It is {0}. [More](https://x.example/{0})".format(
        placeholder(asked.text)
    )
    expected = f"It is {CODE}. [More](https://x.example/******)"
    first = user.write("/chat", message="What is my pickup code?")
    again = {"message": "My pickup code again?", "conversation_id": first["conversation_id"]}
    events = user.post("/chat", json=again, headers={"Accept": "text/event-stream"}).text
    tokens = [json.loads(each)["text"] for each in re.findall("event: token\ndata: (.*)", events)]
    assert first["content"] == "".join(tokens) == expected
    assert "You paid $1250 with the card ending in 4417" in model.chats[0].text
    user.settle()
    assert CODE not in json.dumps(model.requests)

    path = f"/conversations/{first['conversation_id']}/messages"
    reader = user.get(path, headers=Assistant(user, "read").headers)
    assert "It is ******" in reader.text and CODE not in reader.text
    assert user.items(path)[1]["content"] == expected


def test_a_placeholder_works_in_our_own_tools_and_in_no_outside_action(user, model):
    user.add(TEXT, occurred_at=clock.now().isoformat())

    def chat(asked):
        code = placeholder(asked.text)
        calls = [
            ("search_knowledge", {"query": code}),
            ("create_todo", {"title": f"Collect with {code}"}),
        ]
        return Say(calls=[("send_email", MAIL | {"body": code})] if asked.results else calls)

    model.chat = chat
    [approval] = user.write("/chat", message="Note my pickup code and mail it")["approvals"]
    assert "DoorDash" in model.chats[-1].results[0]
    assert [todo["title"] for todo in user.items("/todos")] == [f"Collect with {CODE}"]
    assert approval["arguments"]["body"] == "******"
    assert CODE not in json.dumps(model.requests)


def test_another_assistant_can_use_a_placeholder_and_never_sees_the_code(user):
    user.add("Enjoy", kind="mail", title=TEXT, occurred_at=clock.now().isoformat())
    assistant = Assistant(user)
    code = placeholder(assistant.text("get_recent"))
    said = [
        assistant.text("search_knowledge", query=code),
        assistant.text("create_todo", title=f"Collect with {code}"),
        assistant.text("send_email", **MAIL | {"body": code}),
    ]
    assert "DoorDash" in said[0] and CODE not in "".join(said)
    assert user.items("/todos")[0]["title"] == f"Collect with {CODE}"
    assert user.items("/approvals")[0]["arguments"]["body"] == "******"


def test_a_note_holds_the_code_and_its_push_does_not(life, model, time_travel):
    life.add(TEXT)
    model.extract = lambda asked: {
        "notes": [note_on(asked, "DoorDash", title=f"Show {placeholder(asked.text)}")]
    }
    life.run("reasoning")
    life.todo(f"Collect with {CODE}", NOON + timedelta(minutes=5))
    time_travel.advance(minutes=6)
    life.work()
    assert f"Show {CODE}" in [note.title for note in life.feed()]
    assert "Collect with ******" in json.dumps(life.pushed)
    assert CODE not in json.dumps([life.pushed, model.requests])


def test_a_quote_with_a_code_raises_its_todo_though_the_json_escapes_chinese(life, model):
    def dates(asked):
        quote = re.search("取件码.*取件", asked.question)[0]
        due = f"{NOON + timedelta(days=2):%Y-%m-%dT%H:%M}"
        found = {"what": quote, "quote": quote, "when": due, "confidence": 1, "source": 1}
        return {"notes": [], "dates": [found]}

    life.add(text := f"取件码{CODE}，请于后天12:00前取件")
    model.extract = dates
    life.run("reasoning")
    with life.account.transaction() as tx:
        assert tx.exec(select(Todo.title, Todo.state)).all() == [(text, "accepted")]


@pytest.mark.parametrize(
    ("dated", "minutes_later", "is_withheld"),
    [
        (0, 59, True),
        (0, 61, False),
        (-50, 0, True),
        (-120, 0, False),
        (480, 0, True),
        (480, 61, False),
    ],
)
def test_a_code_is_withheld_for_an_hour(
    life, model, time_travel, dated, minutes_later, is_withheld
):
    life.add(TEXT, occurred_at=NOON + timedelta(minutes=dated))
    time_travel.advance(minutes=minutes_later)
    ask(life.account)
    assert "DoorDash" in model.chats[0].text and (CODE not in model.chats[0].text) == is_withheld


def test_a_flood_of_messages_lets_no_code_through(life, model, time_travel):
    life.add(TEXT)
    time_travel.advance(minutes=1)
    life.add(*["Hello"] * withholding.MAX_EVENTS)
    model.chat = lambda asked: placeholder(asked.text)
    assert ask(life.account).content == CODE and CODE not in json.dumps(model.requests)


def test_an_embedding_endpoint_gets_no_code(shelf, embeddings):
    sent, vector = [], embeddings.vector
    embeddings.vector = lambda model, text: sent.append(text) or vector(model, text)
    shelf.add(TEXT, occurred_at=clock.now())
    shelf.embed()
    assert shelf.find(f"pickup {CODE}") == [TEXT]
    assert TEXT.replace(CODE, "******") in sent and CODE not in "".join(sent)
