"""Answers a thread's messages in order.

The turn runs under the message's key, and its reply is queued in the transaction that closes the
message, so a kill at any point repeats neither.
"""

from collections.abc import Callable, Sequence
from uuid import UUID

from sqlmodel import col, select

from lifeloom.core import failures, outbox
from lifeloom.core.app import App, Tx
from lifeloom.core.errors import InvalidError, LifeloomError, TooLargeError
from lifeloom.core.jobs import Job
from lifeloom.core.language import explain, translate
from lifeloom.core.outbox import Task
from lifeloom.features.chat_apps import outgoing, replies
from lifeloom.features.chat_apps.arrivals import language_in
from lifeloom.features.chat_apps.attachments import fetch_files
from lifeloom.features.chat_apps.models import Incoming, Thread
from lifeloom.features.chat_apps.wire.markup import joined, literal
from lifeloom.services.chat import conversations
from lifeloom.services.chat.models import ChatMessage, Conversation

ANSWER_KIND = "answer"
_START_OVER = {"new", "new chat", "new conversation", "新对话", "新的对话"}

# Runs a turn, given the user, the text, its conversation, its uploads and its key.
type Converse = Callable[[App, int, str, UUID | None, Sequence[UUID], str], ChatMessage]


def answer_thread(converse: Converse, app: App, due: list[Task]) -> None:
    """Features cannot import the agent, so the activity hands it in."""
    [task] = due
    waiting = (
        select(Incoming)
        .where(Incoming.thread_id == task.subject, col(Incoming.content).is_not(None))
        .order_by(col(Incoming.written_at), col(Incoming.id))
        .limit(1)
    )
    while True:
        with app.transaction(task.user_id) as tx:
            thread = tx.get(Thread, task.subject, with_for_update={"key_share": True})
            if not (thread and (row := tx.exec(waiting).first())):
                outbox.finish(tx, due)
                return
        _answer(converse, app, thread, row)


def _answer(converse: Converse, app: App, thread: Thread, row: Incoming) -> None:
    outcome: ChatMessage | LifeloomError | None
    try:
        if row.content and row.content["files"]:
            row = fetch_files(app, row.user_id, row.id) or row
        outcome = _run_turn(converse, app, thread, row)
    except LifeloomError as error:
        outcome = error
    except Exception as error:
        if failures.is_outage(error):
            raise
        outcome = failures.unexpected(ANSWER_KIND, error)  # the thread's next message gets its turn
    with app.transaction(row.user_id) as tx:
        _close(tx, row, outcome)


def _run_turn(converse: Converse, app: App, thread: Thread, row: Incoming) -> ChatMessage | None:
    """None if the message needs no turn."""
    if row.content is None or _starts_over(row):
        return None
    text = row.content["text"]
    if len(text) > conversations.MAX_QUESTION_CHARACTERS:
        raise TooLargeError("That message is too long. Send it as a file.")
    if text or row.upload_ids:
        key = f"chat app {row.label}"
        return converse(app, row.user_id, text, thread.conversation_id, row.upload_ids, key)
    if row.content["faults"]:
        return None
    raise InvalidError("I cannot read that kind of message. Send text or an image.")


def _starts_over(row: Incoming) -> bool:
    text = row.content["text"] if row.content and not row.upload_ids else ""
    return text.casefold().strip('/.!。！“”" ') in _START_OVER


def _close(tx: Tx, asked: Incoming, outcome: ChatMessage | LifeloomError | None) -> None:
    route = replies.route_back(tx, asked)
    row = tx.get(Incoming, asked.id, with_for_update=True)
    if not (row and row.content):
        return
    if route is None:
        row.content = None
        return
    language, thread = language_in(tx, row.content["text"]), tx.get_one(Thread, row.thread_id)
    notes = [
        literal(f"{name}: {explain(language, LifeloomError(**fault))}")
        for name, fault in row.content["faults"]
    ]
    if isinstance(outcome, ChatMessage):
        row.question_id = outcome.answers
        if outcome.conversation_id != thread.conversation_id:
            conversation = tx.get(Conversation, outcome.conversation_id)  # unless it was deleted
            thread.conversation_id = conversation.id if conversation else None
        replies.queue_reply(tx, route, outcome, notes)
        if outcome.approval_ids and outcome.answers:  # they may have been decided already
            replies.queue_sequels(tx, route, outcome.answers)
        tx.announce(conversations.TOPIC)
    else:
        if outcome:
            notes.append(literal(explain(language, outcome)))
        elif _starts_over(row):
            thread.conversation_id = None
            notes.append(literal(translate(language, "This is a new conversation.")))
        outgoing.say(tx, route, f"reply {row.id}", joined(notes, "\n"), ends_wait=True)
    row.content = None


ANSWER = Job(ANSWER_KIND, at_once=4)
