"""The graph of a turn, and its steps."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Literal
from uuid import UUID

from langchain_core.messages import AIMessage, ToolMessage
from langchain_core.messages.tool import tool_call
from langgraph.graph import END, START, StateGraph
from langgraph.runtime import Runtime
from langgraph.types import Command, interrupt

from graphs import prompt
from graphs.citations import consulted, read, with_ids
from graphs.context import Context
from graphs.gathering import gather
from graphs.insisting import insist
from graphs.state import State, Update
from lifeloom.core.columns import new_id
from lifeloom.core.language import translate
from lifeloom.services.chat import intent
from lifeloom.services.chat.outcomes import for_model
from lifeloom.services.gateway import approvals, menu
from lifeloom.services.gateway.gateway import Call, Gateway, Outcome
from lifeloom.services.gateway.tool import Level, Result, Shown
from lifeloom.services.llm.client import Purpose, complete
from lifeloom.services.llm.errors import GarbledError, RejectedError
from lifeloom.services.llm.messages import is_broken_off, is_filtered
from lifeloom.services.llm.wire import Request, is_cut_off

MAX_ROUNDS = 6
MAX_CALLS_IN_A_ROUND = 10
_TOO_LONG = r"context|too long|too many tokens|maximum.{0,30}(tokens|length)"


def think(
    state: State, runtime: Runtime[Context]
) -> Command[Literal["act", "insist", "conclude", "__end__"]]:
    context = runtime.context
    is_first_failure = state["rounds"] == 1 and any(state.get("undone", {}).values())
    is_empty_handed = is_first_failure and not state["draft"]["action_ids"]
    if is_empty_handed and intent.is_plain_reminder(context.question.content):
        return Command(goto="insist")
    must_call = context.must_act and not (state["steps"] or state["rounds"])
    reply = _ask(context, state, silent=must_call)
    if calls := [*reply.tool_calls, *reply.invalid_tool_calls][:MAX_CALLS_IN_A_ROUND]:
        update = {"steps": [*state["steps"], reply], "keys": [new_id() for _ in calls]}
        return Command(goto="act", update=update | _spoken(context, state))
    if must_call:
        return Command(goto="insist")
    if not reply.text.strip():  # Ollama drops a call to a tool whose schema it was not sent
        return Command(goto="conclude")
    _own_up(context, state)
    return Command(goto="__end__", update=_spoken(context, state))


def act(state: State, runtime: Runtime[Context]) -> Update:
    """Run the calls through the gateway. An outside action only becomes a request here."""
    context, stream = runtime.context, runtime.context.stream
    draft, sources = state["draft"].copy(), list(state["sources"])
    *earlier, message = state["steps"]
    assert isinstance(message, AIMessage)
    asked = [*message.tool_calls, *message.invalid_tool_calls][:MAX_CALLS_IN_A_ROUND]
    tools, calls = context.gateway.tools, []
    for each, key in zip(asked, state["keys"], strict=True):
        name, arguments = menu.unwrapped(each["name"] or "", each["args"])
        calls.append(Call(name, with_ids(tools.get(name), arguments, sources), key=key))
    stream.at_rest.clear()
    stream.check()
    stream.emit("tools", {"names": [call.name for call in calls]})
    outcomes = _outcomes(context, state, calls)

    # Providers refuse a history that holds arguments which are not a JSON object.
    emptied = [
        tool_call(name=c["name"] or "", args={}, id=c["id"]) for c in message.invalid_tool_calls
    ]
    echoed = [*message.tool_calls, *emptied][: len(calls)]
    message = message.model_copy(update={"tool_calls": echoed, "invalid_tool_calls": []})
    # A source's number means another in a later turn, which is therefore told its id.
    with_their_ids = [
        each | {"args": menu.rewrapped(each["name"], call.name, call.arguments)}
        if isinstance(call.arguments, dict)
        else each
        for each, call in zip(echoed, calls, strict=True)
    ]
    kept = [*draft["steps"], message.model_copy(update={"tool_calls": with_their_ids})]
    steps, waiting, undone = [*earlier, message], {}, dict[str, str]()
    for each, call, outcome in zip(asked, calls, outcomes, strict=True):
        steps.append(ToolMessage(read(outcome, sources), tool_call_id=each["id"]))
        # What was read is not kept: it is bulky, and its source may be deleted later.
        is_read = outcome.level is Level.READ and outcome.status == "done"
        note = "Not kept; call again if needed." if is_read else steps[-1].content
        kept.append(ToolMessage(note, tool_call_id=each["id"]))
        if outcome.approval_id:
            waiting[str(outcome.approval_id)] = each["id"]
        elif outcome.result.undo is not None and outcome.audit_id:
            draft["action_ids"] = [*draft["action_ids"], outcome.audit_id]
        if outcome.level in (Level.WRITE, Level.OUTSIDE):
            has_failed = outcome.status in ("failed", "refused")
            reason = outcome.result.summary if has_failed else ""
            undone[call.name] = undone.get(call.name) or reason
    if waiting:
        stream.say(
            translate(
                context.language, "This waits for your approval. Nothing has been sent or run yet."
            )
        )
    draft |= {
        "text": stream.shown,
        "is_whole": any(outcome.result.is_reply for outcome in outcomes),
        "consulted": consulted(outcomes[::-1]) + draft["consulted"],
        "steps": kept,
        "approval_ids": [UUID(each) for each in waiting],
    }
    rounds = state["rounds"] + 1
    return {
        "steps": steps,
        "sources": sources,
        "waiting": waiting,
        "undone": state.get("undone", {}) | undone,
        "rounds": rounds,
        "draft": draft,
    }


def conclude(state: State, runtime: Runtime[Context]) -> Update:
    """The rounds are used up, or the model cannot use them."""
    findings = dict.fromkeys(each.text for each in state["steps"] if isinstance(each, ToolMessage))
    results = ["Results:", *findings] if findings else []
    messages = prompt.extended(state["prompt"], *results, prompt.NO_MORE_TOOLS)
    _ask(replace(runtime.context, offered=()), state | {"prompt": messages, "steps": []})
    _own_up(runtime.context, state)
    return _spoken(runtime.context, state)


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
    .add_node(insist)
    .add_node(act)
    .add_node(conclude)
    .add_node(wait)
    .add_node(collect)
    .add_edge(START, "gather")
    .add_edge("gather", "think")
    .add_edge("wait", "collect")
    .add_edge("collect", "think")
    .add_conditional_edges("act", _after_acting, ["wait", "think", "conclude", END])
)


def _spoken(context: Context, state: State) -> Update:
    return {"draft": state["draft"] | {"text": context.stream.shown}}


def _own_up(context: Context, state: State) -> None:
    """A reply must not pass for an action that no tool did."""
    stream, undone = context.stream, state.get("undone", {})
    for reason in filter(None, undone.values()):
        stream.say(translate(context.language, "Not done: $reason", reason=reason))
    if undone or state["draft"]["is_continuation"]:
        return
    if context.must_act or intent.claims_an_action(stream.shown, context.question.content):
        stream.say(translate(context.language, "(This reply added, changed and sent nothing.)"))


def _outcomes(context: Context, state: State, calls: Sequence[Call]) -> list[Outcome]:
    """A call without arguments gets its tool's signature, and so does one that is refused."""
    offered = {tool.name: tool for tool in context.offered}
    run = [call for call in calls if not (call.arguments is None and call.name in offered)]
    done = iter(_for_acting(context, state).call_all(run))
    outcomes = []
    for call in calls:
        outcome = next(done) if call in run else Outcome("done", Result(""))
        if call.name in offered and (call not in run or outcome.status == "refused"):
            text = f"{outcome.result.text}\n{menu.signature(offered[call.name])}".strip()
            outcome = replace(outcome, result=replace(outcome.result, text=text))
        outcomes.append(outcome)
    return outcomes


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
            tools = {c["id"]: menu.unwrapped(c["name"], c["args"])[0] for c in step.tool_calls}
        elif isinstance(step, ToolMessage):
            shown.append(Shown(tools.get(step.tool_call_id, ""), step.text))
    origin = replace(context.gateway.origin, speak=speak, shown=shown)
    return replace(context.gateway, origin=origin)


