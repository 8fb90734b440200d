"""The steps of an approval."""

from activities.steps import Steps, Work, heartbeating, private_failures, step
from lifeloom.core import outbox
from lifeloom.services.chat import outcomes
from lifeloom.services.gateway import execution
from lifeloom.services.gateway.toolbox import tools_of


class ApprovalSteps(Steps):
    @step
    def seconds_to_decide(self, work: Work) -> float | None:
        with private_failures(), self.app.transaction(work.user_id) as tx:
            left = execution.time_to_decide(tx, work.subjects[0])
        return left.total_seconds() if left else None

    @step
    def execute_if_approved(self, work: Work) -> None:
        with heartbeating():
            tools = tools_of(self.app, work.user_id)
            execution.execute(self.app, work.user_id, tools, work.subjects[0])

    @step
    def resume_conversation(self, work: Work) -> None:
        with heartbeating():
            if message_id := outcomes.report(self.app, work.user_id, work.subjects[0]):
                from graphs import agent  # LangGraph is large, and most days need no approval

                tools = tools_of(self.app, work.user_id)
                agent.resume(self.app, work.user_id, tools, message_id)
            with self.app.transaction(work.user_id) as tx:
                outbox.cancel(tx, work.subjects)
