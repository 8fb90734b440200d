import json
import re
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import httpx2
import pytest

from graphs import agent
from graphs.nodes import MAX_ROUNDS
from lifeloom.services.chat.history import TOKEN_BUDGET
from lifeloom.services.gateway.toolbox import own_tools
from lifeloom.services.llm.messages import estimate_tokens, from_dicts
from tests.agent.conftest import calling
from tests.harness.fake_model import Fail, FakeModel, Say
from tests.harness.servers import wait_until
from tests.pictures import screenshot


def streamed(person, **body):
    with person.stream(
        "POST", "/chat", json=body, headers={"Accept": "text/event-stream"}
    ) as response:
        for event in httpx2.EventSource(response):
            yield event.event, event.json()


def test_a_simple_question_takes_one_call_and_cites_its_screenshot(user, model):
    upload_id = user.upload(screenshot(["Pickup code 88214", "Locker 3"], (700, 400)))
    user.settle()
    model.chat = lambda asked: "Your code is 88214 [1]. [7]"
    reply = user.write("/chat", message="What is my pickup code?")
    [asked] = model.chats
    assert "88214" in asked.question.partition("<external>")[2].partition("</external>")[0]
    assert reply["content"] == "Your code is 88214 [1]. [7]"
    assert [(c["number"], c["upload_id"], c["cited"]) for c in reply["citations"]] == [
        (1, upload_id, True)
    ]


def test_the_answer_streams_and_thoughts_stay_hidden(user, model):
    model.chat = lambda asked: "<think>The user greets me.</think>\n\nHello there, how can I help?"
    events = list(streamed(user, message="hi"))
    tokens = [data["text"] for name, data in events if name == "token"]
    assert (events[0][0], events[-1][0]) == ("start", "done") and len(tokens) > 2
    assert "".join(tokens) == events[-1][1]["content"] == "Hello there, how can I help?"


@pytest.mark.parametrize(
    ("question", "advice"), [("Guilin hotel", "Settings"), ("桂林的酒店", "设置")]
)
def test_with_no_model_it_lists_matches_and_says_how_to_set_one(person, question, advice):
    [event_id] = person.add("下周去桂林订酒店 Guilin hotel")
    reply = person.write("/chat", message=question)
    assert advice in reply["content"] and "LIFELOOM_LLM_MODEL" in reply["content"]
    assert [citation["event_id"] for citation in reply["citations"]] == [event_id]


@pytest.mark.parametrize(
    "dialect", ["openai", "deepseek", "gemini", "openrouter", "ollama", "vllm", "qwen"]
)
def test_a_tool_loop_and_the_next_turn_work_with_each_provider(person, dialect):
    [event_id] = person.add("The wifi password is plum-tree")
    with FakeModel(dialect) as model:
        person.use(model)
        model.chat = calling(
            ("search_knowledge", {"query": "wifi"}), ("get_recent", {}), then="plum-tree [1]"
        )
        first = person.write("/chat", message="How do I get online?")
        assert [("plum-tree" in result) for result in model.chats[-1].results] == [True, True]
        second = person.write("/chat", message="Again?", conversation_id=first["conversation_id"])
    assert model.rejections == []
    assert first["content"] == second["content"] == "plum-tree [1]"
    assert first["citations"][0]["event_id"] == event_id


def test_it_knows_the_local_time(user, model):
    user.ok("PATCH", "/me", json={"timezone": "Asia/Shanghai"})
    user.write("/chat", message="What time is it?")
    assert "Asia/Shanghai, UTC+08:00" in model.chats[0].question


def test_at_the_round_limit_it_answers_from_what_it_has(user, model):
    user.add("The spare key is under the fern")
    model.chat = lambda asked: (
        Say(calls=[("search_knowledge", {"query": "fern"})]) if asked.tools else "Under the fern."
    )
    assert user.write("/chat", message="Dig")["content"] == "Under the fern."
    assert len(model.chats) == MAX_ROUNDS + 1 and "under the fern" in model.chats[-1].question


