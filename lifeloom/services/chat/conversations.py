"""Stores conversations."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from uuid import UUID

from sqlalchemy.dialects.postgresql import distinct_on
from sqlmodel import col, func, select

from lifeloom.core import clock, outbox
from lifeloom.core.app import App, Tx
from lifeloom.core.errors import NotFoundError
from lifeloom.core.offers import offered
from lifeloom.core.paging import Page, Paging, page_of
from lifeloom.core.rows import by_id
from lifeloom.services.chat.models import ChatMessage, Conversation
from lifeloom.services.chat.statements import queue_for_learning
from lifeloom.services.events import stream
from lifeloom.services.events.models import Event, Upload
from lifeloom.services.gateway import approvals, audit
from lifeloom.services.gateway.models import Approval, AuditEntry
from lifeloom.services.hooks import AfterReply
from lifeloom.services.notify import sending

SOURCE = "chat"
TOPIC = "chat"
TITLE_CHARACTERS = 60
MAX_QUESTION_CHARACTERS = 32_768
CHECKPOINT_TABLES = ("checkpoints", "checkpoint_blobs", "checkpoint_writes")
RELAY_KIND = "relay"  # the task that takes a later reply to the chat app of its question


def add_question(
    tx: Tx,
    conversation_id: UUID | None,
    text: str,
    upload_ids: Sequence[UUID] = (),
    key: str | None = None,
) -> ChatMessage:
    """Store the user's message. With no conversation, it starts one and gives it its title."""
    names = [tx.need(Upload, upload_id).filename for upload_id in upload_ids]
    is_first = conversation_id is None
    if conversation_id is None:
        title = _title_from(text.strip() or ", ".join(names))
        conversation = Conversation(user_id=tx.user_id, title=title, updated_at=clock.now())
        tx.insert(conversation)
        conversation_id = conversation.id
    message = ChatMessage(
        user_id=tx.user_id,
        conversation_id=conversation_id,
        role="user",
        content=text,
        upload_ids=list(upload_ids),
        key=tx.digest("turn", key) if key else None,
    )
    if is_first:
        tx.insert(message)
    else:
        add_message(tx, message)
    queue_for_learning(tx, message)
    return message


def holding_turn(app: App, question_id: UUID) -> AbstractContextManager[None]:
    """Held while a question is answered, so that nothing else acts on a turn that is half saved."""
    return app.long_locks.holding(question_id.int % 2**63)


def _title_from(text: str) -> str:
    words = " ".join(text.split())
    return words if len(words) <= TITLE_CHARACTERS else f"{words[:TITLE_CHARACTERS]}…"


def rewrite(tx: Tx, message: ChatMessage, text: str) -> None:
    """A title that was made from the message follows it."""
    conversation = get_conversation(tx, message.conversation_id)
    if conversation.title == _title_from(message.content):
        conversation.title = _title_from(text)
    message.content = text
    tx.announce(TOPIC)


def drop_checkpoints(tx: Tx, question_id: UUID) -> None:
    """The outcomes of its requests are still posted, but the model does not go on from them."""
    for table in CHECKPOINT_TABLES:
        tx.sql(f"DELETE FROM {table} WHERE message_id = %s", question_id)


def question_under(tx: Tx, key: str) -> ChatMessage | None:
    """Until this transaction ends, no other can look for the key."""
    tx.serialise(f"question {key}")
    return tx.exec(select(ChatMessage).where(ChatMessage.key == tx.digest("turn", key))).first()


def reply_to(tx: Tx, question: ChatMessage) -> ChatMessage | None:
    return tx.exec(select(ChatMessage).where(ChatMessage.answers == question.id)).first()


def effects_of(tx: Tx, question: ChatMessage) -> tuple[list[UUID], list[UUID]]:
    """The requests and the writes of a turn that broke off before its reply was stored."""
    requests = select(Approval.id).where(
        Approval.conversation_id == question.conversation_id, Approval.message_id == question.id
    )
    told = select(func.unnest(ChatMessage.action_ids)).where(
        ChatMessage.conversation_id == question.conversation_id
    )
    writes = select(AuditEntry.id).where(
        AuditEntry.conversation_id == question.conversation_id,
        AuditEntry.created_at >= question.created_at,
        col(AuditEntry.undo).is_not(None),
        col(AuditEntry.id).not_in(told),
    )
    return sorted(tx.exec(requests)), sorted(tx.exec(writes))


