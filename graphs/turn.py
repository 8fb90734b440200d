"""One reply in the making: what the user has been shown so far, and storing it exactly once."""

import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import tzinfo
from typing import Any
from uuid import UUID

from graphs.citations import Sources, citations
from lifeloom.core import outbox
from lifeloom.core.language import Language
from lifeloom.services.chat import conversations
from lifeloom.services.chat.history import History
from lifeloom.services.chat.models import ChatMessage, MessageState
from lifeloom.services.gateway.gateway import Gateway
from lifeloom.services.gateway.tool import Tool
from lifeloom.services.llm.prompts import Message, without_thinking

type Emit = Callable[[str, dict[str, Any]], None]


class StoppedError(Exception):
    """The user stopped the turn."""


@dataclass
class Turn:
    gateway: Gateway
    question: ChatMessage
    language: Language
    zone: tzinfo
    offered: Sequence[Tool[Any]]
    history: History = field(default_factory=History)
    skill: str = ""
    is_resumed: bool = False
    emit: Emit = lambda name, data: None

    text: str = ""
    sources: Sources = field(default_factory=list)
    consulted: list[str] = field(default_factory=list)  # event ids, most relevant first
    steps: list[Message] = field(default_factory=list)  # as later turns will replay them
    approval_ids: list[UUID] = field(default_factory=list)
    action_ids: list[UUID] = field(default_factory=list)
    reply: ChatMessage | None = None
    _is_stopped: bool = False
    # Held while tools run, so that a stop still records what they did.
    acting: threading.RLock = field(default_factory=threading.RLock)

    def check(self) -> None:
        if self._is_stopped:
            raise StoppedError

    def say(self, text: str, *, as_paragraph: bool = True) -> None:
        if text:
            text = f"\n\n{text}" if as_paragraph and self.text else text
            self.text += text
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
                shown := without_thinking(held).lstrip()
            ):
                held = None
                self.say(shown)

        return on_text

    def stop(self) -> ChatMessage:
        self._is_stopped = True
        return self.finish("stopped")

    def finish(self, state: MessageState = "complete") -> ChatMessage:
        with self.acting:
            if self.reply is None:
                # Matches for "remind me" or "send it" are no grounds for the reply.
                consulted = [] if self.approval_ids or self.action_ids else self.consulted
                reply = ChatMessage(
                    user_id=self.question.user_id,
                    conversation_id=self.question.conversation_id,
                    role="assistant",
                    content=self.text,
                    state=state,
                    steps=self.steps or None,
                    citations=citations(self.text, self.sources, consulted) or None,
                    approval_ids=self.approval_ids,
                    action_ids=self.action_ids,
                    answers=None if self.is_resumed else self.question.id,
                    follows=self.question.id if self.is_resumed else None,
                )
                self.reply = self._stored(reply)
            return self.reply

    def _stored(self, reply: ChatMessage) -> ChatMessage:
        with self.gateway.app.transaction(reply.user_id) as tx:
            if self.is_resumed:
                tx.announce(conversations.TOPIC)
                if self.question.key:
                    outbox.enqueue(tx, conversations.RELAY_KIND, [self.question.id])
            elif self.question.key:  # a stop reaches the turn and its repeats alike
                tx.serialise(f"reply {self.question.id}")
                if first := conversations.reply_to(tx, self.question):
                    return first
            conversations.add_message(tx, reply)
        return reply
