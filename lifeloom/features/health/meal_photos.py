"""Has the model name the meal in a photo. Without a model the photo alone is the entry."""

from pydantic import BaseModel

from lifeloom.core import outbox
from lifeloom.core.accounts.users import language_for
from lifeloom.core.app import App
from lifeloom.core.jobs import Job
from lifeloom.core.language import LANGUAGE_NAMES
from lifeloom.core.outbox import Task
from lifeloom.features.health import logs
from lifeloom.features.health.models import Log
from lifeloom.services.events.models import Upload
from lifeloom.services.intake.originals import open_original
from lifeloom.services.llm import availability
from lifeloom.services.llm.client import Purpose
from lifeloom.services.llm.endpoint import endpoint_of
from lifeloom.services.llm.structured import Text, ask_for
from lifeloom.services.pictures import images, renditions

INSTRUCTIONS = (
    "This is a photo of the user's meal. Name the dishes and drinks in one short line in {language}"
    ", and estimate its kilocalories. If it shows no food, leave both empty."
)


class Meal(BaseModel):
    dishes: Text
    kilocalories: float | None = None


def _describe(app: App, due: list[Task]) -> None:
    [task] = due
    with app.transaction(task.user_id) as tx:
        log = tx.get(Log, task.subject)
        upload = log and log.upload_id and tx.get(Upload, log.upload_id)
        if not upload or not availability.sees_images(tx):
            outbox.finish(tx, due)
            return
        instructions = INSTRUCTIONS.format(language=LANGUAGE_NAMES[language_for(tx)])
    pages = renditions.render(images.decode(open_original(app, upload).read())).pages
    meal = ask_for(
        Purpose(app, task.user_id, "health"), Meal, instructions, "The photo.", pages[:1]
    )
    with app.transaction(task.user_id) as tx:
        tx.lock_events()
        was_blind = availability.state_of(tx, endpoint_of(tx)).image_refusals > 0
        log = tx.get(Log, task.subject)
        if outbox.finish(tx, due) and log and not log.text and meal.dishes and not was_blind:
            guess = meal.kilocalories if 1 <= (meal.kilocalories or 0) <= 10_000 else None
            logs.change(tx, log.id, {"text": meal.dishes[:300], "amount": log.amount or guess})


DESCRIBE_MEAL = Job(logs.PHOTO_KIND, _describe, hold=availability.model_hold)
