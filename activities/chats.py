"""The step that answers chat apps. It needs the agent, which no feature may import."""

from collections.abc import Sequence
from functools import partial
from uuid import UUID

from activities.steps import Steps, Work, step
from lifeloom.core.app import App
from lifeloom.features.chat_apps.answering import answer_thread
from lifeloom.services.chat.models import ChatMessage
from lifeloom.services.gateway.toolbox import tools_of


def converse(
    app: App,
    user_id: int,
    text: str,
    conversation_id: UUID | None,
    upload_ids: Sequence[UUID],
    key: str,
) -> ChatMessage:
    from graphs import agent  # LangGraph is large, and many installations have no chat app

    question = agent.Question(text, conversation_id, upload_ids, key=key)
    return agent.answer(agent.begin(app, user_id, tools_of(app, user_id), question))


class ChatSteps(Steps):
    @step
    def answer(self, work: Work) -> list[str]:
        return self.perform(work, partial(answer_thread, converse))
