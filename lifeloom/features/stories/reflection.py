"""After a story, one model call finds its badges, sums it up and brings its world up to date."""

from typing import Annotated

from pydantic import BaseModel, BeforeValidator, Field
from sqlmodel import col, select

from lifeloom.core import outbox
from lifeloom.core.app import App, Tx
from lifeloom.core.jobs import Job
from lifeloom.core.outbox import Task
from lifeloom.features.stories import achievements, fears, prompt, telling
from lifeloom.features.stories.achievements import BADGES
from lifeloom.features.stories.models import Story
from lifeloom.services.llm.availability import model_hold
from lifeloom.services.llm.client import Purpose
from lifeloom.services.llm.prompts import fence
from lifeloom.services.llm.structured import DROP_INVALID, LOWER_CASE, ask_for
from lifeloom.services.memory import learning
from lifeloom.services.memory.models import Evidence, Memory, Profile

MAX_BADGES = 2  # for one story
INSTRUCTIONS = (
    "This is a made-up bedtime story. Answer in its language. Sum it up in one sentence. Describe "
    "its world in at most three sentences, for the next storyteller: the lasting places, friends "
    "and open threads, keeping what still matters of the world so far. Name a badge only if the "
    f"hero clearly shows that quality, {MAX_BADGES} at most, each with one warm sentence for the "
    "child on what the hero did."
)
Prose = Annotated[str, BeforeValidator(lambda text: text.strip() if isinstance(text, str) else "")]


class Found(BaseModel):
    badge: Annotated[str, LOWER_CASE] = Field(json_schema_extra={"enum": [*BADGES]})
    description: Prose = ""


class Reflection(BaseModel):
    summary: Prose = ""
    world: Prose = ""
    badges: Annotated[list[Found], DROP_INVALID]


def _reflect(app: App, due: list[Task]) -> None:
    [task] = due
    query = select(Story).where(Story.event_id == task.subject)
    with app.transaction(task.user_id) as tx:
        if (story := tx.exec(query).first()) is None:
            outbox.finish(tx, due)
            return
        world = prompt.world_of(tx, tx.need(Profile, story.profile_id))
        held = ", ".join(each.badge for each in achievements.earned(tx, story.profile_id))
    parts = [
        held and f"These badges are earned already, so leave them out: {held}.",
        world and f"The world so far:\n{fence(world)}",
        f"The story:\n{fence(f'{story.title}\n{story.text}')}",
    ]
    purpose = Purpose(app, task.user_id, fears.FEATURE, [story.event_id])
    reflection = ask_for(purpose, Reflection, INSTRUCTIONS, "\n\n".join(filter(None, parts)))
    with app.transaction(task.user_id) as tx:
        ours = outbox.finish(tx, due)
        tx.lock_events()
        if ours and (story := tx.exec(query).first()):
            _apply(tx, story, reflection)


def _apply(tx: Tx, story: Story, reflection: Reflection) -> None:
    profile = tx.need(Profile, story.profile_id)
    avoided = fears.avoided(profile, fears.fears_of(tx, profile))
    story.world = prompt.cut(reflection.world, prompt.WORLD_CHARACTERS) or None
    # A memory that a parent has corrected no longer rests on the story's event.
    resting = select(Memory).where(
        Memory.id == Evidence.memory_id,
        Evidence.event_id == story.event_id,
        col(Evidence.confirmed),
        col(Memory.merged_into).is_(None),
    )
    if reflection.summary and (memory := tx.exec(resting).first()):
        learning.reword(tx, memory, telling.gist_of(story, reflection.summary), None)
    held = {each.badge for each in achievements.earned(tx, profile.id)}
    new = {each.badge: each.description for each in reflection.badges if each.badge not in held}
    for code in [code for code in new if code in BADGES][:MAX_BADGES]:
        description = prompt.cut(new[code], prompt.GIST_CHARACTERS)
        achievements.award(tx, story, code, "" if avoided.found_in(description) else description)


REFLECT = Job(telling.REFLECT_KIND, _reflect, hold=model_hold)
