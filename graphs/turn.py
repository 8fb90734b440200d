"""One run of the graph, which ends in exactly one stored reply."""

import logging
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any
from uuid import UUID

from graphs.citations import citations
from graphs.context import Context
from graphs.state import State
from lifeloom.core import outbox
from lifeloom.core.errors import LifeloomError
from lifeloom.core.failures import is_outage
from lifeloom.core.language import explain, translate
from lifeloom.core.logs import describe
from lifeloom.core.stopping import StoppedError
from lifeloom.services.chat import conversations
from lifeloom.services.chat.models import ChatMessage, MessageState
from lifeloom.services.llm.messages import to_dicts

MATCHES_SHOWN = 5

log = logging.getLogger(__name__)


class Turn:
    def __init__(self, context: Context, state: State) -> None:
        self.context, self.question, self.stream = context, context.question, context.stream
        self.state = state  # the graph's, as of its latest step
        self.stream.shown = state["draft"]["text"]
        self._reply: ChatMessage | None = None
        self._storing = threading.Lock()

    def follow(self, states: Iterable[Any]) -> None:
        try:
            for state in states:
                self.state = state
                self.stream.at_rest.set()
        finally:
            self.stream.at_rest.set()

    @contextmanager
    def explaining_failure(self) -> Iterator[None]:
        try:
            yield
        except StoppedError:
            self.stop()
        except LifeloomError as error:
            self._fail(error)
        except Exception as error:
            if self.state["draft"]["is_continuation"] and is_outage(error):
                raise  # it is tried again, from its checkpoint
            log.warning("a turn failed: %s", describe(error))
            self._fail(LifeloomError("Something went wrong. The API's log says where."))

    def stop(self) -> ChatMessage:
        """From any thread. The call to the model is closed."""
        self.stream.stop.set()
        self.stream.at_rest.wait()
        return self.finish("stopped")

    def finish(self, ending: MessageState = "complete") -> ChatMessage:
        with self._storing:
            self._reply = self._reply or self._stored(self._message(ending))
            return self._reply

    def _fail(self, error: LifeloomError) -> None:
        """Say what failed, and show what search found."""
        language, draft = self.context.language, self.state["draft"]
        self.stream.say(explain(language, error))
        best = [each for each in self.state["sources"] if each["event_id"] in draft["consulted"]]
        if best and not draft["is_continuation"]:
            self.stream.say(translate(language, "These are the best matches:"))
            lines = (f"- {each['line']} [{each['number']}]" for each in best[:MATCHES_SHOWN])
            self.stream.say("\n".join(lines))
        self.finish("failed")

    def _message(self, ending: MessageState) -> ChatMessage:
        state, question, text = self.state, self.question, self.stream.shown
        draft = state["draft"]
        # Matches for "remind me" or "send it" are no grounds for the reply.
        consulted = [] if draft["approval_ids"] or draft["action_ids"] else draft["consulted"]
        return ChatMessage(
            id=draft["id"],
            user_id=question.user_id,
            conversation_id=question.conversation_id,
            role="assistant",
            content=text,
            state=ending,
            steps=to_dicts(draft["steps"]) or None,
            citations=citations(text, state["sources"], consulted) or None,
            source_ids=[UUID(source["event_id"]) for source in state["sources"]],
            approval_ids=draft["approval_ids"],
            action_ids=draft["action_ids"],
            answers=None if draft["is_continuation"] else question.id,
            follows=question.id if draft["is_continuation"] else None,
        )

    def _stored(self, reply: ChatMessage) -> ChatMessage:
        with self.context.gateway.app.transaction(reply.user_id) as tx:
            if reply.follows:
                tx.announce(conversations.TOPIC)
                if self.question.key:
                    outbox.enqueue(tx, conversations.RELAY_KIND, [self.question.id])
            elif self.question.key:  # a stop reaches the turn and its repeats alike
                tx.serialise(f"reply {self.question.id}")
                if first := conversations.reply_to(tx, self.question):
                    return first
            conversations.add_reply(tx, reply)
        return reply
