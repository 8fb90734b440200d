"""The digest's sections of open replies."""

from functools import partial

from babel.dates import format_date

from lifeloom.core.accounts.users import language_for, zone_of
from lifeloom.core.app import Tx
from lifeloom.core.language import marked
from lifeloom.features.mail.replies import Direction, OpenReply, open_replies
from lifeloom.services.feed.digest import Line, Section, short, with_rest
from lifeloom.services.people.models import Party


def _lines(direction: Direction, tx: Tx) -> list[Line]:
    def line(reply: OpenReply) -> Line:
        who = ", ".join(Party.of(each).called for each in reply.people)
        day = format_date(reply.asked_at.astimezone(zone_of(tx)), locale=language_for(tx))
        return Line(f"{short(f'{who}: {reply.subject}')} ({day})", reply.event_id)

    lines = [line(each) for each in open_replies(tx) if each.direction == direction]
    return with_rest(tx, lines, len(lines), "/inbox/replies")


SECTIONS = [
    Section(marked("You owe a reply"), partial(_lines, "owed"), place=31),
    Section(marked("No answer yet"), partial(_lines, "awaited"), place=32),
]
