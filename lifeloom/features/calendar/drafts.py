"""An appointment as an event: its title, and its times in the user's zone and language."""

from dataclasses import replace
from datetime import datetime, timedelta

from lifeloom.core import clock
from lifeloom.core.accounts.users import language_for, localise, wall_time, zone_of
from lifeloom.core.app import Tx
from lifeloom.features.calendar import wording
from lifeloom.features.calendar.copies import Copy
from lifeloom.features.calendar.models import KIND, Standing
from lifeloom.features.calendar.parts import Entry, Part, bounds
from lifeloom.features.calendar.series import Series
from lifeloom.services.events.models import Upload
from lifeloom.services.events.stream import Draft

NEAR = timedelta(days=14)  # the reasoning reads such appointments and invitations, and no others
# Messages between attendees and organiser. They can be searched, and change no appointment.
ANSWERS = ("REPLY", "COUNTER", "DECLINECOUNTER", "REFRESH")


def standing_of(entry: Entry) -> Standing:
    return "answer" if entry.method in ANSWERS else "applied"


def draft_of(tx: Tx, entry: Entry, source: str, name: str, upload: Upload | None) -> Draft:
    main = entry.parts[0]
    start = _start(tx, main) or clock.now()
    is_news = entry.method not in ("", "PUBLISH") or abs(start - clock.now()) < NEAR
    return Draft(
        source=source,
        external_id=name,
        kind=KIND,
        title=_title(tx, main, standing_of(entry)),
        text=f"{wording.schedule_of(language_for(tx), main, zone_of(tx))}\n{entry.details}".strip(),
        author=entry.organiser,
        occurred_at=start,
        upload_id=upload.id if upload else None,
        quiet=not is_news or bool(upload and upload.quiet),
    )


def restated(tx: Tx, copy: Copy, edited: Series | None) -> Draft:
    """Only the first line of an event's text holds times."""
    event, main, language, zone = copy.event, copy.parts[0], language_for(tx), zone_of(tx)
    draft = Draft(
        **event.model_dump(include=set(Draft.__dataclass_fields__) - {"title"}),
        title=_title(tx, main, copy.row.standing),
    )
    held = [each for each in (edited.master, *edited.changes.values()) if each] if edited else []
    mine = [each.part for each in held if each.is_edited]
    copy.row.starts_at, copy.row.ends_at = bounds([*copy.parts, *mine])
    if not main.start:
        return draft
    main = held[0].part if mine else main
    words = [wording.schedule_of(language, main, zone)]
    if edited and mine:
        changes = _edits_in_words(tx, edited)
        words.append(localise(tx, "Changed in Lifeloom: $changes", changes=changes))
        if not copy.row.form:
            words.append(localise(tx, "The calendar that it came from was not changed."))
    return replace(
        draft,
        title=_title(tx, main, copy.row.standing),
        text=f"{'. '.join(words)}\n{event.text.partition('\n')[2]}".strip(),
        occurred_at=_start(tx, main) or event.occurred_at,
    )


def _edits_in_words(tx: Tx, series: Series) -> str:
    language, zone = language_for(tx), zone_of(tx)
    dates = {
        f"{wall_time(tx, series.clock.placed(slot)).date()} → ": held
        for slot, held in sorted(series.changes.items())
    }
    return "; ".join(
        date + wording.in_full(language, held.part, zone)
        for date, held in ({"": series.master} | dates).items()
        if held and held.is_edited
    )


def _start(tx: Tx, part: Part) -> datetime | None:
    return part.start and clock.aware(part.placed(part.start), zone_of(tx))


def _title(tx: Tx, main: Part, standing: Standing) -> str:
    if standing == "answer":
        title = wording.heading(language_for(tx), replace(main, status="confirmed"))
        return localise(tx, "Answer to an invitation: $title", title=title)
    title = wording.heading(language_for(tx), main)
    if standing in ("doubted", "refused"):
        return localise(tx, "Not applied, as it is not from the organiser: $title", title=title)
    return title