@pytest.mark.parametrize(
    "call", [("search_knowledge", "{not json"), ("search_knowledge", {}), ("rm_rf", {})]
)
def test_a_bad_call_is_refused_audited_and_explained_to_the_model(user, model, call):
    model.chat = calling(call)
    assert user.write("/chat", message="Go")["content"] == "Done."
    assert model.chats[-1].results[0].startswith("Error:") and model.rejections == []
    assert [(e["tool"], e["outcome"]) for e in user.items("/audit", reads=False)] == [
        (call[0], "refused")
    ]


@pytest.mark.parametrize("takes_tools", [True, False])
def test_a_plain_request_gets_its_read_even_if_the_model_calls_nothing(user, model, takes_tools):
    user.write("/todos", title="Renew the passport")
    model.takes_tools = takes_tools
    model.chat = lambda asked: (
        "Your passport." if "passport" in asked.text else "I cannot see that."
    )
    assert user.write("/chat", message="我有哪些待办？")["content"] == "Your passport."
    assert user.write("/chat", message="Add a to-do: buy milk")["content"].startswith("I cannot")
    assert len(user.items("/todos")) == 1


@pytest.mark.parametrize(
    ("failure", "words"),
    [
        (Fail(401, "Incorrect API key"), "API key"),
        (Fail(503), "not answering"),
        (Fail(400, "content policy"), "content policy"),
        (Say("Half an ans", finish_reason="error"), "not answering"),
        ("", "empty answer"),
    ],
)
def test_a_model_failure_is_explained_and_the_message_is_kept(user, model, failure, words):
    model.chat = lambda asked: failure
    reply = user.write("/chat", message="Remember the anchovies")
    assert reply["state"] == "failed" and words in reply["content"]
    model.dialect, model.chat = "vllm", lambda asked: "Back."
    assert (
        user.write("/chat", message="Now?", conversation_id=reply["conversation_id"])["content"]
        == "Back."
    )
    assert "anchovies" in model.chats[-1].text and user.read("/status")["model"]["state"] == "ready"


def test_history_is_trimmed_by_tokens_and_keeps_calls_with_their_results(user, model):
    model.chat = calling(("get_recent", {}), then="word " * 900)
    conversation = None
    for number in range(12):
        conversation = user.write("/chat", message=f"turn-{number}.", conversation_id=conversation)[
            "conversation_id"
        ]
    last = model.chats[-1]
    assert model.rejections == [] and "turn-10." in last.text and "turn-2." not in last.text
    assert last["messages"][1]["role"] == "user"
    assert estimate_tokens(from_dicts(last["messages"])) < TOKEN_BUDGET + 1500


def test_a_small_context_window_drops_the_history(user, model):
    conversation = user.write("/chat", message="first")["conversation_id"]
    model.chat = lambda asked: (
        Fail(400, "exceeds the context size") if "first" in asked.text else "Fits."
    )
    assert user.write("/chat", message="second", conversation_id=conversation)["content"] == "Fits."


def test_stopping_keeps_what_was_said(user, model):
    model.chat = lambda asked: Say("slowly " * 500, pause=0.05)
    for name, data in streamed(user, message="Talk"):
        if name == "start":
            conversation = data["conversation_id"]
        elif name == "token":
            user.write(f"/conversations/{conversation}/stop")
    assert data["state"] == "stopped" and 0 < len(data["content"]) < 2000
    assert [m["state"] for m in user.items(f"/conversations/{conversation}/messages")] == [
        "complete",
        "stopped",
    ]


def test_stopping_does_not_wait_for_a_silent_model(user, model):
    release = threading.Event()
    model.chat = lambda asked: release.wait(30) and Say(calls=[("create_todo", {"title": "late"})])
    with ThreadPoolExecutor() as pool:
        reply = pool.submit(user.write, "/chat", message="Hello?")
        wait_until(lambda: model.chats)
        user.write(f"/conversations/{user.items('/conversations')[0]['id']}/stop")
        assert reply.result(10)["state"] == "stopped"
    release.set()
    time.sleep(0.3)
    assert user.items("/todos") == []


