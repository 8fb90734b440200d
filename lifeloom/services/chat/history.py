"""What the model is told of the conversation so far."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, ToolMessage
from sqlmodel import col, func, select

from lifeloom.core.app import Tx
from lifeloom.core.citations import NUMBERS
from lifeloom.core.rows import by_id
from lifeloom.services.chat.models import ChatMessage
from lifeloom.services.gateway.approvals import WAITING
from lifeloom.services.gateway.menu import rewrapped
from lifeloom.services.gateway.models import Approval
from lifeloom.services.llm.messages import estimate_tokens, from_dicts
from lifeloom.services.llm.prompts import fence, text_tokens

TOKEN_BUDGET = 8000
MAX_MESSAGES = 40
DROPPED_TOGETHER = 4  # turns, so that the start stays the same for a while, and can be cached


@dataclass(frozen=True)
class History:
    messages: list[BaseMessage] = field(default_factory=list)
    # What the last turn cited, which a follow-up question is likely to be about.
    event_ids: list[str] = field(default_factory=list)
    last_question: str = ""


def history(tx: Tx, question: ChatMessage) -> History:
    """The latest whole turns of the question's conversation that fit the budget, without it."""
    earlier = ChatMessage.conversation_id == question.conversation_id, ChatMessage.id != question.id
    latest = (
        select(ChatMessage.role, ChatMessage.content, ChatMessage.steps, ChatMessage.citations)
        .where(*earlier, ChatMessage.state != "failed")
        .order_by(col(ChatMessage.created_at).desc(), col(ChatMessage.id).desc())
        .limit(MAX_MESSAGES)
        .add_columns(col(ChatMessage.approval_ids))
    )
    kept: list[list[BaseMessage]] = []
    turn: list[BaseMessage] = []
    room, event_ids = TOKEN_BUDGET, []
    rows = tx.connection().execute(latest).all()
    approvals = by_id(tx, Approval, [each for row in rows for each in row.approval_ids])
    for role, content, steps, citations, approval_ids in rows:
        if citations and not kept:
            event_ids += [citation["event_id"] for citation in citations if citation["cited"]]
        requests = [approvals[each] for each in approval_ids if each in approvals]
        replayed = _as_approved(from_dicts(steps), requests) if steps else []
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
            kept, turn = [turn, *kept], []
    if room < 0 or len(rows) == MAX_MESSAGES:
        asked = select(func.count()).where(*earlier, ChatMessage.role == "user")
        surplus = (len(kept) - tx.exec(asked).one()) % DROPPED_TOGETHER
        kept = kept[min(surplus, len(kept) // 2) :]
    return History([*chain(*kept)], event_ids, kept[-1][0].text if kept else "")


def _as_approved(steps: list[BaseMessage], requests: Sequence[Approval]) -> list[BaseMessage]:
    """A reply's tool calls, with the user's edits in place of what the model had proposed.

    `requests` are the reply's own, in order. Only its last round of calls can have made any.
    """
    results = [step for step in steps if isinstance(step, ToolMessage) and step.text == WAITING]
    rounds = [step for step in steps if isinstance(step, AIMessage)]
    for result, approval in zip(results, requests, strict=False):
        if approval.edited:
            result.content = "The user edited this call to the arguments shown, and approved it."
            for call in rounds[-1].tool_calls:
                if call["id"] == result.tool_call_id:
                    call["args"] = rewrapped(call["name"], approval.tool, approval.arguments)
    return steps
