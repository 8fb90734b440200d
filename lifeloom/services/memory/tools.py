"""Tools that recall, remember and forget."""

import re
from collections.abc import Sequence
from typing import Annotated, Any
from uuid import UUID

from pydantic import Field

from lifeloom.core import clock
from lifeloom.core.accounts.users import localise, zone_of
from lifeloom.core.app import Tx
from lifeloom.core.columns import new_id
from lifeloom.core.errors import InvalidError
from lifeloom.core.paging import Paging
from lifeloom.services.chat.models import ChatMessage
from lifeloom.services.events import stream
from lifeloom.services.events.models import Event
from lifeloom.services.gateway.tool import (
    CHAT_ONLY,
    Arguments,
    Origin,
    Result,
    Source,
    ToolList,
    go_on,
)
from lifeloom.services.llm.prompts import fence
from lifeloom.services.memory import feedback, learning, profiles, recall, views, wording
from lifeloom.services.memory.candidates import Candidate, Content
from lifeloom.services.memory.chat_facts import learn_from_message
from lifeloom.services.memory.models import Category, Memory
from lifeloom.services.memory.recall import Cited
from lifeloom.services.search.index import record

LISTED = 15
EVERY = "all"  # the cursor of the first page of every memory
_KINDS = {"fear": "frightens them, or is to be avoided", "character": "a favourite in stories"}
_MEMORIES_CUE = re.compile(
    r"\bwhat\b.{0,20}\b(know|remember|learn\w*)\b.{0,10}\babout me\b"
    r"|\b(show|list)\b.{0,15}\b(my|your) memories\b"
    r"|(记得|记住了?|知道|了解)(关于)?我的?(些?什么|哪些|多少)(?!时候)",
    re.I,
)

Topic = Annotated[str, Field(max_length=1000, description="empty for the most important")]

TOOLS = ToolList(r"remember|forget|memor(?:y|ies)|记住|记得|忘[了掉记]|记忆")


class NewFact(Candidate):
    quote: str = Field(min_length=1, description="copied exactly from the user's latest message")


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


@TOOLS.read(None, name="recall")
def recall_memories(tx: Tx, question: str) -> Result:
    """The memories for a question, before the model is asked."""
    found = recall.recall(tx, question)
    avoided = [each for each in found.standing if each.memory.standing == "avoid"]
    preferred = [each for each in found.standing if each.memory.standing == "prefer"]
    return _prose(
        tx,
        {
            "Things to avoid, always:": avoided,
            "The user's standing preferences:": preferred,
            'The user has told you this ("I" is the user):': found.relevant,
            **_of_household(tx, question),
        },
    )


@TOOLS.read("standard", cue=_MEMORIES_CUE)
def list_memories(
    tx: Tx, query: Topic = "", category: Category | None = None, cursor: str = ""
) -> Result:
    """List what is remembered about the user, or about a topic, with ids."""
    if query or category or cursor:
        paging = Paging(None if cursor == EVERY else cursor, LISTED)
        page = views.list_memories(tx, views.Filter(query, category), paging)
        found = [Cited(tx.need(Memory, each.id), each.event_ids[0]) for each in page.items]
        rest = go_on(page)
    else:
        found, rest = recall.overview(tx), f"\nThese matter most. For all, use cursor={EVERY}"
    groups = {'You remember this ("I" is the user):': found, **_of_household(tx, query)}
    result = _prose(tx, groups, with_ids=True)
    text = result.text + rest if result.text else "Nothing is remembered about that."
    return Result(text, result.sources)


def _undo_remember(tx: Tx, undo: dict[str, Any]) -> None:
    feedback.withdraw_evidence(tx, UUID(undo["memory_id"]), UUID(undo["event_id"]))


@TOOLS.write("light", doors=CHAT_ONLY, undo=_undo_remember)
def remember(tx: Tx, fact: NewFact, origin: Origin) -> Result:
    """Remember a fact, when the user asks you to."""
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
        summary=localise(tx, "Remembered: $fact", fact=fact.content),
        undo={"memory_id": str(learnt.memory_id), "event_id": str(event.id)},
    )


def _undo_forget(tx: Tx, undo: dict[str, Any]) -> None:
    feedback.bring_back(tx, feedback.Deleted.model_validate(undo))


@TOOLS.write("standard", undo=_undo_forget)
def forget(
    tx: Tx, id: Annotated[UUID, Field(description="from list_memories")], origin: Origin
) -> Result:
    """Delete a memory, when the user asks you to."""
    deleted = feedback.forget(tx, id, origin.message_id)
    summary = localise(tx, "Forgot a memory.")
    return Result(
        "Forgotten. Do not repeat it.", summary=summary, undo=deleted.model_dump(mode="json")
    )


def _undo_add_reported(tx: Tx, undo: dict[str, Any]) -> None:
    stream.delete_events(tx, [UUID(undo["event_id"])])
    tx.announce(learning.TOPIC)


@TOOLS.write(doors=frozenset({"mcp"}), undo=_undo_add_reported)
def add_memory(tx: Tx, fact: Reported) -> Result:
    """Store a fact about the user. It stays unconfirmed until they confirm it in Lifeloom."""
    # Another assistant's word is outside text.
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
    summary = localise(tx, "Remembered: $fact", fact=fact.content)
    return Result("Stored, as unconfirmed.", summary=summary, undo={"event_id": str(event.id)})
