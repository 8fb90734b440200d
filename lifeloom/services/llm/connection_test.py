"""The connection test."""

import io
import time
from dataclasses import dataclass

from PIL import Image

from lifeloom.core.app import App
from lifeloom.services.llm import availability, budget, wire
from lifeloom.services.llm.endpoint import Endpoint, endpoint_of
from lifeloom.services.llm.errors import NoModelError, RejectedError
from lifeloom.services.llm.messages import user_message
from lifeloom.services.llm.prices import cost_of

PROBE_TOKENS = 256


@dataclass(frozen=True)
class Probe:
    milliseconds: int
    reads_images: bool


def probe(app: App, user_id: int, endpoint: Endpoint) -> Probe:
    """Try settings that need not be saved yet. Success with the saved ones ends a pause."""
    if not endpoint.is_set:
        raise NoModelError
    started = time.monotonic()
    _greet(app, user_id, endpoint, [])
    milliseconds = round((time.monotonic() - started) * 1000)
    picture = io.BytesIO()
    Image.new("RGB", (64, 64), "teal").save(picture, "JPEG")
    try:
        _greet(app, user_id, endpoint, [picture.getvalue()])
        reads_images = True
    except RejectedError:
        reads_images = False
    with app.transaction(user_id) as tx:
        if endpoint == endpoint_of(tx):
            availability.clear_problem(tx, endpoint)
            refusals = 0 if reads_images else availability.TEXT_ONLY_AFTER
            availability.state_of(tx, endpoint, to_change=True).image_refusals = refusals
    return Probe(milliseconds, reads_images)


def _greet(app: App, user_id: int, endpoint: Endpoint, jpegs: list[bytes]) -> None:
    model = endpoint.model_for(vision=bool(jpegs))
    with app.transaction(user_id) as tx:
        call = budget.reserve(tx, endpoint, model, "connection test", [], (100, PROBE_TOKENS))
    outcome, tokens = "failed", (0, 0)
    try:
        request = wire.Request([user_message("Reply with the word OK.", jpegs)])
        reply = wire.send(endpoint, model, request, PROBE_TOKENS)
        outcome, tokens = "answered", wire.tokens_of(reply) or tokens
    finally:
        with app.transaction(user_id) as tx:
            budget.settle(tx, call, outcome, tokens, cost_of(endpoint, model, *tokens))