def _ask(context: Context, state: State, *, silent: bool = False) -> AIMessage:
    gateway, stream, messages = context.gateway, context.stream, state["prompt"]
    stream.check()
    shown = [UUID(source["event_id"]) for source in state["sources"]]
    purpose = Purpose(gateway.app, gateway.user_id, "chat", shown, known=gateway.known)
    tools, on_text = menu.schemas(context.offered), stream.speaker(silent=silent)
    is_local = partial(menu.stays_here, gateway.tools)
    request = Request([*messages, *state["steps"]], tools, on_text=on_text, is_local=is_local)
    try:
        reply = complete(purpose, request)
    except RejectedError as error:
        if len(messages) > 2 and error.mentions(_TOO_LONG):  # a small window: leave the history out
            return _ask(context, state | {"prompt": [messages[0], messages[-1]]}, silent=silent)
        raise
    is_call = reply.tool_calls or reply.invalid_tool_calls
    if silent or (tools and (is_call or not reply.text.strip())):
        return reply
    if not reply.text.strip():
        raise GarbledError("The model gave an empty answer. Ask again, or change the model.")
    if is_cut_off(reply):
        stream.say(
            translate(context.language, "(The answer reached its length limit. Ask me to go on.)")
        )
    elif is_broken_off(reply) or is_filtered(reply):
        stream.say(translate(context.language, "(The answer broke off here. Ask me to go on.)"))
    return reply
