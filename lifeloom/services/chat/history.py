"""What the model is told of the conversation so far."""

from dataclasses import dataclass, field

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage
from sqlmodel import col, select

from lifeloom.core.app import Tx
from lifeloom.core.citations import NUMBERS
from lifeloom.services.chat.models import ChatMessage
from lifeloom.services.llm.messages import estimate_tokens, from_dicts
from lifeloom.services.llm.prompts import fence, text_tokens

TOKEN_BUDGET = 8000
MAX_MESSAGES = 40
WITH_STEPS = 6  # of the latest messages, tool calls are replayed too


@dataclass(frozen=True)
class History:
    messages: list[BaseMessage] = field(default_factory=list)
    # What the last turn cited, which a follow-up question is likely to be about.
    event_ids: list[str] = field(default_factory=list)


def history(tx: Tx, question: ChatMessage) -> History:
    """The latest whole turns of the question's conversation that fit the budget, without it."""
    latest = (
        select(ChatMessage.role, ChatMessage.content, ChatMessage.steps, ChatMessage.citations)
        .where(ChatMessage.conversation_id == question.conversation_id)
        .where(ChatMessage.id != question.id, ChatMessage.state != "failed")
        .order_by(col(ChatMessage.created_at).desc(), col(ChatMessage.id).desc())
        .limit(MAX_MESSAGES)
    )
    kept: list[BaseMessage] = []
    turn: list[BaseMessage] = []
    room, event_ids = TOKEN_BUDGET, []
    for age, (role, content, steps, citations) in enumerate(tx.connection().execute(latest)):
        if citations and not kept:
            event_ids += [citation["event_id"] for citation in citations]
        replayed = from_dicts(steps) if steps and age < WITH_STEPS else []
        room -= text_tokens(content) + (estimate_tokens(replayed) if replayed else 0)
        if room < 0:
            break
        if role == "notice":
            content = f"Outcome of the request:\n{fence(content)}"
        elif citations:  # their numbers mean other sources in the new turn
            content = NUMBERS.sub("", content)
        said = (HumanMessage if role == "user" else AIMessage)(content or "…")
        turn = [*replayed, said, *turn]
        if role == "user":
            kept, turn = turn + kept, []
    return History(kept, event_ids)
