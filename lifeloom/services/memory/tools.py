"""Tools that recall, remember and forget."""

import re
from collections.abc import Sequence
from typing import Any
from uuid import UUID

from pydantic import Field

from lifeloom.core import clock
from lifeloom.core.accounts.users import language_for, zone_of
from lifeloom.core.app import Tx
from lifeloom.core.columns import new_id
from lifeloom.core.errors import InvalidError
from lifeloom.core.language import translate
from lifeloom.core.paging import Paging
from lifeloom.services.chat.models import ChatMessage
from lifeloom.services.events import stream
from lifeloom.services.events.models import Event
from lifeloom.services.gateway.tool import (
    ASKED_DOORS,
    EVERY_DOOR,
    Arguments,
    Level,
    Origin,
    Result,
    Source,
    Tool,
)
from lifeloom.services.llm.prompts import fence
from lifeloom.services.memory import feedback, learning, profiles, recall, views, wording
from lifeloom.services.memory.candidates import Candidate, Content
from lifeloom.services.memory.chat_facts import learn_from_message
from lifeloom.services.memory.models import Category, Memory
from lifeloom.services.memory.recall import Cited
from lifeloom.services.search.index import record

LISTED = 15
_KINDS = {"fear": "frightens them, or is to be avoided", "character": "a favourite in stories"}


class Question(Arguments):
    question: str


class Topic(Arguments):
    query: str = Field(default="", max_length=1000, description="empty for the most important")


class NewFact(Candidate, Arguments):
    quote: str = Field(min_length=1, description="copied exactly from the user's latest message")


class OneMemory(Arguments):
    id: UUID = Field(description="from list_memories")


class Reported(Arguments):
    content: Content = Field(description="one sentence that stands alone, with absolute dates")
    category: Category = "fact"


def _prose(tx: Tx, groups: dict[str, Sequence[Cited]], *, with_ids: bool = False) -> Result:
    """A paragraph for each group, and a fenced one for all that the user has not confirmed."""
    everything = [each for group in groups.values() for each in group]
    if not everything:
        return Result("")
    zone = zone_of(tx)

    def sentence(cited: Cited) -> str:
        memory = cited.memory
        notes = [] if memory.standing else [f"as of {memory.stated_at.astimezone(zone):%Y-%m-%d}"]
        notes += [_KINDS[memory.kind]] if memory.kind in _KINDS else []
        notes += [f"concerns {memory.concerns}"] if memory.concerns else []
        notes += [f"id {memory.id}"] if with_ids else []
        aside = f" ({', '.join(notes)})" if notes else ""
        return f"{' '.join(memory.content.split())}{aside} {Source(cited.event_id).mark}"

    paragraphs = [
        f"{opening} {' '.join(sentences)}"
        for opening, group in groups.items()
        if (sentences := [sentence(each) for each in group if each.memory.confirmed])
    ]
    if outside := [sentence(each) for each in everything if not each.memory.confirmed]:
        paragraphs.append(f"Seen elsewhere, and not confirmed:\n{fence(' '.join(outside))}")
    sources = [Source(each.event_id, each.memory.content) for each in everything]
    return Result("\n\n".join(paragraphs), sources)


def _of_household(tx: Tx, question: str) -> dict[str, Sequence[Cited]]:
    """Another's memories come only when they are named, and under their name."""
    return {
        f"About {profile.name}, who is not the user:": recall.about(tx, profile.id, question)
        for profile in profiles.named_in(tx, question)
    }


def _recall(tx: Tx, arguments: Question, origin: Origin) -> Result:
    found = recall.recall(tx, arguments.question)
    avoided = [each for each in found.standing if each.memory.standing == "avoid"]
    preferred = [each for each in found.standing if each.memory.standing == "prefer"]
    return _prose(
        tx,
        {
            "Things to avoid, always:": avoided,
            "The user's standing preferences:": preferred,
            'The user has told you this ("I" is the user):': found.relevant,
            **_of_household(tx, arguments.question),
        },
    )


def _list(tx: Tx, arguments: Topic, origin: Origin) -> Result:
    if arguments.query:
        page = views.list_memories(tx, views.Filter(arguments.query), Paging(limit=LISTED))
        found = [Cited(tx.need(Memory, each.id), each.event_ids[0]) for each in page.items]
    else:
        found = recall.overview(tx)
    groups = {'You remember this ("I" is the user):': found, **_of_household(tx, arguments.query)}
    result = _prose(tx, groups, with_ids=True)
    return result if result.text else Result("Nothing is remembered about that.")


