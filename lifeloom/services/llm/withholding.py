"""Takes fresh codes out of a request, and puts them back into its reply."""

import json
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage

from lifeloom.services.events.placeholders import EXPLANATION, Restoring, Withheld, in_json
from lifeloom.services.llm.wire import Request

_NOTE = f"{EXPLANATION}the user sees what it stands for. No outside action can carry it."


def send_without(
    codes: Withheld, request: Request, send: Callable[[Request], AIMessage]
) -> AIMessage:
    """The caller never meets a placeholder, so none is shown or stored."""
    messages = [_hidden(codes, each) for each in request.messages] if codes else []
    if not codes.hidden:
        return send(request)
    # With the question, since providers cache what comes before it.
    question = next(each for each in reversed(messages) if isinstance(each, HumanMessage))
    if isinstance(question.content, str):
        question.content = f"{_NOTE}\n\n{question.content}"
    else:
        question.content = [*question.content, {"type": "text", "text": _NOTE}]
    stream, show = Restoring(codes), request.on_text
    on_text = (lambda piece: show(stream.hear(piece))) if show else None
    reply = send(replace(request, messages=messages, on_text=on_text))
    if show:
        show(stream.rest())
    reply.content = codes.restore(reply.text) if show else _restored(codes, reply.text)
    for call in reply.tool_calls:
        change = codes.restore if request.is_local(call["name"], call["args"]) else codes.void
        call["args"] = in_json(change, call["args"])
    return reply


def _restored(codes: Withheld, text: str) -> str:
    """In JSON, each value by itself: an escape beside a code would read as part of it."""
    with suppress(ValueError, RecursionError):
        return json.dumps(in_json(codes.restore, json.loads(text)), ensure_ascii=False)
    return codes.restore(text)


def _hidden(codes: Withheld, message: BaseMessage) -> BaseMessage:
    hidden = message.model_copy()
    if isinstance(message.content, str):
        hidden.content = codes.hide(message.content)
    else:
        hidden.content = [
            part if isinstance(part, dict) and "image_url" in part else in_json(codes.hide, part)
            for part in message.content
        ]
    if isinstance(hidden, AIMessage):
        hidden.tool_calls = [
            {**c, "args": in_json(codes.hide, c["args"])} for c in hidden.tool_calls
        ]
    return hidden
