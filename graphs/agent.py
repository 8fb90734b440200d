"""The chat agent: its graph, starting a turn, and resuming one after an approval."""

import contextlib
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any
from uuid import UUID

from langchain_core.runnables import RunnableConfig
from langgraph.graph import END, START, StateGraph
from langgraph.types import Command

from graphs import nodes
from graphs.checkpoints import TurnSaver, UserSaver
from graphs.state import State
from graphs.turn import StoppedError, Turn
from lifeloom.core.accounts import users
from lifeloom.core.app import App, Tx
from lifeloom.core.errors import InvalidError, LifeloomError, NotFoundError
from lifeloom.core.language import explain, language_of, translate
from lifeloom.core.logs import describe
from lifeloom.services.chat import conversations, skills
from lifeloom.services.chat.history import history
from lifeloom.services.chat.models import ChatMessage
from lifeloom.services.gateway import approvals
from lifeloom.services.gateway.gateway import Gateway
from lifeloom.services.gateway.tool import Origin
from lifeloom.services.gateway.toolbox import Tools

MATCHES_SHOWN = 5

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Question:
    text: str
    conversation_id: UUID | None = None
    upload_ids: Sequence[UUID] = ()
    skill: str | None = None
    key: str | None = None  # questions with one key share one turn, and so one reply


def _after_thinking(state: State) -> str:
    return "act" if state["steps"] and state["steps"][-1]["role"] == "assistant" else END


def _after_acting(state: State) -> str:
    return "wait" if state["waiting"] else "think"


def _build() -> Any:
    graph = StateGraph(State, context_schema=Turn)
    graph.add_node(nodes.gather)
    graph.add_node(nodes.think)
    graph.add_node(nodes.act)
    graph.add_node(nodes.wait)
    graph.add_node(nodes.collect)
    graph.add_edge(START, "gather")
    graph.add_edge("gather", "think")
    graph.add_conditional_edges("think", _after_thinking, ["act", END])
    graph.add_conditional_edges("act", _after_acting, ["wait", "think"])
    graph.add_edge("wait", "collect")
    graph.add_conditional_edges("collect", _after_acting, ["wait", "think"])
    return graph.compile()


GRAPH = _build()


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
        turn = _turn(tx, tools, message)
        if question.conversation_id:
            turn.history = history(tx, message)
    turn.skill = skill
    return turn


def answer(turn: Turn) -> ChatMessage:
    """Under a key, a repeat waits for the first turn and gets its reply.

    If that turn died, it starts again, unless it had changed or requested something.
    """
    if turn.question.key is None:
        return _from_the_start(turn)
    with turn.gateway.app.transaction(turn.gateway.user_id) as guard:
        guard.serialise(f"turn {turn.question.id}")  # dies with its process
        if reply := conversations.reply_to(guard, turn.question):
            return reply
        turn.approval_ids, turn.action_ids = conversations.effects_of(guard, turn.question)
        if not (turn.approval_ids or turn.action_ids):
            return _from_the_start(turn)
        turn.say(
            translate(
                turn.language,
                "I was interrupted part of the way through. What I had done is listed here, and I "
                "did not repeat it. Ask again for anything that is missing.",
            )
        )
        return turn.finish("stopped")


def _from_the_start(turn: Turn) -> ChatMessage:
    state = State(prompt=[], steps=[], sources=[], waiting={}, rounds=0)
    _run(turn, state, TurnSaver(turn.gateway.app, turn.gateway.user_id))
    return turn.finish()


def resume(app: App, user_id: int, tools: Tools, message_id: UUID) -> None:
    """Once all of a turn's requests are settled, let the model go on from their outcomes."""
    saver = UserSaver(app, user_id)
    with app.transaction(user_id) as tx:
        tx.serialise(f"resume {message_id}")
        if (paused := saver.get_tuple(_config(message_id))) is None:
            return
        waiting = [UUID(each) for each in paused.checkpoint["channel_values"]["waiting"]]
        statuses = {approval.status for approval in approvals.by_ids(tx, waiting)}
        if statuses.intersection(approvals.UNSETTLED):
            return
        # Deleting it claims the turn: a second resume, or a retry after a crash, repeats nothing.
        saver.delete_thread(str(message_id))
        if statuses == {"expired"}:
            return  # nobody is there to read an answer
        turn = _turn(tx, tools, tx.need(ChatMessage, message_id))
    turn.is_resumed = True
    with contextlib.suppress(NotFoundError):  # the conversation was deleted meanwhile
        _run(turn, Command(resume=True), TurnSaver(app, user_id, paused))
        turn.finish()


def _turn(tx: Tx, tools: Tools, question: ChatMessage) -> Turn:
    origin = Origin("chat", question.conversation_id, question.id)
    gateway = Gateway(tx.app, tx.user_id, tools, origin, tx.info)
    language = language_of(question.content) if question.content else users.language_for(tx)
    return Turn(gateway, question, language, users.zone_of(tx), gateway.offered(tx))


def _config(message_id: UUID) -> RunnableConfig:
    return {"configurable": {"thread_id": str(message_id)}}


def _run(turn: Turn, start: State | Command[Any], saver: TurnSaver) -> None:
    graph = GRAPH.copy({"checkpointer": saver})
    try:
        graph.invoke(start, _config(turn.question.id), context=turn, durability="exit")
    except StoppedError:
        turn.stop()
    except LifeloomError as error:
        _fall_back(turn, error)
    except Exception as error:  # noqa: BLE001 - the user gets an answer whatever went wrong
        log.warning("a turn failed: %s", describe(error))
        _fall_back(turn, LifeloomError("Something went wrong. The API's log says where."))


def _fall_back(turn: Turn, error: LifeloomError) -> None:
    """Say what failed, and show what search found."""
    turn.say(explain(turn.language, error))
    best = [] if turn.is_resumed else [s for s in turn.sources if s["event_id"] in turn.consulted]
    if best:
        turn.say(translate(turn.language, "These are the best matches:"))
        lines = (f"- {s['line']} [{s['number']}]" for s in best[:MATCHES_SHOWN])
        turn.say("\n".join(lines))
    turn.finish("failed")
