"""Learns from the user's own chat messages, several in one model call."""

from collections.abc import Sequence
from typing import Annotated

from pydantic import BaseModel
from sqlmodel import col, select

from lifeloom.core import outbox
from lifeloom.core.accounts.users import zone_of
from lifeloom.core.app import App, Tx
from lifeloom.core.jobs import Job
from lifeloom.core.outbox import Task
from lifeloom.services.chat import conversations, statements
from lifeloom.services.chat.models import ChatMessage
from lifeloom.services.events import stream
from lifeloom.services.events.models import Event
from lifeloom.services.llm import availability
from lifeloom.services.llm.client import Purpose
from lifeloom.services.llm.prompts import fence
from lifeloom.services.llm.structured import DROP_INVALID, ask_for
from lifeloom.services.memory import wording
from lifeloom.services.memory.candidates import Candidate
from lifeloom.services.memory.learning import Learnt, learn
from lifeloom.services.memory.models import Evidence
from lifeloom.services.search.index import record

FEATURE = "memory"
MAX_MESSAGE_CHARACTERS = 4000
INSTRUCTIONS = (
    "These are messages that the user wrote to their assistant. List the facts that they state "
    "about their own life and the people in it, and that will be worth knowing later. Leave out "
    "questions, requests, guesses, fiction, pasted text and what they ask to have forgotten. Most "
    "messages hold none. Write each fact in the language of its message. Resolve relative dates "
    "from the time of the message. Plans and passing states are short-term."
)


class Extraction(BaseModel):
    facts: Annotated[list[Candidate], DROP_INVALID]


def learn_from_message(
    tx: Tx, message: ChatMessage, candidates: Sequence[Candidate], *, on_request: bool = False
) -> tuple[Event, list[Learnt]]:
    """The message stays an event only if something was learnt from it."""
    stored = record(tx, [conversations.as_draft(message)])
    event = tx.need(Event, stored.ids[0])
    if not on_request:  # the agent may have remembered some of it already, in other words
        taken = tx.exec(select(Evidence.quote).where(Evidence.event_id == event.id)).all()
        candidates = [c for c in candidates if not any(_overlap(c.quote, q) for q in taken)]
    learnt = learn(tx, event, candidates, on_request=on_request)
    if stored.added and not learnt:
        stream.delete_events(tx, [event.id])
    return event, learnt


def _overlap(first: str, second: str) -> bool:
    shorter, longer = sorted(map(wording.fold, (first, second)), key=len)
    return shorter in longer and 2 * len(shorter) > len(longer)


def _extract(app: App, due: list[Task]) -> None:
    user_id = due[0].user_id
    query = select(ChatMessage).where(
        col(ChatMessage.id).in_([task.subject for task in due]), ChatMessage.role == "user"
    )
    query = query.order_by(col(ChatMessage.id))
    with app.transaction(user_id) as tx:
        messages, zone = tx.exec(query).all(), zone_of(tx)
    prompt = "\n\n".join(
        f"Written on {each.created_at.astimezone(zone):%A %Y-%m-%d at %H:%M}:\n"
        + fence(each.content[:MAX_MESSAGE_CHARACTERS])
        for each in messages
    )
    purpose = Purpose(app, user_id, FEATURE)
    facts = ask_for(purpose, Extraction, INSTRUCTIONS, prompt).facts if messages else []
    with app.transaction(user_id) as tx:
        ours = outbox.finish(tx, due)
        tx.lock_events()  # and read again, since a fact may have been struck out meanwhile
        for message in (each for each in tx.exec(query).all() if each.id in ours):
            if own := [fact for fact in facts if wording.find_quote(message.content, fact.quote)]:
                learn_from_message(tx, message, own)


LEARN = Job(statements.TASK_KIND, _extract, batch=10, hold=availability.model_hold)
