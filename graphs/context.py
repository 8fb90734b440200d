"""What a turn's nodes are given: their dependencies, and the live stream to the user."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from typing import Any

from lifeloom.core.language import Language
from lifeloom.core.stopping import Stop
from lifeloom.services.chat import intent
from lifeloom.services.chat.history import History
from lifeloom.services.chat.models import ChatMessage
from lifeloom.services.gateway.gateway import Gateway
from lifeloom.services.gateway.tool import Tool
from lifeloom.services.llm.prompts import without_thinking


class Stream:
    """Shows the reply as it is written, and hears a stop."""

    def __init__(self) -> None:
        self.emit: Callable[[str, dict[str, Any]], None] = lambda name, data: None
        self.shown = ""
        self.stop = Stop()
        # Cleared from when tools start until the state has what they did, which a stop waits for.
        self.at_rest = threading.Event()
        self.at_rest.set()

    def check(self) -> None:
        self.stop.check()

    def say(self, text: str, *, as_paragraph: bool = True) -> None:
        if text:
            text = f"\n\n{text}" if as_paragraph and self.shown else text
            self.shown += text
            self.emit("token", {"text": text})

    def speaker(self, *, silent: bool) -> Callable[[str], None]:
        """Takes one model call's stream, and passes on what follows any leading thoughts."""
        held: str | None = ""

        def on_text(piece: str) -> None:
            nonlocal held
            self.check()
            if silent:
                return
            if held is None:
                self.say(piece, as_paragraph=False)
                return
            held += piece
            if not "<thinking>".startswith(held.lstrip()) and (
                answer := without_thinking(held).lstrip()
            ):
                held = None
                self.say(answer)

        return on_text


@dataclass(frozen=True)
class Context:
    gateway: Gateway
    question: ChatMessage
    language: Language
    zone: tzinfo
    offered: Sequence[Tool[Any]]
    history: History
    skill: str
    stream: Stream = field(default_factory=Stream)

    @property
    def must_act(self) -> bool:
        return bool(self.offered) and intent.asks_to_act(self.question.content)
