"""What a chat turn costs beyond the model, against a bare LangGraph turn in the same run.

Both sides make two streamed calls to the same instant fake model, with one tool call between, and
have a PostgresSaver on the same server. Ours is timed through the HTTP API. It also searches the
events and the memories, which are empty; that is timed alone as well, to be set aside.

python -m benchmarks.chat
"""

import statistics
import tempfile
import time
import uuid
from pathlib import Path

import httpx2
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.postgres import PostgresSaver
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

from benchmarks.measure import milliseconds, report, spread
from lifeloom.core.database import connect_as_given
from lifeloom.services.gateway.gateway import Call, Gateway
from lifeloom.services.gateway.tool import Origin
from lifeloom.services.gateway.toolbox import own_tools
from tests.harness.fake_model import FakeModel, Say
from tests.harness.instance import Instance

SAMPLES = 100
QUESTION = "Could you check number {}?"
TABLES = (
    "messages",
    "audit_entries",
    "model_calls",
    "checkpoints",
    "checkpoint_blobs",
    "checkpoint_writes",
)


@tool
def list_todos() -> str:
    """List the open to-dos."""
    return "There are no open to-dos."


def bare_turn(model, saver):
    chat = ChatOpenAI(**model.settings, streaming=True, stream_usage=True).bind_tools([list_todos])
    graph = StateGraph(MessagesState)
    graph.add_node("model", lambda state: {"messages": [chat.invoke(state["messages"])]})
    graph.add_node("tools", ToolNode([list_todos]))
    graph.add_edge(START, "model").add_edge("tools", "model")
    compiled = graph.add_conditional_edges("model", tools_condition).compile(saver)

    def turn(durability):
        config = {"configurable": {"thread_id": uuid.uuid4().hex}}
        compiled.invoke({"messages": [("user", QUESTION.format(0))]}, config, durability=durability)

    return turn


def say(owner, conversation=None):
    reply = owner.write(
        "/chat", message=QUESTION.format(uuid.uuid4().int % 10**6), conversation_id=conversation
    )
    assert reply["state"] == "complete", reply
    return reply["conversation_id"]


def continued(owner, conversation, turns):
    for _ in range(turns):
        conversation = say(owner, conversation)
    return conversation


def first_token(owner):
    started = time.perf_counter()
    body, headers = {"message": QUESTION.format(started)}, {"Accept": "text/event-stream"}
    with owner.stream("POST", "/chat", json=body, headers=headers) as response:
        arrivals = [
            time.perf_counter() for event in httpx2.EventSource(response) if event.event == "token"
        ]
    return (arrivals[0] - started) * 1000


def stored_bytes(owner):
    with owner.transaction() as tx:
        sizes = (f"SELECT coalesce(sum(pg_column_size(t)), 0) FROM {table} t" for table in TABLES)
        return sum(tx.sql(size).scalar() for size in sizes)


def searches(owner):
    gateway = Gateway(owner.instance.app, owner.user_id, own_tools(), Origin("chat"))
    calls = [Call(name, {"question": QUESTION}, by_model=False) for name in ("recall", "prefetch")]
    return lambda: gateway.call_all(calls)


def compare_with_bare(instance, model):
    with connect_as_given(instance.superuser_url()) as connection:
        connection.execute("CREATE DATABASE bare")
    with PostgresSaver.from_conn_string(instance.superuser_url("bare")) as saver:
        saver.setup()
        bare = bare_turn(model, saver)
        turns = {
            "ours": lambda: say(instance.owner),
            "searches": searches(instance.owner),
            "default": lambda: bare(None),
            "exit": lambda: bare("exit"),
        }
        rounds = [
            {name: milliseconds(turn) for name, turn in turns.items()} for _ in range(SAMPLES + 10)
        ][10:]
    times = {name: [each[name] for each in rounds] for name in turns}
    report("Our turn", spread(times["ours"]))
    report("Its searches", spread(times["searches"]))
    ours = statistics.median(times["ours"]) - statistics.median(times["searches"])
    for durability in ("default", "exit"):
        ratio = ours / statistics.median(times[durability])
        figure = f"{spread(times[durability])}; searches aside, ours is {ratio:.2f} times that"
        report(f"Bare turn, {durability} durability", figure, "at most 2", ratio <= 2)


def compare_late_with_early(owner):
    long, sizes = None, [stored_bytes(owner)]
    for _ in range(2):
        long = continued(owner, long, 100)
        sizes.append(stored_bytes(owner))
    report(
        "Stored a turn",
        f"{(sizes[1] - sizes[0]) / 100:.0f} bytes for turns 1-100, "
        f"{(sizes[2] - sizes[1]) / 100:.0f} for 101-200",
    )
    early, late = [], []
    for _ in range(SAMPLES // 2):
        short = continued(owner, None, 4)
        early.append(milliseconds(lambda short=short: say(owner, short)))
        late.append(milliseconds(lambda: say(owner, long)))
    ratio = statistics.median(late) / statistics.median(early)
    report("Turns from 201 on, against turn 5", f"{ratio:.2f} times", "at most 1.2", ratio <= 1.2)


def main():
    with tempfile.TemporaryDirectory() as folder, FakeModel() as model:
        model.chat = lambda asked: (
            "Nothing is open." if asked.results else Say(calls=[("list_todos", {})])
        )
        with Instance(Path(folder), OCR="off", **model.environment) as instance:
            compare_with_bare(instance, model)
            compare_late_with_early(instance.owner)
            model.chat = lambda asked: "Nothing is open."
            report(
                "First streamed token",
                spread([first_token(instance.owner) for _ in range(SAMPLES)]),
            )


if __name__ == "__main__":
    main()
