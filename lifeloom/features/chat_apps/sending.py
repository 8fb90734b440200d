"""Sends a bot's queued messages: in order for each chat, within its rates, and none twice."""

from datetime import datetime, timedelta

from sqlalchemy.dialects.postgresql import distinct_on
from sqlmodel import col, select, update

from lifeloom.core import clock, failures
from lifeloom.core.app import SYSTEM, App, Tx
from lifeloom.core.errors import LifeloomError, UncertainError
from lifeloom.features.chat_apps.models import TOPIC, UNSENT, Bot, Outgoing
from lifeloom.features.chat_apps.wire.chat_app import Address, Content, Letter, Line
from lifeloom.features.chat_apps.wire.kinds import KINDS
from lifeloom.features.chat_apps.wire.wecom_app import DUPLICATE_CHECK
from lifeloom.services.remote.calls import WaitError

RETRY_SECONDS = (2, 2, 5, 15, 30, 60, 120, 300, 600, 1800)
WAIT_SHOWN_WITHIN = timedelta(seconds=10)
_MARGIN = timedelta(seconds=1)


def next_in_line(app: App, bot: Bot) -> list[Outgoing]:
    """The first unsent message of each chat."""
    query = select(Outgoing).where(Outgoing.bot_id == bot.id, col(Outgoing.state).in_(UNSENT))
    firsts = query.ext(distinct_on(col(Outgoing.chat_label)))
    with app.transaction(SYSTEM) as system:
        return list(system.exec(firsts.order_by(col(Outgoing.chat_label), col(Outgoing.id))))


def post(app: App, bot: Bot, line: Line, queued: Outgoing) -> None:
    """Only the connection's holder calls this, so a row found `sending` was left by a crash."""
    with app.transaction(SYSTEM) as system:
        row = system.get(Outgoing, queued.id, with_for_update=True)
        letter = _claim(system, bot, line, row) if row and row.state in UNSENT else None
    if letter is None:
        return
    handle, fault = "", None
    try:
        handle = line.send(letter)
    except LifeloomError as error:
        fault = error
    except Exception as error:  # noqa: BLE001 - one message must not hold up the others
        fault = UncertainError(**failures.unexpected("posting", error).stored())
    # If this commit is lost, the row is found `sending`, which is safe where a repeat is.
    with app.transaction(queued.user_id, is_durable=not line.can_repeat(letter)) as tx:
        if not (row := tx.get(Outgoing, queued.id, with_for_update=True)):
            return
        if fault:
            _set_back(tx, row, fault)
        else:
            row.state, row.content, row.error, row.is_repeat = "sent", None, None, False
            row.handle = handle if row.stage else ""


def _claim(system: Tx, bot: Bot, line: Line, row: Outgoing) -> Letter | None:
    now, content = clock.now(), Content.model_validate(row.content)
    if row.state == "sending":
        _set_back(system, row, _broke_off())
        return None
    if content.kind == "wait":  # a courtesy, which must cost no answer its turn
        if now - row.created_at > WAIT_SHOWN_WITHIN or _held_until(system, bot, row, share=0.3):
            system.delete(row)
            return None
    elif content.kind != "update" and (later := _held_until(system, bot, row)):
        row.due_at = later
        return None
    letter = Letter(
        row.id.hex,
        Address.model_validate(row.address),
        content,
        first_tried_at=(row.first_tried_at if row.is_repeat else None) or now,
        is_repeat=row.is_repeat,
        is_echo=KINDS[bot.kind].drops_echoes and _is_echo(system, row),
    )
    if row.is_repeat and not line.can_repeat(letter):
        _give_up(system, row, _broke_off())
        return None
    row.state, row.first_tried_at, row.sent_at = "sending", letter.first_tried_at, now
    return letter


def _held_until(system: Tx, bot: Bot, row: Outgoing, share: float = 1) -> datetime | None:
    """WeCom drops what is over a chat's rate without a word, so it is counted here."""
    for period, most in KINDS[bot.kind].rates.items():
        oldest = system.sql(
            "SELECT sent_at FROM outgoing WHERE chat_label = %s AND sent_at > %s "
            "ORDER BY sent_at DESC OFFSET %s LIMIT 1",
            *(row.chat_label, clock.now() - period - _MARGIN, int(most * share) - 1),
        ).scalar()
        if isinstance(oldest, datetime):
            return oldest + period + _MARGIN
    return None


def _is_echo(system: Tx, row: Outgoing) -> bool:
    """It depends only on earlier rows, and so is the same on every try."""
    same = select(Outgoing.id).where(
        Outgoing.chat_label == row.chat_label,
        Outgoing.words == row.words,
        Outgoing.id < row.id,
        col(Outgoing.sent_at) > row.created_at - DUPLICATE_CHECK - _MARGIN,
    )
    return system.exec(same.limit(1)).first() is not None


def _set_back(tx: Tx, row: Outgoing, error: LifeloomError) -> None:
    row.is_repeat = row.is_repeat or isinstance(error, UncertainError)
    asked = error.seconds if isinstance(error, WaitError) else None
    may_pass = isinstance(error, WaitError | UncertainError) and row.failures < len(RETRY_SECONDS)
    if _kind_of(row) == "wait" or not (asked or may_pass):
        _give_up(tx, row, error)
        return
    row.state, row.error = "queued", error.stored()
    row.due_at = clock.now() + timedelta(seconds=asked or RETRY_SECONDS[row.failures])
    row.failures += not asked


def _give_up(tx: Tx, row: Outgoing, error: LifeloomError) -> None:
    if row.chat_id is None or _kind_of(row) not in ("text", "card"):
        tx.delete(row)  # nobody would want it later
        return
    row.state, row.error = "uncertain" if row.is_repeat else "failed", error.stored()
    if row.state == "failed" or row.approval_id:  # above all, no buttons without their preview
        rest = col(Outgoing.series) == row.series, col(Outgoing.part) > row.part
        tx.exec(update(Outgoing).where(*rest).values(state="failed", error=row.error))
    tx.announce(TOPIC)


def _kind_of(row: Outgoing) -> str:
    return Content.model_validate(row.content).kind


def _broke_off() -> UncertainError:
    return UncertainError("The connection broke while it was being sent. It may have arrived.")
