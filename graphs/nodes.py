"""The steps of a turn."""

import json
from dataclasses import replace
from typing import Any
from uuid import UUID

from langgraph.runtime import Runtime
from langgraph.types import interrupt

from graphs import prompt
from graphs.citations import numbered
from graphs.state import State
from graphs.turn import Turn
from lifeloom.core import clock
from lifeloom.core.language import translate
from lifeloom.services.chat.history import alternating
from lifeloom.services.chat.outcomes import for_model
from lifeloom.services.gateway import approvals
from lifeloom.services.gateway.gateway import Call, Gateway, Outcome
from lifeloom.services.gateway.tool import Level
from lifeloom.services.llm.client import Purpose, complete
from lifeloom.services.llm.errors import GarbledError, RejectedError
from lifeloom.services.llm.prompts import Message
from lifeloom.services.llm.wire import Reply, Request

MAX_ROUNDS = 6
MAX_CALLS_IN_A_ROUND = 10
MAX_IMAGES = 8
_TOO_LONG = r"context|too long|too many tokens|maximum.{0,30}(tokens|length)"

type Update = dict[str, Any]


def gather(state: State, runtime: Runtime[Turn]) -> Update:
    """Fetch what a simple question needs, so that it takes one model call."""
    turn = runtime.context
    text = turn.question.content
    calls = [
        Call("recall", {"question": text}, by_model=False),
        Call("prefetch", {"question": text, "earlier": turn.history.event_ids}, by_model=False),
        *(
            Call("read_attachment", {"upload_id": str(each)}, by_model=False)
            for each in turn.question.upload_ids
        ),
    ]
    memories, matches, *attachments = turn.gateway.call_all(calls)
    attached = [_read(turn, outcome) for outcome in attachments]
    found = _read(turn, matches) if matches.result.sources else ""
    remembered = numbered(memories.result, turn.sources) if memories.status == "done" else ""
    turn.consulted = [
        str(s.event_id) for each in (*attachments, matches) for s in each.result.sources
    ]
    images = [image for outcome in attachments for image in outcome.result.images][:MAX_IMAGES]
    messages = [
        prompt.system_message(clock.now().astimezone(turn.zone), turn.skill, remembered),
        *turn.history.messages,
        prompt.question_message(text, found, attached, images),
    ]
    return {"prompt": alternating(messages), "sources": turn.sources}


def think(state: State, runtime: Runtime[Turn]) -> Update:
    turn, messages, steps = runtime.context, state["prompt"], state["steps"]
    if turn.reply and turn.reply.state == "complete":  # a tool gave the reply
        return {}
    if state["rounds"] >= MAX_ROUNDS:
        findings = [step["content"] for step in steps if step["role"] == "tool"]
        demand = "No more tools can be used. Answer from what you have, and say what is missing."
        _ask(
            turn,
            prompt.with_findings(messages, list(dict.fromkeys(findings)), demand),
            [],
            with_tools=False,
        )
        return {}
    question = turn.question.content
    cued = (
        [] if steps else [tool for tool in turn.offered if tool.cue and tool.cue.search(question)]
    )
    reply = _ask(turn, messages, steps, silent=bool(cued))
    if cued and not reply.tool_calls:  # it should have looked, so look for it and ask again
        outcomes = turn.gateway.call_all([Call(tool.name, {}) for tool in cued])
        messages = prompt.with_findings(
            messages, [_read(turn, each) for each in outcomes], "Answer from these."
        )
        reply = _ask(turn, messages, steps)
    steps = [*steps, reply.message] if reply.tool_calls else steps
    return {
        "prompt": messages,
        "steps": steps,
        "sources": turn.sources,
        "rounds": state["rounds"] + 1,
    }


