"""What the user logs: meals, alcohol, supplements, feelings and fasts."""

from datetime import UTC, date, timedelta, timezone
from typing import Annotated, Any
from uuid import UUID

from pydantic import AfterValidator, BaseModel, ConfigDict, Field
from sqlmodel import col, select
from sqlmodel.sql.expression import SelectOfScalar

from lifeloom.core import clock, outbox
from lifeloom.core.accounts.users import language_for, zone_of
from lifeloom.core.app import Tx
from lifeloom.core.clock import Moment
from lifeloom.core.errors import InvalidError
from lifeloom.core.language import Language, marked, translate
from lifeloom.core.paging import Page, Paging, page_of
from lifeloom.features.health.event_texts import SOURCE, record_local
from lifeloom.features.health.metrics import duration
from lifeloom.features.health.models import TOPIC, Log, LogKind
from lifeloom.features.health.queries import check_span
from lifeloom.features.health.zones import name_of_zone, zone_named
from lifeloom.services.events.models import Upload
from lifeloom.services.events.stream import Draft, delete_events

PHOTO_KIND = "describe_meal"
TITLES: dict[LogKind, str] = {
    "meal": marked("Meal"),
    "alcohol": marked("Alcohol"),
    "supplement": marked("Supplement"),
    "feeling": marked("Feeling"),
    "fasting": marked("Fasting"),
}
_UNITS = {"meal": "kcal", "alcohol": marked("drinks"), "feeling": "/ 5"}
_AHEAD = timedelta(days=1)

Words = Annotated[str, Field(max_length=2000)]
Amount = Annotated[float, Field(gt=0, le=1e6, allow_inf_nan=False)]
Unit = Annotated[str, Field(max_length=20)]


def _known_zone(name: str) -> str:
    zone_named(name)
    return name


Zone = Annotated[str, Field(max_length=60), AfterValidator(_known_zone)]


class Entry(BaseModel):
    model_config = ConfigDict(str_strip_whitespace=True, from_attributes=True)

    kind: LogKind
    text: Words = ""
    amount: Amount | None = None  # kilocalories, drinks, a dose, or a feeling from 1 to 5
    unit: Unit = ""
    occurred_at: Moment | None = None  # now
    ended_at: Moment | None = None  # of a fast
    upload_id: UUID | None = None  # a photo
    zone: Zone | None = None  # where it happened: that of the time's offset, or the user's


class EntryChange(BaseModel):
    """Only the fields that are sent change."""

    model_config = ConfigDict(str_strip_whitespace=True)

    text: Words = ""
    amount: Amount | None = None
    unit: Unit = ""
    occurred_at: Moment | None = None
    ended_at: Moment | None = None


def add(tx: Tx, entry: Entry) -> Log:
    fields: dict[str, Any] = entry.model_dump() | {"occurred_at": entry.occurred_at or clock.now()}
    log = save(tx, Log(user_id=tx.user_id, **fields))
    if log.kind == "meal" and log.upload_id and not log.text:
        outbox.enqueue(tx, PHOTO_KIND, [log.id])
    return log


def change(tx: Tx, log_id: UUID, changes: dict[str, Any]) -> Log:
    tx.lock_events()
    log = tx.need(Log, log_id, lock=True)
    needed = {name: changes.get(name) or getattr(log, name) for name in ("occurred_at", "zone")}
    with tx.no_autoflush:  # a time may still lack its zone
        return save(tx, log.sqlmodel_update(changes | needed))


def remove(tx: Tx, log_id: UUID) -> Log:
    tx.lock_events()
    log = tx.need(Log, log_id, lock=True)
    outbox.cancel(tx, [log.id])
    tx.delete(log)
    tx.flush()
    delete_events(tx, [log.event_id] if log.event_id else [])
    tx.announce(TOPIC)
    return log


