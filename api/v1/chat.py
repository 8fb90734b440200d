"""Asking the agent."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from typing import Annotated, Any
from uuid import UUID

from fastapi import APIRouter, Header, Response
from fastapi.sse import EventSourceResponse, format_sse_event
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool

from api import model_work
from api.access import Caller, Full
from api.hub import Hub, TheHub
from api.v1.conversations import MessageView, message_views
from graphs import agent
from graphs.turn import Turn
from lifeloom.core.errors import LifeloomError
from lifeloom.services.chat.conversations import MAX_QUESTION_CHARACTERS, stop_topic
from lifeloom.services.chat.models import ChatMessage
from lifeloom.services.gateway.toolbox import tools_of

router = APIRouter(tags=["chat"])
KEEP_ALIVE_SECONDS = 15

type Events = asyncio.Queue[tuple[str, Any]]


class ChatRequest(BaseModel):
    message: str = Field(max_length=MAX_QUESTION_CHARACTERS)
    conversation_id: UUID | None = None
    upload_ids: list[UUID] = Field(default=[], max_length=10)
    skill: str | None = None


@router.post("/chat", response_model=MessageView)
async def chat(
    caller: Full,
    hub: TheHub,
    body: ChatRequest,
    accept: Annotated[str, Header()] = "",
    idempotency_key: Annotated[str | None, Header(max_length=200)] = None,
) -> MessageView | Response:
    """With `Accept: text/event-stream`: the events `start`, `token` and `tools`, then `done`.

    A reply whose `state` is `failed` says why the model did not answer, and lists the best matches.
    The turn goes on if the client leaves. A request with an earlier one's `Idempotency-Key` gets
    that one's reply.
    """
    key = f"api {idempotency_key}" if idempotency_key else None
    question = agent.Question(body.message, body.conversation_id, body.upload_ids, body.skill, key)
    app, user_id = caller.app, caller.user_id
    turn = await run_in_threadpool(
        lambda: agent.begin(app, user_id, tools_of(app, user_id), question)
    )
    is_streamed = "text/event-stream" in accept
    events = _start(caller, hub, turn, is_streamed=is_streamed)
    if is_streamed:
        return EventSourceResponse(_stream(turn, events), headers={"X-Accel-Buffering": "no"})
    name, result = await events.get()
    if name == "error":
        raise result
    view: MessageView = result
    return view


def _start(caller: Caller, hub: Hub, turn: Turn, *, is_streamed: bool) -> Events:
    """Run the turn in a thread. The queue's last item is `done` or `error`."""
    loop, events = asyncio.get_running_loop(), asyncio.Queue[tuple[str, Any]]()

    def emit(name: str, data: Any) -> None:
        loop.call_soon_threadsafe(events.put_nowait, (name, data))

    def conclude(finish: Callable[[], ChatMessage]) -> None:
        try:
            reply = finish()
            with caller.transaction() as tx:
                emit("done", message_views(tx, [reply])[0])
        except Exception as error:  # noqa: BLE001 - handed to the request
            emit("error", error)

    if is_streamed:
        turn.stream.emit = emit
    model_work.start(
        hub,
        caller.user_id,
        lambda: conclude(lambda: agent.answer(turn)),
        stop_topic(turn.question.conversation_id),
        lambda: loop.run_in_executor(None, conclude, turn.stop),
    )
    return events


async def _stream(turn: Turn, events: Events) -> AsyncIterator[bytes]:
    def event(name: str, data: Any) -> bytes:
        return format_sse_event(event=name, data_str=json.dumps(data, ensure_ascii=False))

    yield event("start", {"conversation_id": str(turn.question.conversation_id)})
    while True:
        try:
            name, data = await asyncio.wait_for(events.get(), KEEP_ALIVE_SECONDS)
        except TimeoutError:
            yield format_sse_event(comment="working")
            continue
        if name == "done":
            data = data.model_dump(mode="json")
        elif name == "error":
            data = {
                "detail": str(data)
                if isinstance(data, LifeloomError)
                else "The reply could not be saved."
            }
        yield event(name, data)
        if name in ("done", "error"):
            return
