"""Tools that write to the health log."""

from typing import Any
from uuid import UUID

from pydantic import Field

from lifeloom.core.accounts.users import language_for
from lifeloom.core.app import Tx
from lifeloom.core.clock import Moment
from lifeloom.core.language import translate
from lifeloom.features.health import logs, reviews
from lifeloom.features.health.models import Log, LogKind
from lifeloom.features.health.questions import message_of
from lifeloom.services.events.models import Upload
from lifeloom.services.gateway.tool import ASKED_DOORS, Arguments, Level, Origin, Result, Tool


class Details(Arguments):
    text: logs.Words = ""
    amount: logs.Amount | None = Field(default=None, description="kcal, drinks, dose or mood 1-5")
    unit: logs.Unit = ""
    occurred_at: Moment | None = Field(default=None, description="local ISO 8601; default now")
    ended_at: Moment | None = Field(default=None, description="ends a fast")


class NewEntry(Details):
    kind: LogKind


class Correction(Details):
    id: UUID
    delete: bool = False


def _photo(tx: Tx, origin: Origin) -> UUID | None:
    message = message_of(tx, origin)
    uploads = (tx.get(Upload, each) for each in (message.upload_ids if message else []))
    return next(
        (each.id for each in uploads if each and each.media_type.startswith("image/")), None
    )


def _log(tx: Tx, arguments: NewEntry, origin: Origin) -> Result:
    if origin.message_id:
        reviews.mark_as_logged(tx, origin.message_id)
    if arguments.kind == "fasting" and arguments.ended_at and (fast := logs.open_fast(tx)):
        return _correct(tx, Correction(id=fast.id, ended_at=arguments.ended_at), origin)
    photo = _photo(tx, origin) if arguments.kind == "meal" else None
    log, language = (
        logs.add(tx, logs.Entry(**arguments.model_dump(), upload_id=photo)),
        language_for(tx),
    )
    summary = translate(language, "Logged: $entry", entry=logs.line(language, log))
    return Result(f"Logged, with id {log.id}.", summary=summary, undo={"id": str(log.id)})


def _correct(tx: Tx, arguments: Correction, origin: Origin) -> Result:
    """Some models send every field, so an empty one changes nothing."""
    if origin.message_id:
        reviews.mark_as_logged(tx, origin.message_id)
    language, log = language_for(tx), tx.need(Log, arguments.id)
    before = {"id": str(log.id), "entry": logs.Entry.model_validate(log).model_dump(mode="json")}
    if arguments.delete:
        entry = logs.line(language, logs.remove(tx, log.id))
        summary = translate(language, "Removed from the log: $entry", entry=entry)
    else:
        changes = arguments.model_dump(exclude={"id", "delete"}, exclude_defaults=True)
        entry = logs.line(language, logs.change(tx, log.id, changes))
        summary = translate(language, "Changed in the log: $entry", entry=entry)
    return Result("Done.", summary=summary, undo=before | {"was_deleted": arguments.delete})


def _undo(tx: Tx, undo: dict[str, Any]) -> None:
    log = tx.get(Log, UUID(undo["id"]))
    if "entry" not in undo:
        if log:
            logs.remove(tx, log.id)
        return
    entry = logs.Entry.model_validate(undo["entry"])
    if entry.upload_id and not tx.get(Upload, entry.upload_id):
        entry.upload_id = None
    if undo["was_deleted"]:
        logs.save(tx, Log(id=UUID(undo["id"]), user_id=tx.user_id, **entry.model_dump()))
    elif log:
        logs.change(tx, log.id, entry.model_dump())


TOOLS: list[Tool[Any]] = [
    Tool(
        "log_health",
        "Log a meal, alcohol, supplement, feeling or fast that the user reports.",
        NewEntry,
        _log,
        Level.WRITE,
        doors=ASKED_DOORS,
        undo=_undo,
    ),
    Tool(
        "change_health_log",
        "Correct or delete an entry of the health log.",
        Correction,
        _correct,
        Level.WRITE,
        doors=ASKED_DOORS,
        is_available=logs.has_any,
        undo=_undo,
    ),
]
