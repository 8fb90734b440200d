"""The user asked for an action, and the model only talked, or fumbled the call for a reminder.

It is asked again. A reminder is asked for as JSON, which small models manage when a call is
beyond them.
"""

from typing import Literal

from langgraph.runtime import Runtime
from langgraph.types import Command
from pydantic import BaseModel, Field

from graphs import prompt
from graphs.context import Context
from graphs.state import State
from lifeloom.core import clock
from lifeloom.services.chat import intent
from lifeloom.services.gateway.gateway import Call
from lifeloom.services.llm.client import Purpose
from lifeloom.services.llm.errors import GarbledError
from lifeloom.services.llm.structured import Text, ask_for

_INSTRUCTIONS = (
    "Write down the reminder that the message asks for. Copy its words, and do not translate them."
)


class Reminder(BaseModel):
    title: str = Field(min_length=1, description="what to do, copied from the message")
    due_at: Text = Field(default="", description="YYYY-MM-DDTHH:MM; empty if it names no time")


def insist(state: State, runtime: Runtime[Context]) -> Command[Literal["think", "__end__"]]:
    context = runtime.context
    if intent.is_plain_reminder(context.question.content) and (arguments := _reminder(context)):
        context.stream.at_rest.clear()
        context.stream.check()
        outcome = context.gateway.call(Call("create_todo", arguments))
        if outcome.status == "done" and outcome.audit_id:
            context.stream.say(outcome.result.summary)
            done = {"text": context.stream.shown, "action_ids": [outcome.audit_id]}
            return Command(goto="__end__", update={"draft": state["draft"] | done})
    asked_again = prompt.extended(state["prompt"], prompt.NOTHING_CALLED)
    return Command(goto="think", update={"prompt": asked_again, "rounds": state["rounds"] + 1})


def _reminder(context: Context) -> dict[str, str] | None:
    gateway, text = context.gateway, context.question.content
    purpose = Purpose(gateway.app, gateway.user_id, "chat", known=gateway.known)
    now = clock.now().astimezone(context.zone)
    try:
        reminder = ask_for(purpose, Reminder, _INSTRUCTIONS, f"It is {now:%A %F %R}.\n\n{text}")
    except GarbledError:
        return None
    # A small model mistranslates, makes up a time, and gives a year from its training.
    title = reminder.title if reminder.title.casefold() in text.casefold() else text
    if not (reminder.due_at and intent.names_a_time(text)):
        return {"title": title}
    due = max(reminder.due_at[:4], str(now.year)) + reminder.due_at[4:16]
    return {"title": title, "due_at": due} if due[:10] >= f"{now:%F}" else None
