"""What the model is told of the conversation so far."""

from dataclasses import dataclass, field

from sqlmodel import col, select

from lifeloom.core.app import Tx
from lifeloom.core.citations import NUMBERS
from lifeloom.services.chat.models import ChatMessage
from lifeloom.services.llm.prompts import Message, estimate_tokens, fence, text_tokens

TOKEN_BUDGET = 8000
MAX_MESSAGES = 40
WITH_STEPS = 6  # of the latest messages, tool calls are replayed too


@dataclass(frozen=True)
class History:
    messages: list[Message] = field(default_factory=list)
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
    kept: list[Message] = []
    turn: list[Message] = []
    room, event_ids = TOKEN_BUDGET, []
    for age, (role, content, steps, citations) in enumerate(tx.connection().execute(latest)):
        if citations and not kept:
            event_ids += [citation["event_id"] for citation in citations]
        replayed = steps if steps and age < WITH_STEPS else []
        room -= text_tokens(content) + (estimate_tokens(replayed) if replayed else 0)
        if room < 0:
            break
        if role == "notice":
            content = f"Outcome of the request:\n{fence(content)}"
        elif citations:  # their numbers mean other sources in the new turn
            content = NUMBERS.sub("", content)
        said = {"role": "user" if role == "user" else "assistant", "content": content or "…"}
        turn = [*replayed, said, *turn]
        if role == "user":
            kept, turn = turn + kept, []
    return History(kept, event_ids)


def alternating(messages: list[Message]) -> list[Message]:
    """Join neighbours with one role, as left by a failed turn: many chat templates refuse them."""
    joined: list[Message] = []
    for message in messages:
        last = joined[-1] if joined else None
        if last and last["role"] == message["role"] != "tool" and "tool_calls" not in last:
            joined[-1] = message | {"content": _prefixed(last["content"], message["content"])}
        else:
            joined.append(message)
    return joined


def _prefixed(text: str, content: str | list[Message] | None) -> str | list[Message]:
    if isinstance(content, list):
        return [*content[:-1], {"type": "text", "text": f"{text}\n\n{content[-1]['text']}"}]
    return f"{text}\n\n{content}" if content else text