def _remember(tx: Tx, fact: NewFact, origin: Origin) -> Result:
    message = tx.get(ChatMessage, origin.message_id) if origin.message_id else None
    # A true quote under a planted fact must not pass, so the fact itself is compared too.
    if not (
        message
        and wording.find_quote(message.content, fact.quote)
        and wording.is_grounded(fact.content, message.content)
    ):
        raise InvalidError(
            "Only what the user says in their latest message can be remembered. Quote it exactly "
            "and keep to their words, or ask them to state it."
        )
    sure = fact.model_copy(update={"confidence": 1.0})
    event, [learnt] = learn_from_message(tx, message, [sure], on_request=True)
    return Result(
        "Remembered." if learnt.is_new else "It was remembered already.",
        summary=translate(language_for(tx), "Remembered: $fact", fact=fact.content),
        undo={"memory_id": str(learnt.memory_id), "event_id": str(event.id)},
    )


def _undo_remember(tx: Tx, undo: dict[str, Any]) -> None:
    feedback.withdraw_evidence(tx, UUID(undo["memory_id"]), UUID(undo["event_id"]))


def _add_reported(tx: Tx, fact: Reported, origin: Origin) -> Result:
    """Another assistant's word is outside text."""
    draft = stream.Draft(
        source="mcp",
        external_id=str(new_id()),
        kind="note",
        text=fact.content,
        occurred_at=clock.now(),
    )
    event = tx.need(Event, record(tx, [draft]).ids[0])
    if not learning.learn(tx, event, [Candidate(**fact.model_dump(), quote=fact.content)]):
        raise InvalidError("That was not stored: it has no words, or the user once deleted it.")
    summary = translate(language_for(tx), "Remembered: $fact", fact=fact.content)
    return Result("Stored, as unconfirmed.", summary=summary, undo={"event_id": str(event.id)})


def _undo_add_reported(tx: Tx, undo: dict[str, Any]) -> None:
    stream.delete_events(tx, [UUID(undo["event_id"])])
    tx.announce(learning.TOPIC)


def _forget(tx: Tx, arguments: OneMemory, origin: Origin) -> Result:
    deleted = feedback.forget(tx, arguments.id)
    summary = translate(language_for(tx), "Forgot: $fact", fact=deleted.memory["content"])
    return Result("Forgotten.", summary=summary, undo=deleted.model_dump(mode="json"))


def _undo_forget(tx: Tx, undo: dict[str, Any]) -> None:
    feedback.bring_back(tx, feedback.Deleted.model_validate(undo))


TOOLS: list[Tool[Any]] = [
    Tool(
        "recall",
        "The memories for a question, before the model is asked.",
        Question,
        _recall,
        Level.READ,
        None,
        EVERY_DOOR,
    ),
    Tool(
        "list_memories",
        "List what is remembered about the user, or about a topic, with ids.",
        Topic,
        _list,
        Level.READ,
        "standard",
        EVERY_DOOR,
        cue=re.compile(
            r"\bwhat\b.{0,20}\b(know|remember|learn\w*)\b.{0,10}\babout me\b"
            r"|\b(show|list)\b.{0,15}\b(my|your) memories\b"
            r"|(记得|记住了?|知道|了解)(关于)?我的?(些?什么|哪些|多少)(?!时候)",
            re.I,
        ),
    ),
    Tool(
        "remember",
        "Remember a fact, when the user asks you to.",
        NewFact,
        _remember,
        Level.WRITE,
        "light",
        undo=_undo_remember,
    ),
    Tool(
        "forget",
        "Delete a memory, when the user asks you to.",
        OneMemory,
        _forget,
        Level.WRITE,
        "standard",
        ASKED_DOORS,
        undo=_undo_forget,
    ),
    Tool(
        "add_memory",
        "Store a fact about the user. It stays unconfirmed until they confirm it in Lifeloom.",
        Reported,
        _add_reported,
        Level.WRITE,
        doors=frozenset({"mcp"}),
        undo=_undo_add_reported,
    ),
]
