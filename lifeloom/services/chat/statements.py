"""Queues the messages that may tell something about the user, for memory and the health log."""

import re
from datetime import timedelta

from sqlmodel import func, select

from lifeloom.core import outbox
from lifeloom.core.app import Tx
from lifeloom.core.outbox import Task
from lifeloom.services.chat.models import ChatMessage

SAID = "said in chat"  # what a job follows to get the user's messages
TASK_KIND = "learn"
DELAY = timedelta(seconds=4)  # messages within it share one model call
_MARGIN = timedelta(seconds=0.5)
_READ_CHARACTERS = 4000

_CLAUSE = re.compile(r"[^.!?,;。！？，；\n]+[?？]?")
_SMALL_TALK = re.compile(
    r"(?:\W|\b(?:hi|hello|hey|there|thanks?|you|a lot|ok|okay|yes|no|sure|great|good|morning|night"
    r"|bye|please|cool|go on|continue)\b|[你您]好|谢谢你?|多谢|好的?|是的|再见|[早晚]安"
    r"|继续|[嗯哈哦啊])*+",
    re.I,
)
_QUESTION = re.compile(
    r"^(?:what|who|whose|where|why|which|how|(?:when )?(?:do|does|did|is|are|was|were|can|could"
    r"|should|will|would))\b|[?？吗呢]$|什么|哪|怎么|多少|谁",
    re.I,
)
_REQUEST = re.compile(
    r"^(?:please )?(?:show|list|find|search|tell me|explain|summari[sz]e|translate|forget)\b"
    r"|^请?(?:帮我)?(?:查一?下|查询|搜索|找一?下|列出|总结|翻译|解释|忘[掉记])",
    re.I,
)
_TELLS_ANYWAY = re.compile(
    r"\bremember that|\bknow that|\b(?:since|because|now that|given)\b|\bI(?:['’]m| am)\b"
    r"|记住|因为|既然",
    re.I,
)


def may_state_fact(text: str) -> bool:
    """False only if every clause is plainly a greeting, a question or a look-up."""
    clauses = (clause.strip() for clause in _CLAUSE.findall(text[:_READ_CHARACTERS]))
    return any(
        _TELLS_ANYWAY.search(clause)
        or not (
            _SMALL_TALK.fullmatch(clause) or _QUESTION.search(clause) or _REQUEST.search(clause)
        )
        for clause in clauses
    )


def queue_for_learning(tx: Tx, message: ChatMessage) -> None:
    outbox.follow_up(tx, SAID, {message.id: message.content}, message.created_at + DELAY)
    if may_state_fact(message.content):
        latest = select(func.max(Task.due_at)).where(
            Task.kind == TASK_KIND, Task.due_at > message.created_at + _MARGIN
        )
        due_at = tx.exec(latest).one() or message.created_at + DELAY
        outbox.enqueue(tx, TASK_KIND, [message.id], due_at)
