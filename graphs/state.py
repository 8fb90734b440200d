"""The graph's state. Text lives only in lists and dicts, which a checkpoint encrypts."""

from typing import Any, TypedDict

from lifeloom.services.llm.prompts import Message


class State(TypedDict):
    prompt: list[Message]  # the system message, the history and the question
    steps: list[Message]  # this turn's tool calls and their results
    sources: list[dict[str, Any]]  # the source at index n is cited as [n + 1]
    waiting: dict[str, str]  # for each approval that is not settled, its tool call's id
    rounds: int
