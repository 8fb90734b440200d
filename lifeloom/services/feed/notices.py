"""Tells the user of a request for approval, and that the daily cap is reached."""

from lifeloom.core import once, outbox
from lifeloom.core.accounts.users import language_for, today
from lifeloom.core.app import App
from lifeloom.core.jobs import Job
from lifeloom.core.language import explain, translate
from lifeloom.core.outbox import Task
from lifeloom.services.feed import notes
from lifeloom.services.gateway import approvals
from lifeloom.services.gateway.models import Approval
from lifeloom.services.llm import budget
from lifeloom.services.llm.endpoint import endpoint_of
from lifeloom.services.notify import sending


def _tell_approval(app: App, due: list[Task]) -> None:
    with app.transaction(due[0].user_id) as tx:
        for approval_id in outbox.finish(tx, due):
            if (approval := tx.need(Approval, approval_id)).status == "pending":
                title = translate(language_for(tx), "Lifeloom asks for your approval")
                data = {"type": "approval", "approval_id": str(approval_id), "url": "/inbox"}
                sending.push(tx, "approvals", approval_id, title, approval.preview, data)


def _tell_cap(app: App, due: list[Task]) -> None:
    with app.transaction(due[0].user_id) as tx:
        if outbox.finish(tx, due) and once.first_time(tx, f"cap {today(tx)}"):
            language = language_for(tx)
            title = translate(language, "The daily cap is reached")
            summary = explain(language, budget.cap_reached(endpoint_of(tx)))
            notes.announce(tx, notes.add_note(tx, notes.Draft("note", title, summary, "")), "cap")


TELL_APPROVAL = Job(approvals.TELL_KIND, _tell_approval, batch=20, is_notice=True)
TELL_CAP = Job(budget.TELL_KIND, _tell_cap, is_notice=True)
