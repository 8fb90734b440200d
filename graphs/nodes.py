"""The graph of a turn, and its steps."""

from collections.abc import Sequence
from dataclasses import asdict, replace
from typing import Any, Literal
from uuid import UUID

from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.messages.tool import tool_call
from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime
from langgraph.types import Command, interrupt

from graphs import prompt
from graphs.citations import Sources, numbered
from graphs.context import Context
from graphs.state import State
from lifeloom.core import clock
from lifeloom.core.columns import new_id
from lifeloom.core.language import translate
from lifeloom.services.chat.outcomes import for_model
from lifeloom.services.gateway import approvals
from lifeloom.services.gateway.gateway import Call, Gateway, Outcome
from lifeloom.services.gateway.tool import Level, Shown
from lifeloom.services.gateway.toolbox import local_tools
from lifeloom.services.llm.client import Purpose, complete
from lifeloom.services.llm.errors import GarbledError, RejectedError
from lifeloom.services.llm.wire import Request, is_cut_off

MAX_ROUNDS = 6
MAX_CALLS_IN_A_ROUND = 10
MAX_IMAGES = 8
_TOO_LONG = r"context|too long|too many tokens|maximum.{0,30}(tokens|length)"

type Update = dict[str, Any]


def gather(state: State, runtime: Runtime[Context]) -> Update:
    """Fetch what a simple question needs, so that it takes one model call."""
    context, sources = runtime.context, list(state["sources"])
    text, history = context.question.content, context.history
    calls = [
        Call("recall", {"question": text}, by_model=False),
        Call("prefetch", {"question": text, "earlier": history.event_ids}, by_model=False),
        *(
            Call("read_attachment", {"upload_id": str(each)}, by_model=False)
            for each in context.question.upload_ids
        ),
    ]
    outcomes = context.gateway.call_all(calls)
    memories, matches, *attachments = outcomes
    attached = [_read(outcome, sources) for outcome in attachments]
    found = _read(matches, sources) if matches.result.sources else ""
    remembered = numbered(memories.result, sources) if memories.status == "done" else ""
    images = [image for outcome in attachments for image in outcome.result.images][:MAX_IMAGES]
    messages = [
        prompt.system_message(clock.now().astimezone(context.zone), context.skill, remembered),
        *history.messages,
        prompt.question_message(text, found, attached),
    ]
    return {
        "prompt": prompt.assembled(messages, images),
        "shown": _shown(calls, outcomes),
        "sources": sources,
        "draft": state["draft"] | {"consulted": _consulted([*attachments, matches], state)},
    }


def think(state: State, runtime: Runtime[Context]) -> Command[Literal["act", "look", "__end__"]]:
    context = runtime.context
    must_look = not (state["steps"] or state["rounds"]) and bool(_cued(context))
    reply = _ask(context, state, silent=must_look)
    update: Update = {"draft": state["draft"] | {"text": context.stream.shown}}
    if calls := [*reply.tool_calls, *reply.invalid_tool_calls][:MAX_CALLS_IN_A_ROUND]:
        update |= {"steps": [*state["steps"], reply], "keys": [new_id() for _ in calls]}
        return Command(goto="act", update=update)
    return Command(goto="look" if must_look else "__end__", update=update)


def look(state: State, runtime: Runtime[Context]) -> Update:
    """Run the reads that the question plainly asks for, since the model called nothing."""
    calls = _cued(runtime.context)
    outcomes = runtime.context.gateway.call_all(calls)
    sources = [*state["sources"]]
    findings = [_read(outcome, sources) for outcome in outcomes]
    return {
        "prompt": prompt.with_findings(state["prompt"], findings, "Answer from these."),
        "shown": [*state.get("shown", []), *_shown(calls, outcomes)],
        "sources": sources,
        "rounds": state["rounds"] + 1,
        "draft": state["draft"] | {"consulted": _consulted(outcomes[::-1], state)},
    }


def act(state: State, runtime: Runtime[Context]) -> Update:
    """Run the calls through the gateway. An outside action only becomes a request here."""
    context, stream = runtime.context, runtime.context.stream
    draft, sources = state["draft"].copy(), list(state["sources"])
    *earlier, message = state["steps"]
    assert isinstance(message, AIMessage)
    asked = [*message.tool_calls, *message.invalid_tool_calls][:MAX_CALLS_IN_A_ROUND]
    calls = [
        Call(call["name"] or "", call["args"], key=key)
        for call, key in zip(asked, state["keys"], strict=True)
    ]
    stream.at_rest.clear()
    stream.check()
    stream.emit("tools", {"names": [call.name for call in calls]})
    outcomes = _for_acting(context, state).call_all(calls)

    # Providers refuse a history that holds arguments which are not a JSON object.
    emptied = [
        tool_call(name=c["name"] or "", args={}, id=c["id"]) for c in message.invalid_tool_calls
    ]
    echoed = [*message.tool_calls, *emptied][: len(calls)]
    message = message.model_copy(update={"tool_calls": echoed, "invalid_tool_calls": []})
    steps, kept, waiting = [*earlier, message], [*draft["steps"], message], {}
    for call, outcome in zip(asked, outcomes, strict=True):
        steps.append(ToolMessage(_read(outcome, sources), tool_call_id=call["id"]))
        # What was read is not kept: it is bulky, and its source may be deleted later.
        is_read = outcome.level is Level.READ and outcome.status == "done"
        note = "Not kept; call again if needed." if is_read else steps[-1].content
        kept.append(ToolMessage(note, tool_call_id=call["id"]))
        if outcome.approval_id:
            waiting[str(outcome.approval_id)] = call["id"]
        elif outcome.result.undo is not None and outcome.audit_id:
            draft["action_ids"] = [*draft["action_ids"], outcome.audit_id]
    if waiting:
        stream.say(
            translate(
                context.language, "This waits for your approval. Nothing has been sent or run yet."
            )
        )
    draft |= {
        "text": stream.shown,
        "is_whole": any(outcome.result.is_reply for outcome in outcomes),
        "consulted": _consulted(outcomes[::-1], state),
        "steps": kept,
        "approval_ids": [UUID(each) for each in waiting],
    }
    rounds = state["rounds"] + 1
    return {
        "steps": steps,
        "sources": sources,
        "waiting": waiting,
        "rounds": rounds,
        "draft": draft,
    }


