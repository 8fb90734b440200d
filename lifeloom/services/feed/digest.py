"""The daily digest. It needs no model."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime, timedelta
from functools import partial
from itertools import zip_longest
from uuid import UUID
from zoneinfo import ZoneInfo

from babel.dates import format_date
from sqlmodel import col, func, select

from lifeloom.core import clock, once, outbox, runs
from lifeloom.core.accounts import preferences
from lifeloom.core.accounts.users import (
    current_user,
    day_of,
    language_for,
    localise,
    today,
    zone_of,
)
from lifeloom.core.app import App, Tx
from lifeloom.core.jobs import Job, Timing
from lifeloom.core.language import marked, plural, translate
from lifeloom.core.offers import offered
from lifeloom.core.paging import Paging
from lifeloom.services.events.models import Event
from lifeloom.services.feed import notes
from lifeloom.services.feed.models import Note
from lifeloom.services.gateway import approvals
from lifeloom.services.notify.rules import PushOptions
from lifeloom.services.review.queue import count_reviews

KIND = "digest"
MAX_LINES = 10
LOOKS_AHEAD = timedelta(days=3)
_MARKUP = re.compile(r"([\\`*_\[\]<>|~&])")
_SOURCE = re.compile(r"(?<!\\)\[(\d+)\]$")


@dataclass(frozen=True)
class Line:
    text: str
    source: UUID | str  # an event, or the path of a page
    about: UUID | None = None  # a row other than the event, with which the line goes


@dataclass(frozen=True)
class Section:
    heading: str  # marked
    lines: Callable[[Tx], list[Line]]
    place: int  # the lower, the earlier


def is_due(tx: Tx) -> bool:
    """Whether today's hour has come without a digest. A new user's first is the next one."""
    now = clock.now()
    local = now.astimezone(zone_of(tx))
    hour = datetime.combine(local, preferences.load(tx, PushOptions).digest_at, local.tzinfo)
    return current_user(tx).created_at <= hour <= now and not once.has_happened(tx, _name(tx))


def write_digest(app: App, user_id: int) -> None:
    """One for each local day. Asking again brings it up to date, and pushes nothing."""
    with app.transaction(user_id) as tx:
        tx.lock_events()
        (draft, plain), topic = _compose(tx), topic_of(tx, today(tx))
        if once.first_time(tx, _name(tx)):
            notes.announce(tx, notes.add_note(tx, draft, topic=topic), KIND, body=plain)
        elif note := tx.exec(select(Note).where(Note.topic == topic)).first():
            notes.rewrite(tx, note, draft)


def follow_zone(tx: Tx, old: ZoneInfo) -> None:
    """Today's digest has times in its lines, so it is brought up to date."""
    if once.has_happened(tx, _name(tx)):
        outbox.enqueue(tx, KIND, [outbox.own_subject(tx)])


def _name(tx: Tx) -> str:
    return f"digest {today(tx)}"


def topic_of(tx: Tx, day: date) -> int:
    return tx.label("note topic", f"digest {day}")


def as_markdown(line: Line, number_of: Callable[[UUID], int]) -> str:
    text = _MARKUP.sub(r"\\\1", line.text.replace("\n", " "))
    if isinstance(line.source, str):
        return f"- [{text}]({line.source})"
    return f"- {text} [{number_of(line.source)}]"


def _compose(tx: Tx) -> tuple[notes.Draft, str]:
    """The note, and the same as plain text."""
    language, event_ids = language_for(tx), list[UUID]()

    def number_of(event_id: UUID) -> int:
        if event_id not in event_ids:
            event_ids.append(event_id)
        return event_ids.index(event_id) + 1

    linked = partial(as_markdown, number_of=number_of)
    sections = {
        translate(language, section.heading): lines
        for section in sorted(offered(Section), key=lambda each: each.place)
        if (lines := section.lines(tx))
    }
    content = "\n\n".join(
        "\n".join([f"### {name}", *map(linked, lines)]) for name, lines in sections.items()
    )
    plain = "\n\n".join(
        "\n".join([name, *(f"- {line.text}" for line in lines)]) for name, lines in sections.items()
    )
    day = format_date(day_of(tx, clock.now())[0], "full", locale=language)
    summary = " · ".join(sections) or translate(language, "Nothing is due, and nothing came in.")
    title = translate(language, "Your digest for $day", day=day)
    about = [  # a heading comes before a section's lines, and an empty line after them
        each for lines in sections.values() for each in (None, *(x.about for x in lines), None)
    ]
    return notes.Draft("digest", title, summary, content, event_ids, lines_about=about), plain


def short(text: str) -> str:
    words = " ".join(text[:500].split())
    return words if len(words) <= 120 else f"{words[:120]}…"


def with_rest(tx: Tx, lines: list[Line], total: int, page: str) -> list[Line]:
    rest = localise(tx, "and $n more", n=total - MAX_LINES)
    return lines[:MAX_LINES] + ([Line(rest, page)] if total > MAX_LINES else [])


def _came_in(tx: Tx) -> list[Line]:
    """Since the last digest, or in the last day before the first."""
    earlier = Note.category == "digest", Note.created_at < day_of(tx, clock.now())[0]
    last = select(func.max(Note.created_at)).where(*earlier)
    since = tx.exec(last).one() or clock.now() - timedelta(days=1)
    new = (
        Event.created_at > since,
        ~col(Event.own_words),
        ~col(Event.quiet),
        Event.kind != "appointment",
    )
    latest, lines = select(Event).where(*new).order_by(col(Event.occurred_at).desc()), []
    for event in tx.exec(latest.limit(MAX_LINES)):
        parts = filter(None, [event.title or event.author, event.summary or event.text])
        lines.append(Line(short(": ".join(parts)) or event.kind, event.id))
    return with_rest(tx, lines, tx.exec(select(func.count()).where(*new)).one(), "/")


def _to_decide(tx: Tx) -> list[Line]:
    waiting = approvals.list_approvals(tx, Paging(limit=200), "pending").items
    lines = [Line(short(each.preview), "/inbox", each.id) for each in waiting]
    lines = with_rest(tx, lines, len(waiting), "/inbox")
    if reviews := count_reviews(tx):
        template = plural("$n item to review", "$n items to review")
        lines.append(Line(localise(tx, template, n=reviews), "/inbox/reviews"))
    return lines


SECTIONS = [
    Section(marked("Waiting for you"), _to_decide, place=30),
    Section(marked("What came in"), _came_in, place=90),
]


def _redact(tx: Tx, ids: set[UUID]) -> None:
    """Takes the lines about deleted things out of digests, and forgets the text that was pushed."""
    sources = notes.sources_of(tx, list(ids))
    for note in tx.exec(select(Note).where(col(Note.id).in_(ids)).with_for_update()).all():
        left = {str(source.number) for source in sources[note.id]}
        kept = [
            (line or "", about)
            for line, about in zip_longest(note.content.split("\n"), note.lines_about or [])
            if about != note.id and (not (cited := _SOURCE.search(line or "")) or cited[1] in left)
        ]
        note.content = "\n".join(line for line, _ in kept).rstrip()
        note.lines_about = [about for _, about in kept]
    notes.forget_pushes(tx, list(ids))
    tx.announce(notes.TOPIC)


REDACT = Job("redact", outbox.claiming(_redact), batch=50)
DIGEST = Job(
    KIND,
    runs.finishing(write_digest),
    timing=lambda tx: Timing(timedelta(days=1), preferences.load(tx, PushOptions).digest_at),
    is_due=is_due,
    is_notice=True,
)