def save(tx: Tx, log: Log) -> Log:
    """Check an entry, and give it the event by which it is found."""
    language = language_for(tx)
    _check(tx, completed(tx, log))
    draft = Draft(
        source=SOURCE,
        external_id=f"log {log.id}",
        kind="health_log",
        title=translate(language, TITLES[log.kind]),
        text=detail(language, log),
        occurred_at=log.local_start,
    )
    [log.event_id], log.noticed_in = record_local(tx, [draft]), None
    tx.add(log)
    return log


def completed(tx: Tx, log: Log) -> Log:
    """With its zone, day and label. An offset says where it was, unless it is UTC's."""
    zone = zone_named(log.zone) if log.zone else zone_of(tx)
    moment = clock.aware(log.occurred_at, zone)
    if (offset := moment.utcoffset()) and offset != moment.astimezone(zone).utcoffset():
        zone = timezone(offset)
    local = moment.astimezone(UTC).astimezone(zone)
    log.occurred_at, log.zone, log.day = local.astimezone(UTC), name_of_zone(local), local.date()
    log.ended_at = log.ended_at and clock.aware(log.ended_at, zone).astimezone(UTC)
    log.kind_label = _label(tx, log.kind)
    return log


def _label(tx: Tx, kind: LogKind) -> int:
    return tx.label("health log kind", kind)


def _check(tx: Tx, log: Log) -> None:
    if max(log.occurred_at, log.ended_at or log.occurred_at) > clock.now() + _AHEAD:
        raise InvalidError("That time is in the future. Log it once it has happened.")
    check_span(log.occurred_at, log.ended_at)
    if log.kind == "feeling" and log.amount and not 1 <= log.amount <= 5:
        raise InvalidError("Rate a feeling from 1 (bad) to 5 (great).")
    if log.upload_id and not tx.need(Upload, log.upload_id).media_type.startswith("image/"):
        raise InvalidError("That file is not a photo. Choose an image.")
    is_rated = log.kind == "feeling" and log.amount
    if not (log.text or log.upload_id or is_rated or log.kind in ("alcohol", "fasting")):
        raise InvalidError("Say what it was, or add a photo.")


def detail(language: Language, log: Log) -> str:
    parts = [log.text]
    if log.amount:
        unit = log.unit or translate(language, _UNITS.get(log.kind, ""))
        parts.append(f"{log.amount:.10g} {unit}".strip())
    if log.kind == "fasting":
        length = log.ended_at and (log.ended_at - log.occurred_at).total_seconds()
        is_open = length is None
        parts.append(translate(language, "ongoing") if is_open else duration(language, length or 0))
    return ", ".join(filter(None, parts))


def line(language: Language, log: Log) -> str:
    return ": ".join(filter(None, [translate(language, TITLES[log.kind]), detail(language, log)]))


def list_logs(
    tx: Tx,
    paging: Paging,
    start: date | None = None,
    end: date | None = None,
    kind: LogKind | None = None,
) -> Page[Log]:
    return page_of(tx, _within(tx, start, end, kind), paging, by="occurred_at")


def _within(
    tx: Tx, start: date | None = None, end: date | None = None, kind: LogKind | None = None
) -> SelectOfScalar[Log]:
    """Without those that wait for review."""
    query = select(Log).where(col(Log.event_id).is_not(None))
    query = query.where(col(Log.day).between(start or date.min, end or date.max))
    return query.where(Log.kind_label == _label(tx, kind)) if kind else query


def between(tx: Tx, start: date, end: date, kind: LogKind | None = None) -> list[Log]:
    return list(tx.exec(_within(tx, start, end, kind).order_by(col(Log.occurred_at))))


def open_fast(tx: Tx) -> Log | None:
    query = _within(tx, kind="fasting").where(col(Log.ended_at).is_(None))
    return tx.exec(query.order_by(col(Log.occurred_at).desc())).first()


def has_any(tx: Tx) -> bool:
    return tx.exec(select(_within(tx).exists())).one()