def add_message(tx: Tx, message: ChatMessage) -> None:
    touch = "UPDATE conversations SET updated_at = %s WHERE id = %s"
    if not tx.sql(touch, message.created_at, message.conversation_id).rowcount:
        raise NotFoundError("That conversation does not exist. Leave its id out to start one.")
    tx.insert(message)


def add_reply(tx: Tx, reply: ChatMessage) -> None:
    add_message(tx, reply)
    if reply.action_ids or reply.citations:
        for hook in offered(AfterReply):
            hook.run(tx, reply.id)


def as_draft(message: ChatMessage) -> stream.Draft:
    """A user's message becomes an event only when something is derived from it."""
    return stream.Draft(
        source=SOURCE,
        external_id=str(message.id),
        kind="chat",
        text=message.content,
        thread=str(message.conversation_id),
        occurred_at=message.created_at,
        own_words=True,
    )


def get_conversation(tx: Tx, conversation_id: UUID) -> Conversation:
    return tx.need(Conversation, conversation_id)


def rename(tx: Tx, conversation_id: UUID, title: str) -> Conversation:
    return get_conversation(tx, conversation_id).sqlmodel_update({"title": title})


def list_conversations(tx: Tx, paging: Paging) -> Page[Conversation]:
    return page_of(tx, select(Conversation), paging, by="updated_at")


def list_messages(tx: Tx, conversation_id: UUID, paging: Paging) -> Page[ChatMessage]:
    """The newest page comes first; within a page, the oldest message does."""
    tx.need(Conversation, conversation_id)
    query = select(ChatMessage).where(ChatMessage.conversation_id == conversation_id)
    page = page_of(tx, query, paging)
    return Page(page.items[::-1], page.next_cursor)


def message_counts(tx: Tx, conversation_ids: Sequence[UUID]) -> dict[UUID, int]:
    whose = col(ChatMessage.conversation_id)
    query = select(whose, func.count()).where(whose.in_(conversation_ids))
    return dict(tx.exec(query.group_by(whose)).all())


def last_questions(tx: Tx, conversation_ids: Sequence[UUID]) -> dict[UUID, str]:
    whose = col(ChatMessage.conversation_id)
    asked = select(whose, ChatMessage.content).ext(distinct_on(whose))
    asked = asked.where(whose.in_(conversation_ids), ChatMessage.role == "user")
    return dict(tx.exec(asked.order_by(whose, col(ChatMessage.id).desc())).all())


def references_of(
    tx: Tx, messages: Sequence[ChatMessage]
) -> tuple[dict[UUID, Event], dict[UUID, Approval], dict[UUID, AuditEntry]]:
    """What the messages cite, request and wrote."""
    cited = [UUID(each["event_id"]) for message in messages for each in message.citations or []]
    return (
        by_id(tx, Event, cited),
        by_id(tx, Approval, [each for message in messages for each in message.approval_ids]),
        by_id(tx, AuditEntry, [each for message in messages for each in message.action_ids]),
    )


def request_stop(tx: Tx, conversation_id: UUID) -> None:
    tx.need(Conversation, conversation_id)
    tx.announce(stop_topic(conversation_id))


def stop_topic(conversation_id: UUID) -> str:
    return f"stop:{conversation_id}"


def delete_conversation(tx: Tx, conversation_id: UUID) -> None:
    """Also withdraws its open requests, and deletes what was learnt from it alone."""
    request_stop(tx, conversation_id)
    messages = select(ChatMessage.id).where(ChatMessage.conversation_id == conversation_id)
    outbox.cancel(tx, tx.exec(messages).all())
    tx.lock_events()
    approvals.withdraw_all(tx, conversation_id)
    audit.forget_conversation(tx, conversation_id)
    tx.delete(tx.need(Conversation, conversation_id))
    tx.flush()
    stream.delete_thread(tx, SOURCE, str(conversation_id))
    erase_leftovers(tx)


def erase_leftovers(tx: Tx) -> None:
    """Of deleted conversations. An approved action keeps its words until it is carried out."""
    orphaned = select(Approval).where(
        col(Approval.conversation_id).is_(None),
        col(Approval.message_id).is_not(None),
        col(Approval.status).not_in(approvals.UNSETTLED),
    )
    for approval in tx.exec(orphaned).all():
        approval.arguments, approval.preview = {}, ""
        approval.outcome = approval.message_id = None
        sending.forget_subject(tx, approval.id)
        tx.sql("SELECT erase_copies(%s::uuid[])", [approval.id])
    audit.erase_orphans(tx)
