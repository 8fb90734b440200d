"""What the agent is told."""

from collections.abc import Sequence
from datetime import datetime

from langchain_core.messages import BaseMessage, HumanMessage, SystemMessage, merge_message_runs

from lifeloom.services.llm.messages import user_message
from lifeloom.services.llm.prompts import FENCE_RULE

_ROLE = f"""You are Lifeloom, the user's personal agent. You can look through what they have stored.
- Answer in the language of the user's latest message, briefly, in Markdown.
- Say only what the sources or the user said about their life. If the matches given do not answer \
the question, search again with other words; if that fails, say so.
- Put a source's number, such as [2], after each statement taken from it.
- Write or send something only when the user asks. Never say it is done unless a tool said so.
- {FENCE_RULE}"""


def system_message(now: datetime, skill: str, memories: str) -> SystemMessage:
    """Some chat templates allow only one. What changes comes last, for prompt caches."""
    parts = [
        _ROLE,
        skill and f"For this message the user chose these instructions:\n{skill}",
        memories and f"What you remember that may bear on this:\n{memories}",
        f"The user's local time is {now:%A %Y-%m-%d %H:%M} ({now.tzinfo}, UTC{now:%:z}).",
    ]
    return SystemMessage("\n\n".join(filter(None, parts)))


def question_message(text: str, matches: str, attached: Sequence[str]) -> HumanMessage:
    parts = [f"Possible matches from my stored data:\n{matches}"] if matches else []
    parts += [f"Attached:\n{each}" for each in attached]
    text = text or "Tell me about what I attached."
    return HumanMessage("\n\n".join([*parts, f"My message:\n{text}"]) if parts else text)


def assembled(messages: Sequence[BaseMessage], images: Sequence[bytes]) -> list[BaseMessage]:
    """Joins neighbours with one role, as left by a failed turn: many chat templates refuse them."""
    *earlier, question = merge_message_runs(messages, chunk_separator="\n\n")
    return [*earlier, user_message(str(question.text), images)]


def with_findings(
    prompt: list[BaseMessage], findings: Sequence[str], demand: str
) -> list[BaseMessage]:
    """The prompt with tool results added as plain text, which needs no provider's tool format."""
    *earlier, question = prompt
    text = "\n\n".join([question.text, "Results of the tools:", *findings, demand])
    if isinstance(question.content, str):
        return [*earlier, HumanMessage(text)]
    return [*earlier, HumanMessage([*question.content[:-1], {"type": "text", "text": text}])]
