"""What the agent is told."""

from collections.abc import Sequence
from datetime import datetime

from lifeloom.services.llm.prompts import FENCE_RULE, Message, user_message

_ROLE = f"""You are Lifeloom, the user's personal agent. You can look through what they have stored.
- Answer in the language of the user's latest message, briefly, in Markdown.
- Say only what the sources or the user said about their life. If the matches given do not answer \
the question, search again with other words; if that fails, say so.
- Put a source's number, such as [2], after each statement taken from it.
- Write or send something only when the user asks. Never say it is done unless a tool said so.
- {FENCE_RULE}"""


def system_message(now: datetime, skill: str, memories: str) -> Message:
    """Some chat templates allow only one. What changes comes last, for prompt caches."""
    parts = [
        _ROLE,
        skill and f"For this message the user chose these instructions:\n{skill}",
        memories and f"What you remember that may bear on this:\n{memories}",
        f"The user's local time is {now:%A %Y-%m-%d %H:%M} ({now.tzinfo}, UTC{now:%:z}).",
    ]
    return {"role": "system", "content": "\n\n".join(filter(None, parts))}


def question_message(
    text: str, matches: str, attached: Sequence[str], images: Sequence[bytes]
) -> Message:
    parts = [f"Possible matches from my stored data:\n{matches}"] if matches else []
    parts += [f"Attached:\n{each}" for each in attached]
    text = text or "Tell me about what I attached."
    return user_message("\n\n".join([*parts, f"My message:\n{text}"]) if parts else text, images)


def with_findings(prompt: list[Message], findings: Sequence[str], demand: str) -> list[Message]:
    """The prompt with tool results added as plain text, which needs no provider's tool format."""
    addition = "\n\n".join(["", "Results of the tools:", *findings, demand])
    content = prompt[-1]["content"]
    if isinstance(content, str):
        content += addition
    else:
        content = [*content[:-1], {"type": "text", "text": content[-1]["text"] + addition}]
    return [*prompt[:-1], prompt[-1] | {"content": content}]
