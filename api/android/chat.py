"""The app's chat."""

from typing import Annotated, Any
from uuid import UUID

from fastapi import Form, Request, UploadFile
from starlette.concurrency import run_in_threadpool

from api import model_work
from api.android.address import App, AppTx
from api.android.markup import simplified
from api.hub import TheHub
from api.large_files import LargeFileRoute
from api.routing import Router
from api.v1.conversations import MessageView, message_page, message_views
from graphs import agent
from lifeloom.core.accounts.users import localise, zone_of
from lifeloom.core.app import Tx
from lifeloom.core.errors import gone
from lifeloom.core.paging import Paging
from lifeloom.features.phone import retries
from lifeloom.services.chat import conversations
from lifeloom.services.chat.models import ChatMessage
from lifeloom.services.gateway.toolbox import tools_of
from lifeloom.services.intake import uploads
from lifeloom.services.llm.availability import model_hold

router = Router(prefix="/api/chat", route_class=LargeFileRoute)
LISTED = 50
SHOWN_MESSAGES = 1000


def _conversation(given: str) -> UUID:
    try:
        return UUID(given)
    except ValueError:
        raise gone() from None


@router.post("/send-with-file")
async def send(
    caller: App,
    hub: TheHub,
    request: Request,
    message: Annotated[str, Form(max_length=32_768)] = "",
    conversation_id: Annotated[str, Form()] = "",
    file: UploadFile | None = None,
) -> dict[str, Any]:
    conversation = _conversation(conversation_id) if conversation_id else None
    turn_id, question = await run_in_threadpool(_question, caller, message, conversation, file)
    app, user_id = caller.app, caller.user_id
    turn = await run_in_threadpool(
        lambda: agent.begin(app, user_id, tools_of(app, user_id), question)
    )
    topic = conversations.stop_topic(turn.question.conversation_id)
    reply = await model_work.start(
        hub, user_id, lambda: agent.answer(turn), topic, turn.stream.stop.set
    )
    is_awaited = not await request.is_disconnected()
    return await run_in_threadpool(_concluded, caller, turn_id, reply, is_awaited)


def _question(
    caller: App, message: str, conversation: UUID | None, file: UploadFile | None
) -> tuple[UUID, agent.Question]:
    with caller.transaction() as tx:
        attached = []
        if file and file.size:  # the same file keeps its id
            attached = [uploads.accept(tx, file.filename or "", file.file).id]
        request = ascii((caller.credential, conversation, message, attached))
        turn_id = retries.turn_for(tx, request, starts_conversation=conversation is None)
    return turn_id, agent.Question(message, conversation, attached, key=f"android {turn_id}")


def _concluded(caller: App, turn_id: UUID, reply: ChatMessage, is_awaited: bool) -> dict[str, Any]:
    with caller.transaction() as tx:
        message = _shown(tx, message_views(tx, [reply])[0])
        if reply.state == "failed":
            hold = model_hold(tx)
            is_unset = hold is not None and not hold.counts_as_pending
            message["error_type"] = "llm_not_configured" if is_unset else "llm_error"
        if reply.state == "failed" and is_awaited:
            retries.forget(tx, turn_id)
        else:
            retries.note_answer(tx, turn_id, delivered=is_awaited)
    return {"conversation_id": reply.conversation_id.hex, "message": message}


def _shown(tx: Tx, view: MessageView) -> dict[str, str]:
    """The app has no place for sources or approvals, so they become part of the text."""
    if view.role == "user":
        return {"role": "user", "content": view.content}
    zone = zone_of(tx)
    sources = "\n".join(
        f"- [{each.number}] {' '.join((each.title or each.snippet)[:60].split())}"
        f" ({each.occurred_at.astimezone(zone):%Y-%m-%d})"
        for each in view.citations
        if each.cited
    )
    is_waiting = any(each.status == "pending" for each in view.approvals)
    waiting = localise(tx, "This waits for your approval in Lifeloom's inbox.")
    parts = (simplified(view.content), sources, waiting if is_waiting else "")
    return {"role": "assistant", "content": "\n\n".join(filter(None, parts))}


@router.get("/conversations")
def list_conversations(tx: AppTx) -> dict[str, Any]:
    listed = conversations.list_conversations(tx, Paging(limit=LISTED)).items
    ids = [each.id for each in listed]
    counts, last = conversations.message_counts(tx, ids), conversations.last_questions(tx, ids)
    return {
        "conversations": [
            {
                "id": each.id.hex,
                "title": each.title,
                "last_message": last.get(each.id, "")[:100],
                "message_count": counts.get(each.id, 0),
            }
            for each in listed
        ]
    }


@router.get("/conversations/{conversation_id}")
def get_conversation(tx: AppTx, conversation_id: str) -> dict[str, Any]:
    page = message_page(tx, _conversation(conversation_id), Paging(limit=SHOWN_MESSAGES))
    return {"messages": [_shown(tx, view) for view in page.items]}


@router.delete("/conversations/{conversation_id}")
def delete_conversation(tx: AppTx, conversation_id: str) -> dict[str, str]:
    conversations.delete_conversation(tx, _conversation(conversation_id))
    return {"status": "ok"}
