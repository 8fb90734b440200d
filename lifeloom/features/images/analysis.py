"""Has the model describe a screenshot, in one call."""

from dataclasses import replace
from datetime import timedelta

from sqlmodel import select

from lifeloom.core import clock, outbox
from lifeloom.core.accounts.users import current_user, zone_of
from lifeloom.core.app import App, Tx
from lifeloom.core.jobs import Job
from lifeloom.core.language import LANGUAGE_NAMES
from lifeloom.core.outbox import Task
from lifeloom.services.events.models import Event, Upload
from lifeloom.services.intake.reader import draft_for
from lifeloom.services.intake.reading import keep_following
from lifeloom.services.llm import availability, usage
from lifeloom.services.llm.client import Purpose
from lifeloom.services.llm.endpoint import endpoint_of
from lifeloom.services.llm.prompts import fence
from lifeloom.services.llm.structured import ask_for
from lifeloom.services.memory.learning import learn
from lifeloom.services.pictures.findings import (
    ANALYSE_KIND,
    ANALYSED,
    DATES_SEEN,
    PAYMENTS_SEEN,
    Analysis,
)
from lifeloom.services.pictures.models import Screenshot
from lifeloom.services.search.index import record

FEATURE = "screenshots"
MAX_PAGES = 8  # the OCR text covers the rest of a longer image
MAX_OCR_CHARACTERS = 12_000
TYPICAL_TOKENS = (3500, 400)
INSTRUCTIONS = (
    "You describe a screenshot or photo from the user's device for their personal archive. Report "
    "only what is shown. Keep codes, amounts, names and dates exact. Resolve relative dates from "
    "the time it was taken. Write the title, the summary and the facts in {language}."
)


def estimate_analyses(tx: Tx, images: int) -> usage.Estimate | None:
    return usage.estimate(tx, FEATURE, images, TYPICAL_TOKENS)


def _analyse(app: App, due: list[Task]) -> None:
    [task] = due
    with app.transaction(task.user_id) as tx:
        upload, screenshot = tx.need(Upload, task.subject), tx.need(Screenshot, task.subject)
        event = tx.exec(select(Event).where(Event.upload_id == upload.id)).one()
        ocr_text = event.text if screenshot.lines else ""
        pages = screenshot.read_pages(tx, MAX_PAGES)
        if not ocr_text and not availability.sees_images(tx):
            outbox.finish(tx, due)  # a text-only model has nothing to go on
            return
        chosen = current_user(tx).language
        language = LANGUAGE_NAMES[chosen] if chosen else "the main language of the screen"
        prompt = f"Taken on {upload.occurred_at.astimezone(zone_of(tx)):%A %Y-%m-%d at %H:%M}.\n"
    prompt += f"OCR text:\n{fence(ocr_text[:MAX_OCR_CHARACTERS])}" if ocr_text else "No OCR text."
    purpose = Purpose(app, task.user_id, FEATURE, [event.id], known=tx.info)
    found = ask_for(purpose, Analysis, INSTRUCTIONS.format(language=language), prompt, pages)
    with app.transaction(task.user_id) as tx:
        # With no text and a refused image, the model saw nothing and its answer is invented.
        was_blind = not ocr_text and availability.state_of(tx, endpoint_of(tx)).image_refusals > 0
        if outbox.finish(tx, due) and not was_blind:
            _store(tx, upload, ocr_text, found)
            keep_following(tx, task)


def _store(tx: Tx, upload: Upload, ocr_text: str, found: Analysis) -> None:
    screenshot = tx.need(Screenshot, upload.id)
    had_payments = bool((screenshot.analysis or {}).get("payments"))
    screenshot.analysis = found.model_dump(mode="json", exclude={"text", "facts"})
    text = ocr_text or found.text or "\n".join(entity.name for entity in found.entities)
    parts = (
        [found.title]
        if found.app.casefold() in found.title.casefold()
        else [found.app, found.title]
    )
    title = " · ".join(filter(None, parts))[:200] or upload.filename
    draft = replace(draft_for(upload, "screenshot", text), title=title, summary=found.summary)
    [event_id] = record(tx, [draft]).ids
    if found.facts:
        learn(tx, tx.need(Event, event_id), found.facts)
    if found.dates:
        outbox.follow_up(tx, DATES_SEEN, {event_id: text})
    if found.payments or had_payments:
        outbox.follow_up(tx, PAYMENTS_SEEN, {event_id: text})
    outbox.follow_up(tx, ANALYSED, {outbox.own_subject(tx): ""}, clock.now() + timedelta(seconds=3))


ANALYSE = Job(ANALYSE_KIND, _analyse, workflow="upload", at_once=8, hold=availability.model_hold)