def test_a_stop_during_a_tool_lists_what_the_tool_did(account, model):
    account.use(model)
    model.chat = calling(("create_todo", {"title": "Milk"}))
    todo, stops = own_tools()["create_todo"], []

    def run_while_stopped(*arguments):
        stops.append(pool.submit(turn.stop))
        wait_until(lambda: turn.stream.stop.is_set)
        return todo.run(*arguments)

    tools = {**own_tools(), todo.name: replace(todo, run=run_while_stopped)}
    turn = agent.begin(account.app, account.user_id, tools, agent.Question("Note it"))
    with ThreadPoolExecutor() as pool:
        reply = agent.answer(turn)
    assert (reply.state, len(reply.action_ids), len(model.chats)) == ("stopped", 1, 1)
    assert stops[0].result() is reply


def test_attachments_reach_the_model(user, model):
    image = user.upload(screenshot(["Gate B12"], (600, 300)))
    note = user.upload("购物清单：豆腐".encode("gb18030"), "list.txt")
    reply = user.write("/chat", message="", upload_ids=[image, note])
    [asked] = model.chats
    assert len(asked.images) == 1 and "Gate B12" in asked.question and "豆腐" in asked.question
    assert {citation["upload_id"] for citation in reply["citations"]} == {image, note}


def test_conversations_have_titles_pages_and_can_be_deleted(user, model):
    ids = [user.write("/chat", message=f"Topic {n}")["conversation_id"] for n in range(3)]
    user.write("/chat", message="More", conversation_id=ids[0])
    first = user.read("/conversations", limit=2)
    rest = user.read("/conversations", cursor=first["next_cursor"])
    assert [c["title"] for c in first["items"] + rest["items"]] == ["Topic 0", "Topic 2", "Topic 1"]
    latest = user.read(f"/conversations/{ids[0]}/messages", limit=2)
    assert [message["content"] for message in latest["items"]] == ["More", "OK."]
    user.ok("DELETE", f"/conversations/{ids[0]}")
    assert user.post("/chat", json={"message": "x", "conversation_id": ids[0]}).status_code == 404
    assert "Topic 0" not in json.dumps(user.items("/audit"))


def test_a_skill_applies_to_one_message(user, model):
    user.write("/skills", name="Pirate", instructions="Talk like a pirate.")
    conversation = user.write("/chat", message="Hello", skill="pirate")["conversation_id"]
    user.write("/chat", message="Again", conversation_id=conversation)
    assert ["pirate" in asked.text for asked in model.chats] == [True, False]
    assert user.post("/chat", json={"message": "x", "skill": "nope"}).status_code == 404
    user.ok("DELETE", "/skills/Pirate")
    assert all(skill["built_in"] for skill in user.items("/skills"))


def test_tool_sets_limit_what_is_offered_and_what_runs(user, model, mailbox):
    offered = {}
    for name in ("all", "full", "standard", "light"):
        offered[name] = set(user.ok("PATCH", "/settings/agent", json={"tool_set": name})["tools"])
    assert offered["light"] < offered["standard"] < offered["full"] <= offered["all"]
    assert not offered["all"] & {"web_search", "run_command", "call_webhook", "prefetch"}
    model.chat = calling(("search_multi", {"queries": ["a"]}), ("prefetch", {"question": "a"}))
    user.write("/chat", message="Go")
    named = set(re.findall(r"\w+", str(model.chats[0]["tools"]).replace("\\n", " ")))
    assert named & offered["all"] == offered["light"]
    assert [entry["outcome"] for entry in user.items("/audit", reads=False)] == ["refused"] * 2


def test_a_write_can_be_undone_once(user, model):
    user.ok("PATCH", "/me", json={"timezone": "Europe/Warsaw"})
    model.chat = calling(("create_todo", {"title": "Call Ann", "due_at": "2027-07-02T15:00"}))
    [action] = user.write("/chat", message="Remind me")["actions"]
    [todo] = user.items("/todos")
    assert (todo["title"], todo["due_at"]) == ("Call Ann", "2027-07-02T13:00:00Z")
    model.chat = calling(("complete_todo", {"id": todo["id"]}))
    [completion] = user.write("/chat", message="Did it")["actions"]
    assert user.items("/todos", done=False) == []
    user.write(f"/audit/{completion['id']}/undo")
    assert len(user.items("/todos", done=False)) == 1
    user.write(f"/audit/{action['id']}/undo")
    assert (
        user.items("/todos") == [] and user.post(f"/audit/{action['id']}/undo").status_code == 409
    )