def act(state: State, runtime: Runtime[Turn]) -> Update:
    """Run the calls through the gateway. An outside action only becomes a request here."""
    turn = runtime.context
    *earlier, message = state["steps"]
    asked = message["tool_calls"][:MAX_CALLS_IN_A_ROUND]
    calls = [
        Call(each["function"]["name"], _parsed(each["function"]["arguments"])) for each in asked
    ]
    # Providers refuse a history that holds arguments which are not a JSON object.
    echoed = [
        each
        if isinstance(call.arguments, dict)
        else each | {"function": {"name": call.name, "arguments": "{}"}}
        for each, call in zip(asked, calls, strict=True)
    ]
    steps, waiting = [*earlier, message | {"tool_calls": echoed}], {}
    with turn.acting:
        turn.check()
        turn.emit("tools", {"names": [call.name for call in calls]})
        outcomes = _with_voice(turn).call_all(calls)
        turn.steps.append(steps[-1])
        for each, outcome in zip(asked, outcomes, strict=True):
            result = {"role": "tool", "tool_call_id": each["id"], "content": _read(turn, outcome)}
            steps.append(result)
            # What was read is not kept: it is bulky, and its source may be deleted later.
            is_read = outcome.level is Level.READ and outcome.status == "done"
            turn.steps.append(
                result | {"content": "Not kept; call again if needed."} if is_read else result
            )
            if outcome.approval_id:
                waiting[str(outcome.approval_id)] = each["id"]
                turn.approval_ids.append(outcome.approval_id)
            elif outcome.result.undo is not None and outcome.audit_id:
                turn.action_ids.append(outcome.audit_id)
    if waiting:
        turn.say(
            translate(
                turn.language, "This waits for your approval. Nothing has been sent or run yet."
            )
        )
    elif any(outcome.result.is_reply for outcome in outcomes):
        turn.finish()
    return {"steps": steps, "waiting": waiting, "sources": turn.sources}


def wait(state: State) -> Update:
    """Only interrupts, since resuming runs a node again from its start."""
    interrupt(list(state["waiting"]))
    return {}


def collect(state: State, runtime: Runtime[Turn]) -> Update:
    """Give each settled request's outcome to the tool call that made it."""
    gateway = runtime.context.gateway
    runtime.context.sources = state["sources"]
    waiting, results = dict(state["waiting"]), {}
    with gateway.app.transaction(gateway.user_id) as tx:
        for approval in approvals.by_ids(tx, [UUID(each) for each in waiting]):
            if approval.status not in approvals.UNSETTLED:
                results[waiting.pop(str(approval.id))] = for_model(approval)
    steps = [
        step | {"content": results[step["tool_call_id"]]}
        if step.get("tool_call_id") in results
        else step
        for step in state["steps"]
    ]
    return {"steps": steps, "waiting": waiting, "rounds": 0}


def _with_voice(turn: Turn) -> Gateway:
    """The gateway, with a way for a tool to write into the reply."""
    before = turn.text

    def speak(text: str) -> None:
        turn.check()
        turn.say(text, as_paragraph=turn.text == before)

    return replace(turn.gateway, origin=replace(turn.gateway.origin, speak=speak))


def _read(turn: Turn, outcome: Outcome) -> str:
    turn.consulted = [*(str(source.event_id) for source in outcome.result.sources), *turn.consulted]
    return numbered(outcome.result, turn.sources) or "Nothing."


def _parsed(arguments: str) -> object:
    try:
        return json.loads(arguments)
    except (ValueError, RecursionError):
        return arguments


def _ask(
    turn: Turn,
    messages: list[Message],
    steps: list[Message],
    *,
    with_tools: bool = True,
    silent: bool = False,
) -> Reply:
    turn.check()
    shown = [UUID(source["event_id"]) for source in turn.sources]
    purpose = Purpose(
        turn.gateway.app, turn.gateway.user_id, "chat", shown, known=turn.gateway.known
    )
    tools = [tool.schema for tool in turn.offered] if with_tools else []
    try:
        reply = complete(
            purpose, Request([*messages, *steps], tools, on_text=turn.speaker(silent=silent))
        )
    except RejectedError as error:
        if len(messages) > 2 and error.mentions(_TOO_LONG):  # a small window: leave the history out
            return _ask(
                turn, [messages[0], messages[-1]], steps, with_tools=with_tools, silent=silent
            )
        raise
    if not (silent or reply.text.strip() or (reply.tool_calls and with_tools)):
        raise GarbledError("The model gave an empty answer. Ask again, or change the model.")
    if reply.is_cut_off and not (silent or reply.tool_calls):
        turn.say(
            translate(turn.language, "(The answer reached its length limit. Ask me to go on.)")
        )
    return reply
