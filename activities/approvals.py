"""Activities of an approval's life."""

from temporalio import activity

from activities.backlog import Subject
from activities.guard import heartbeating, private_failures
from lifeloom.core import outbox
from lifeloom.core.app import App
from lifeloom.services.chat import outcomes
from lifeloom.services.gateway import execution
from lifeloom.services.gateway.toolbox import tools_of


class ApprovalActivities:
    def __init__(self, app: App) -> None:
        self._app = app

    @activity.defn
    def seconds_to_decide(self, approval: Subject) -> float | None:
        with private_failures(), self._app.transaction(approval.user_id) as tx:
            left = execution.time_to_decide(tx, approval.id)
        return left.total_seconds() if left else None

    @activity.defn(no_thread_cancel_exception=True)
    def execute_if_approved(self, approval: Subject) -> None:
        with heartbeating():
            tools = tools_of(self._app, approval.user_id)
            execution.execute(self._app, approval.user_id, tools, approval.id)

    @activity.defn(no_thread_cancel_exception=True)
    def resume_conversation(self, approval: Subject) -> None:
        with heartbeating():
            with self._app.transaction(approval.user_id) as tx:
                message_id = outcomes.report(tx, approval.id)
            if message_id:
                from graphs import agent  # LangGraph is large, and most days need no approval

                tools = tools_of(self._app, approval.user_id)
                agent.resume(self._app, approval.user_id, tools, message_id)
            with self._app.transaction(approval.user_id) as tx:
                outbox.cancel(tx, [approval.id])
