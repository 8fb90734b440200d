"""Tells a conversation what became of a request."""

import json
from uuid import UUID

from lifeloom.core.accounts.users import language_for
from lifeloom.core.app import App
from lifeloom.core.language import Language, marked, translate
from lifeloom.services.chat import conversations
from lifeloom.services.chat.models import ChatMessage
from lifeloom.services.gateway.approvals import UNSETTLED
from lifeloom.services.gateway.models import Approval
from lifeloom.services.llm.prompts import fence

_VERDICTS = {
    "executed": marked("Approved and done."),
    "failed": marked("Approved, but it failed."),
    "unknown": marked(
        "Approved, but it was interrupted, and whether it happened is unknown. It will not be "
        "repeated: check before you ask again."
    ),
    "rejected": marked("Rejected. Nothing was done."),
    "expired": marked("Expired without a decision. Nothing was done."),
}


def verdict(language: Language, approval: Approval) -> str:
    edited = translate(language, "You edited the request.") if approval.edited else ""
    parts = [edited, translate(language, _VERDICTS[approval.status]), approval.outcome]
    return " ".join(filter(None, parts))


def for_model(approval: Approval) -> str:
    lines = [_VERDICTS[approval.status]]
    if approval.edited:
        lines.append(f"The user edited it to {json.dumps(approval.arguments, ensure_ascii=False)}")
    if approval.outcome:
        is_reason = approval.status == "rejected"
        lines.append(
            f"The user's reason: {approval.outcome}" if is_reason else fence(approval.outcome)
        )
    return "\n".join(lines)


def report(app: App, user_id: int, approval_id: UUID) -> UUID | None:
    """Post the outcome, once. Returns the message whose turn made the request, if there is one.

    A quick decision waits here until that turn has stored its checkpoint and its reply.
    """
    with app.transaction(user_id) as tx:
        seen = tx.get(Approval, approval_id)
    if seen is None or seen.status in UNSETTLED:
        return None
    with (
        conversations.holding_turn(app, seen.message_id or approval_id),
        app.transaction(user_id) as tx,
    ):
        approval = tx.get(Approval, approval_id, with_for_update=True)
        if approval is None or approval.conversation_id is None:
            if seen.message_id:
                conversations.erase_leftovers(tx)
            return None
        if not approval.reported:
            approval.reported = True
            notice = ChatMessage(
                user_id=user_id,
                conversation_id=approval.conversation_id,
                role="notice",
                content=verdict(language_for(tx), approval),
            )
            conversations.add_message(tx, notice)
            tx.announce(conversations.TOPIC)
        return approval.message_id
