"""Tells the user what lower layers have only queued: a request for approval, the cap."""

from lifeloom.accounts.users import day_of, language_for
from lifeloom.core import clock, marks, tasks
from lifeloom.core.app import App
from lifeloom.core.language import explain, translate
from lifeloom.core.tasks import Job, Task
from lifeloom.governance import approvals
from lifeloom.governance.models import Approval
from lifeloom.insights import notes
from lifeloom.llm import budget
from lifeloom.llm.endpoint import endpoint_of
from lifeloom.push import sending


def _tell_approval(app: App, due: list[Task]) -> None:
    with app.transaction(due[0].user_id) as tx:
        for approval_id in tasks.finish(tx, due):
            if (approval := tx.need(Approval, approval_id)).status == "pending":
                title = translate(language_for(tx), "Lifeloom asks for your approval")
                data = {"type": "approval", "approval_id": str(approval_id), "url": "/inbox"}
                sending.push(tx, "approvals", approval_id, title, approval.preview, data)


def _tell_cap(app: App, due: list[Task]) -> None:
    with app.transaction(due[0].user_id) as tx:
        if tasks.finish(tx, due) and marks.first_time(
            tx, f"cap {day_of(tx, clock.now())[0].date()}"
        ):
            language = language_for(tx)
            title = translate(language, "The daily cap is reached")
            summary = explain(language, budget.cap_reached(endpoint_of(tx)))
            notes.announce(tx, notes.add_note(tx, notes.Draft("note", title, summary, "")), "cap")


TELL_APPROVAL = Job(approvals.TELL_KIND, _tell_approval, together=20, batch=20)
TELL_CAP = Job(budget.TELL_KIND, _tell_cap)
