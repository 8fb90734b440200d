"""A turn's state. Text lives only in lists and dicts, which a checkpoint encrypts."""

from typing import Any, NotRequired, TypedDict
from uuid import UUID

from langchain_core.messages import BaseMessage

from graphs.citations import Sources
from lifeloom.core.columns import new_id

type Update = dict[str, Any]


class Draft(TypedDict):
    """A reply in the making. A turn gives one, and another each time that it goes on."""

    id: UUID  # of the message that it becomes
    is_continuation: bool
    text: str
    is_whole: bool  # a tool spoke all of it
    consulted: list[str]  # event ids, most relevant first
    steps: list[BaseMessage]  # as later turns will replay them
    approval_ids: list[UUID]
    action_ids: list[UUID]


class State(TypedDict):
    prompt: list[BaseMessage]  # the system message, the history and the question
    steps: list[BaseMessage]  # this turn's tool calls and their results
    shown: NotRequired[list[dict[str, Any]]]  # each `Shown` that went into the prompt
    keys: list[UUID]  # one for each call that is about to run, so that none runs twice
    sources: Sources  # the source at index n is cited as [n + 1]
    waiting: dict[str, str]  # for each approval that is not settled, its tool call's id
    rounds: int
    undone: NotRequired[dict[str, str]]  # for each tool that was to act, why it last failed, or ""
    draft: Draft


def new_draft(*, is_continuation: bool) -> Draft:
    return Draft(
        id=new_id(),
        is_continuation=is_continuation,
        text="",
        is_whole=False,
        consulted=[],
        steps=[],
        approval_ids=[],
        action_ids=[],
    )


def first_state() -> State:
    draft = new_draft(is_continuation=False)
    return State(prompt=[], steps=[], keys=[], sources=[], waiting={}, rounds=0, draft=draft)
