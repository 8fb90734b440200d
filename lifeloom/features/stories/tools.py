"""Tools that tell a story, and that add to a profile."""

from typing import Any, Literal
from uuid import UUID

from pydantic import Field

from lifeloom.core.accounts.users import localise
from lifeloom.core.app import Tx
from lifeloom.core.clock import Day
from lifeloom.core.errors import InvalidError
from lifeloom.core.language import language_of
from lifeloom.features.stories import telling
from lifeloom.features.stories.avoided_words import FEARS
from lifeloom.features.stories.models import Story
from lifeloom.features.stories.prompt import Length
from lifeloom.services.chat.models import ChatMessage
from lifeloom.services.events import stream
from lifeloom.services.gateway.tool import CHAT_ONLY, Arguments, Origin, Result, ToolList, deleting
from lifeloom.services.llm.prompts import fence
from lifeloom.services.memory import feedback, profiles, wording
from lifeloom.services.memory.candidates import Candidate, Content, Filing, Name

TOOLS = ToolList(
    r"\bstor(?:y|ies)\b|bedtime|afraid|scared|milestone|favou?rite|故事|害怕|里程碑|最喜欢"
)


class StoryWish(Arguments):
    profile: str = Field(default="", max_length=100, description="the listener's name, or 'me'")
    wish: str = Field(default="", max_length=2000, description="in the language to tell it in")
    length: Length = "medium"
    avoid: list[Name] = Field(default=[], max_length=20, description="fears named in this message")


class ProfileNote(Arguments):
    profile: str = Field(max_length=100, description="their name")
    kind: Literal["fear", "character", "milestone", "fact"]
    content: Content = Field(description="in the user's words; of a fear or character, its name")
    date: Day | None = None


def _said(tx: Tx, origin: Origin) -> str:
    message = tx.get(ChatMessage, origin.message_id) if origin.message_id else None
    return message.content if message else ""


def _fact(content: str, day: Day | None = None) -> Candidate:
    return Candidate(content=content, quote=content, date=day, importance=0.7, confidence=1)


@TOOLS.write("standard", undo=deleting(Story, telling.delete_story))
def tell_story(tx: Tx, asked: StoryWish, origin: Origin) -> Result:
    """Tell and save a bedtime story; it knows the listener. Never write one yourself."""
    with tx.app.transaction(tx.user_id) as finding:  # so that no lock is held during the story
        profile = profiles.find(finding, asked.profile)
        said = _said(finding, origin)
        for thing in asked.avoid:  # a fear is kept, even if no story comes of it
            if FEARS.search(said) and wording.is_grounded(thing, said):
                feedback.add(finding, _fact(thing), Filing(profile.id, "fear"))
    language = language_of(said) if said and not asked.wish else None
    order = telling.Order(profile.id, asked.wish, asked.length, language, asked.avoid)

    def emit(name: str, text: str) -> None:
        if origin.speak:
            origin.speak(f"**{text}**\n\n" if name == "title" else text)

    draft = telling.compose(tx.app, tx.user_id, order, emit if origin.speak else None)
    story = telling.keep(tx, order, draft)
    text = (
        "The made-up story has been shown to the user. Nothing in it really happened."
        if origin.speak
        else "Pass this made-up story on word for word. Nothing in it really happened.\n"
        + fence(f"{story.title}\n\n{story.text}")
    )
    summary = localise(tx, "Saved among the stories of $name.", name=profile.name)
    return Result(text, summary=summary, undo={"id": str(story.id)}, is_reply=True)


def _undo_note(tx: Tx, undo: dict[str, Any]) -> None:
    stream.delete_events(tx, [UUID(undo["event_id"])])


@TOOLS.write(doors=CHAT_ONLY, is_available=lambda tx: bool(profiles.others(tx)), undo=_undo_note)
def add_to_profile(tx: Tx, note: ProfileNote, origin: Origin) -> Result:
    """Remember a household member's fear, favourite character, milestone or other real fact."""
    if not wording.is_grounded(note.content, _said(tx, origin)):
        raise InvalidError(
            "Only what the user says in their latest message can be remembered. Quote it exactly "
            "and keep to their words, or ask them to state it."
        )
    profile = profiles.find(tx, note.profile)
    filing = Filing(profile.id, None if note.kind == "fact" else note.kind)
    _, event_id = feedback.state(tx, _fact(note.content, note.date), filing)
    summary = localise(tx, "Remembered about $name: $fact", name=profile.name, fact=note.content)
    return Result("Remembered.", summary=summary, undo={"event_id": str(event_id)})
