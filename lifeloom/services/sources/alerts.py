"""Tells the user, once, when a source has stopped working or gone quiet."""

from datetime import datetime, timedelta

from lifeloom.core import clock
from lifeloom.core.accounts.users import language_for
from lifeloom.core.app import Tx
from lifeloom.core.errors import LifeloomError
from lifeloom.core.language import explain, plural, translate
from lifeloom.core.once import first_time
from lifeloom.services.feed import notes
from lifeloom.services.sources.connector import connectors
from lifeloom.services.sources.models import Source

PATIENCE = timedelta(hours=6)  # with failing syncs, on top of the source's own interval


def is_quiet(source: Source, now: datetime) -> bool:
    allowed = connectors()[source.kind].quiet_after
    return allowed is not None and (source.received_at or source.created_at) + allowed < now


def _is_broken(source: Source, now: datetime) -> bool:
    last = (source.succeeded_at or source.created_at) + connectors()[source.kind].every
    return source.error is not None and (source.next_sync_at is None or last + PATIENCE < now)


def tell_if_needed(tx: Tx, source: Source) -> None:
    now, language = clock.now(), language_for(tx)
    was_told, is_broken = source.alerted, _is_broken(source, now)
    source.alerted = is_broken or is_quiet(source, now)
    if is_broken:  # which is news even after a silence was reported
        was_told = not _is_news(tx, source)
    if was_told or not source.alerted:
        return
    if is_broken:
        title = translate(language, "$name has stopped syncing", name=source.name)
        summary = explain(language, LifeloomError(**source.error or {}))
    else:
        title = translate(language, "$name has gone quiet", name=source.name)
        summary = translate(
            language,
            plural(
                "Nothing has come from it for $n day. Check that it still works.",
                "Nothing has come from it for $n days. Check that it still works.",
            ),
            n=(now - (source.received_at or source.created_at)).days,
        )
    _tell(tx, source, title, summary)


def tell_of_pause(tx: Tx, source: Source) -> None:
    if _is_news(tx, source):
        language = language_for(tx)
        title = translate(language, "$name waits for room to sync", name=source.name)
        _tell(tx, source, title, explain(language, LifeloomError(**source.error or {})))


def _is_news(tx: Tx, source: Source) -> bool:
    since = source.succeeded_at or source.created_at
    return first_time(tx, f"broken {source.id} {source.revision} {since.timestamp()}")


def _tell(tx: Tx, source: Source, title: str, summary: str) -> None:
    link = f"[{translate(language_for(tx), 'Open your sources')}](/settings/sources)"
    note = notes.add_note(tx, notes.Draft("note", title, summary, link))
    notes.announce(tx, note, "sources", subject=source.id)
