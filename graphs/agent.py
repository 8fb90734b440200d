"""The chat agent: starting a turn, and resuming one after an approval.

Each turn is its own LangGraph thread, so a new message cannot drop a waiting one. A turn has
checkpoints only from its first request for approval until its end.
"""

import contextlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, cast
from uuid import UUID

from langchain_core.runnables import RunnableConfig
from langgraph.types import Command

from graphs.checkpoints import open_saver
from graphs.context import Context
from graphs.nodes import BUILDER
from graphs.state import State, first_state, new_draft
from graphs.turn import Turn
from lifeloom.core.accounts import users
from lifeloom.core.app import App, Tx
from lifeloom.core.errors import InvalidError, NotFoundError
from lifeloom.core.language import language_of, translate
from lifeloom.core.stopping import StoppedError
from lifeloom.services.chat import conversations, skills
from lifeloom.services.chat.history import History, history
from lifeloom.services.chat.models import ChatMessage
from lifeloom.services.gateway import approvals
from lifeloom.services.gateway.gateway import Gateway
from lifeloom.services.gateway.tool import Origin
from lifeloom.services.gateway.toolbox import Tools
from lifeloom.services.llm.messages import from_dicts

GRAPH = BUILDER.compile()


@dataclass(frozen=True)
class Question:
    text: str
    conversation_id: UUID | None = None
    upload_ids: Sequence[UUID] = ()
    skill: str | None = None
    key: str | None = None  # questions with one key share one turn, and so one reply


def begin(app: App, user_id: int, tools: Tools, question: Question) -> Turn:
    """Store the message, which is then kept whatever becomes of the answer."""
    text = question.text.strip()
    if not (text or question.upload_ids):
        raise InvalidError("The message is empty. Write something, or attach a file.")
    with app.transaction(user_id) as tx:
        skill = skills.find_skill(tx, question.skill).instructions if question.skill else ""
        stored = conversations.question_under(tx, question.key) if question.key else None
        message = stored or conversations.add_question(
            tx, question.conversation_id, text, question.upload_ids, question.key
        )
        earlier = history(tx, message) if question.conversation_id else History()
        return Turn(_context(tx, tools, message, earlier, skill), first_state())


def answer(turn: Turn) -> ChatMessage:
    """Under a key, a repeat waits for the first turn and gets its reply.

    If that turn died, it starts again, unless it had changed or requested something.
    """
    try:
        with (
            turn.stream.stop.heeded(),
            conversations.holding_turn(turn.context.gateway.app, turn.question.id),
        ):
            turn.stream.check()
            return _from_the_start(turn) if turn.question.key is None else _once(turn)
    except StoppedError:
        return turn.stop()


def _once(turn: Turn) -> ChatMessage:
    app, question = turn.context.gateway.app, turn.question
    with app.transaction(question.user_id) as tx:
        if reply := conversations.reply_to(tx, question):
            return reply
        requests, writes = conversations.effects_of(tx, question)
    if not (requests or writes):
        return _from_the_start(turn)
    turn.state["draft"] |= {"approval_ids": requests, "action_ids": writes}
    turn.stream.say(
        translate(
            turn.context.language,
            "I was interrupted part of the way through. What I had done is listed here, and I "
            "did not repeat it. Ask again for anything that is missing.",
        )
    )
    return turn.finish("stopped")


def _from_the_start(turn: Turn) -> ChatMessage:
    with turn.explaining_failure():
        turn.follow(GRAPH.stream(turn.state, context=turn.context, stream_mode="values"))
        if turn.state["waiting"]:
            with open_saver(turn.context.gateway.app, turn.question.user_id) as saver:
                BUILDER.compile(saver).update_state(_thread(turn.question.id), turn.state, "act")
    return turn.finish()


def resume(app: App, user_id: int, tools: Tools, message_id: UUID) -> None:
    """Once all of a turn's requests are settled, let the model go on from their outcomes.

    Each step is checkpointed, so a call after a kill takes the turn up where it broke off.
    """
    with (
        contextlib.suppress(NotFoundError),  # the conversation was deleted meanwhile
        conversations.holding_turn(app, message_id),
        open_saver(app, user_id) as saver,
    ):
        graph, thread = BUILDER.compile(saver), _thread(message_id)
        while values := graph.get_state(thread).values:
            with app.transaction(user_id) as tx:
                requests = approvals.by_ids(tx, [UUID(each) for each in values["waiting"]])
                statuses = {request.status for request in requests}
                draft = values.get("draft")
                if draft and draft["is_continuation"] and not tx.get(ChatMessage, draft["id"]):
                    update = {}  # it broke off before its reply was stored
                elif statuses.intersection(approvals.UNSETTLED):
                    saver.prune([str(message_id)])
                    return
                elif statuses <= {"expired"}:  # it has ended, or nobody is there to read an answer
                    break
                else:
                    update = _upgrade(values) | {"draft": new_draft(is_continuation=True)}
                context = _context(tx, tools, tx.need(ChatMessage, message_id), History(), "")
            turn = Turn(context, cast(State, values | update))
            start: Command[Any] | None = Command(resume=True, update=update) if update else None
            with turn.explaining_failure():
                turn.follow(
                    graph.stream(
                        start, thread, context=context, stream_mode="values", durability="sync"
                    )
                )
            if turn.finish().state != "complete":
                break
        saver.delete_thread(str(message_id))


def _upgrade(values: dict[str, Any]) -> dict[str, Any]:
    """A checkpoint from before states had a draft holds its messages as dicts."""
    if "draft" in values:
        return {}
    return {"prompt": from_dicts(values["prompt"]), "steps": from_dicts(values["steps"])}


def _context(tx: Tx, tools: Tools, question: ChatMessage, earlier: History, skill: str) -> Context:
    origin = Origin("chat", question.conversation_id, question.id)
    gateway = Gateway(tx.app, tx.user_id, tools, origin, tx.info)
    language = language_of(question.content) if question.content else users.language_for(tx)
    offered = gateway.offered(tx)
    return Context(gateway, question, language, users.zone_of(tx), offered, earlier, skill)


def _thread(message_id: UUID) -> RunnableConfig:
    return {"configurable": {"thread_id": str(message_id)}}
