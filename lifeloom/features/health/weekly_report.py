"""The weekly report. Code computes every figure; a model, if there is one, words the opening."""

import re
from collections import Counter
from dataclasses import replace
from datetime import date, datetime, time, timedelta
from uuid import UUID

from babel.dates import format_interval
from pydantic import BaseModel
from sqlmodel import col, select

from lifeloom.core import clock, once, runs
from lifeloom.core.accounts import users
from lifeloom.core.accounts.users import current_user, language_for, zone_of
from lifeloom.core.app import App, Tx
from lifeloom.core.errors import LifeloomError
from lifeloom.core.jobs import Job, Timing
from lifeloom.core.language import LANGUAGE_NAMES, Language, translate
from lifeloom.features.health import baselines, comparisons, logs, queries, trends, workouts
from lifeloom.features.health.metrics import MAIN, METRICS, duration, shown
from lifeloom.features.health.models import Report
from lifeloom.features.health.sports import sport_title
from lifeloom.services.feed import notes, revising
from lifeloom.services.feed.models import Note
from lifeloom.services.llm.availability import model_hold
from lifeloom.services.llm.client import Purpose
from lifeloom.services.llm.prompts import fence
from lifeloom.services.llm.structured import Text, ask_for

KIND = "weekly"
AT = time(11)
WEEK, TO_SUNDAY = timedelta(days=7), timedelta(days=6)
MAX_DEPARTURES = 6
INSTRUCTIONS = (
    "These are the figures of the user's week. Sum it up for them in two or three plain sentences "
    "in {language}. Use only figures that are given, exactly as written. Do not compute, diagnose, "
    "or claim that one thing caused another."
)
_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")


class Opening(BaseModel):
    opening: Text


def last_monday(tx: Tx) -> date:
    """Of the last whole week."""
    today = users.today(tx)
    return today - timedelta(today.weekday()) - WEEK


def _has_data(tx: Tx, monday: date) -> bool:
    sunday = monday + TO_SUNDAY
    return queries.has_data(tx, monday, sunday) or bool(logs.between(tx, monday, sunday))


def is_due(tx: Tx) -> bool:
    """Whether Monday's hour has come without a report. A week without data gets none."""
    monday = last_monday(tx)
    return (
        current_user(tx).created_at
        <= datetime.combine(monday + WEEK, AT, zone_of(tx))
        <= clock.now()
        and _has_data(tx, monday)
        and not once.has_happened(tx, f"{KIND} {monday}")
    )


def week_of(tx: Tx, note_id: UUID) -> date | None:
    return tx.exec(select(col(Report.monday)).where(Report.note_id == note_id)).first()


def write_report(app: App, user_id: int) -> None:
    """One for each week. Asking again brings it up to date, and pushes nothing."""
    with app.transaction(user_id) as tx:
        monday, language = last_monday(tx), language_for(tx)
        has_data = _has_data(tx, monday)
        facts = _compose(tx, monday).content if has_data and not model_hold(tx) else ""
    opening = facts and _opening(Purpose(app, user_id, "health"), language, facts)
    with app.transaction(user_id) as tx:
        tx.lock_events()
        draft = _compose(tx, monday)  # again, since a source may have been deleted meanwhile
        if opening and draft.content == facts:
            draft = replace(draft, summary=opening)
        written = select(Note).where(Note.id == Report.note_id, Report.monday == monday)
        if note := tx.exec(written).first():
            notes.rewrite(tx, note, draft)
        else:
            note = notes.add_note(tx, draft)
            tx.flush()
            tx.add(Report(user_id=user_id, note_id=note.id, monday=monday))
        if has_data and once.first_time(tx, f"{KIND} {monday}"):
            notes.announce(tx, note, KIND)


def revise(tx: Tx, note: Note, monday: date) -> None:
    """If a figure has changed, the model's opening goes too."""
    if (draft := _compose(tx, monday)).content != note.content:
        revising.revise(tx, note, draft)


def _opening(purpose: Purpose, language: Language, facts: str) -> str:
    """Empty if the model fails, or gives a figure that it was not given."""
    instructions = INSTRUCTIONS.format(language=LANGUAGE_NAMES[language])
    try:
        text = ask_for(purpose, Opening, instructions, fence(facts)).opening.strip()
    except LifeloomError:
        return ""
    is_faithful = set(_NUMBER.findall(text)) <= set(_NUMBER.findall(facts))
    return text if is_faithful and len(text) <= 800 else ""


def _compose(tx: Tx, monday: date) -> notes.Draft:
    language, sunday = language_for(tx), monday + TO_SUNDAY
    rows, means = [], {}
    for metric in MAIN:
        week = trends.trend(tx, metric, monday, sunday)
        if week.mean is not None:
            before = trends.trend(tx, metric, monday - WEEK, sunday - WEEK)
            title, means[metric.name] = translate(language, metric.title), week.mean
            earlier = "–" if before.mean is None else shown(language, metric, before.mean)
            rows.append(f"|{title}|{shown(language, metric, week.mean)}|{earlier}|{week.days}|")
    heading = translate(language, "|Daily mean|This week|Week before|Days|")
    unusual = baselines.departures(tx, monday, sunday)[:MAX_DEPARTURES][::-1]
    cited = list(dict.fromkeys(each.event_id for each in unusual))
    sections = {
        translate(language, "Workouts"): _workouts(tx, monday),
        translate(language, "Unusual days"): [
            f"{baselines.worded(language, each)} [{cited.index(each.event_id) + 1}]"
            for each in unusual
        ],
        translate(language, "Patterns"): [
            comparisons.worded(language, each)
            for each in comparisons.compare(tx, sunday)
            if each.verdict == "differs"
        ],
        translate(language, "Health log"): [
            f"{translate(language, logs.TITLES[kind])} × {count}"
            for kind, count in Counter(e.kind for e in logs.between(tx, monday, sunday)).items()
        ],
    }
    parts = ["\n".join([heading, "|-|-|-|-|", *rows])] if rows else []
    parts += ["\n- ".join([f"### {name}", *lines]) for name, lines in sections.items() if lines]
    headline = [
        f"{translate(language, METRICS[name].title)} {shown(language, METRICS[name], mean)}"
        for name, mean in list(means.items())[:4]
    ]
    summary = (
        translate(language, "Daily means: $figures", figures=" · ".join(headline))
        if headline
        else " · ".join(line for lines in sections.values() for line in lines)
        or translate(language, "There is no health data for that week. Add some under Health.")
    )
    span = format_interval(monday, sunday, "yMMMd", locale=language)
    title = translate(language, "Your week in health: $span", span=span)
    return notes.Draft("report", title, summary, "\n\n".join(parts), cited)


def _workouts(tx: Tx, monday: date) -> list[str]:
    language = language_for(tx)
    return [
        f"{sport_title(language, each.sport)} × {each.times}: {duration(language, each.seconds)}"
        + (f", {each.kilometers:.1f} km" if each.kilometers else "")
        for each in workouts.by_sport(workouts.between(tx, monday, monday + TO_SUNDAY))
    ]


WEEKLY = Job(
    KIND,
    runs.finishing(write_report),
    timing=lambda tx: Timing(TO_SUNDAY, AT, weekday=1),
    is_due=is_due,
    is_notice=True,
)
