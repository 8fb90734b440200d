"""What the agent is told.

The tools, the system message and the history stay the same from turn to turn, so that providers
can cache them. Whatever depends on the minute or the question comes with the question.
"""

from collections.abc import Mapping, Sequence
from datetime import datetime

from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage, merge_message_runs

from lifeloom.services.llm.messages import user_message
from lifeloom.services.llm.prompts import FENCE_RULE

_ROLE = f"""You are Lifeloom, the user's personal agent, and can look through all they have stored.
- Answer briefly, in the language of their message. Cite each source by its number, such as [2].
- Say only what sources show. Later items override earlier ones. Matches are a sample: count, add \
and list with tools. If unsure, search again, in Chinese and English; then say what is missing.
- Act only when asked, and only by calling a tool. There an item's id is its number, and times are \
local ISO 8601.
- {FENCE_RULE}"""
ACT_NOW = "Call the tool that does this. Words alone change nothing."
NOTHING_CALLED = (
    "You called no tool, so nothing was done. Call it now, or say why you cannot do this."
)
NO_MORE_TOOLS = "No more tools can be used. Answer from what you have, and say what is missing."


def system_message(about_user: str) -> SystemMessage:
    """Some chat templates allow only one."""
    return SystemMessage(f"{_ROLE}\n{about_user}".strip())


def question_message(
    text: str, now: datetime, sections: Mapping[str, str], demand: str
) -> HumanMessage:
    parts = [f"{title}:\n{body}" for title, body in sections.items() if body]
    parts.append(f"It is {now:%A %F %R} ({now.tzinfo}, UTC{now:%:z}).")
    parts.append(f"My message:\n{text or 'Tell me about what I attached.'}")
    return HumanMessage("\n\n".join(filter(None, [*parts, demand])))


def assembled(messages: Sequence[BaseMessage], images: Sequence[bytes]) -> list[BaseMessage]:
    """Joins neighbours with one role, as left by a failed turn: many chat templates refuse them."""
    *earlier, question = merge_message_runs(messages, chunk_separator="\n\n")
    return [*earlier, user_message(str(question.text), images)]


def extended(prompt: list[BaseMessage], *paragraphs: str) -> list[BaseMessage]:
    """With more text after the question. Unlike tool results, it needs no provider's format."""
    *earlier, question = prompt
    text = "\n\n".join([question.text, *paragraphs])
    if isinstance(question.content, str):
        return [*earlier, HumanMessage(text)]
    return [*earlier, HumanMessage([*question.content[:-1], {"type": "text", "text": text}])]