def conclude(state: State, runtime: Runtime[Context]) -> Update:
    """The rounds are used up."""
    findings = dict.fromkeys(each.text for each in state["steps"] if isinstance(each, ToolMessage))
    demand = "No more tools can be used. Answer from what you have, and say what is missing."
    messages = prompt.with_findings(state["prompt"], list(findings), demand)
    _ask(replace(runtime.context, offered=()), state | {"prompt": messages, "steps": []})
    return {"draft": state["draft"] | {"text": runtime.context.stream.shown}}


def wait(state: State) -> None:
    """Only interrupts, since resuming runs a node again from its start."""
    interrupt(list(state["waiting"]))


def collect(state: State, runtime: Runtime[Context]) -> Update:
    """Give each request's outcome to the tool call that made it."""
    gateway, waiting = runtime.context.gateway, state["waiting"]
    with gateway.app.transaction(gateway.user_id) as tx:
        settled = approvals.by_ids(tx, [UUID(each) for each in waiting])
    results = {waiting[str(approval.id)]: for_model(approval) for approval in settled}
    steps = [
        ToolMessage(results[step.tool_call_id], tool_call_id=step.tool_call_id)
        if isinstance(step, ToolMessage) and step.tool_call_id in results
        else step
        for step in state["steps"]
    ]
    return {"steps": steps, "waiting": {}, "rounds": 0}


def _after_acting(state: State) -> str:
    if state["waiting"]:
        return "wait"
    if state["draft"]["is_whole"]:
        return END
    return "think" if state["rounds"] < MAX_ROUNDS else "conclude"


BUILDER = (
    StateGraph(State, context_schema=Context)
    .add_node(gather)
    .add_node(think)
    .add_node(look)
    .add_node(act)
    .add_node(conclude)
    .add_node(wait)
    .add_node(collect)
    .add_edge(START, "gather")
    .add_edge("gather", "think")
    .add_edge("look", "think")
    .add_edge("wait", "collect")
    .add_edge("collect", "think")
    .add_conditional_edges("act", _after_acting, ["wait", "think", "conclude", END])
)


def _cued(context: Context) -> list[Call]:
    question = context.question.content
    return [
        Call(tool.name, {}) for tool in context.offered if tool.cue and tool.cue.search(question)
    ]


def _for_acting(context: Context, state: State) -> Gateway:
    """The gateway, with what the model has been shown, and a way to write into the reply."""
    stream, before = context.stream, context.stream.shown

    def speak(text: str) -> None:
        stream.check()
        stream.say(text, as_paragraph=stream.shown == before)

    shown = [Shown(**each) for each in state.get("shown", [])]
    tools: dict[str | None, str] = {}
    for step in state["steps"]:
        if isinstance(step, AIMessage):
            tools = {call["id"]: call["name"] for call in step.tool_calls}
        elif isinstance(step, ToolMessage):
            shown.append(Shown(tools.get(step.tool_call_id, ""), step.text))
    origin = replace(context.gateway.origin, speak=speak, shown=shown)
    return replace(context.gateway, origin=origin)


def _shown(calls: Sequence[Call], outcomes: Sequence[Outcome]) -> list[dict[str, Any]]:
    return [
        asdict(Shown(call.name, each.result.text, bool(each.result.images)))
        for call, each in zip(calls, outcomes, strict=True)
        if each.result.text and (each.result.sources or call.name != "prefetch")
    ]


def _read(outcome: Outcome, sources: Sources) -> str:
    return numbered(outcome.result, sources) or "Nothing."


def _consulted(outcomes: Sequence[Outcome], state: State) -> list[str]:
    latest = [str(source.event_id) for each in outcomes for source in each.result.sources]
    return latest + state["draft"]["consulted"]


def _ask(context: Context, state: State, *, silent: bool = False) -> AIMessage:
    gateway, stream, messages = context.gateway, context.stream, state["prompt"]
    stream.check()
    shown = [UUID(source["event_id"]) for source in state["sources"]]
    purpose = Purpose(gateway.app, gateway.user_id, "chat", shown, known=gateway.known)
    tools = [tool.schema for tool in context.offered]
    on_text, local = stream.speaker(silent=silent), local_tools(gateway.tools)
    request = Request([*messages, *state["steps"]], tools, on_text=on_text, local_tools=local)
    try:
        reply = complete(purpose, request)
    except RejectedError as error:
        if len(messages) > 2 and error.mentions(_TOO_LONG):  # a small window: leave the history out
            return _ask(context, state | {"prompt": [messages[0], messages[-1]]}, silent=silent)
        raise
    if silent or (tools and (reply.tool_calls or reply.invalid_tool_calls)):
        return reply
    if not reply.text.strip():
        raise GarbledError("The model gave an empty answer. Ask again, or change the model.")
    if is_cut_off(reply):
        stream.say(
            translate(context.language, "(The answer reached its length limit. Ask me to go on.)")
        )
    return reply
