"""The digest's section: today's appointments."""

from lifeloom.core import clock
from lifeloom.core.accounts.users import day_of, language_for
from lifeloom.core.app import Tx
from lifeloom.features.calendar import wording
from lifeloom.features.calendar.occurrences import between
from lifeloom.services.feed.digest import Line, short, with_rest


def lines(tx: Tx) -> list[Line]:
    language, day, listed = language_for(tx), day_of(tx, clock.now()), []
    for found in between(tx, *day):
        what = " · ".join(filter(None, [wording.title_of(language, found), found.location]))
        listed.append(
            Line(f"{wording.hours_on(language, found, *day)} {short(what)}", found.event_id)
        )
    return with_rest(tx, listed, len(listed), "/agenda")
