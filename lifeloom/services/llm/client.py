"""Calls a user's model: within the cap, on the record, and around what the model cannot do."""

import time
from collections.abc import Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from uuid import UUID

from langchain_core.messages import AIMessage

from lifeloom.core import outbox
from lifeloom.core.accounts.users import owner_id
from lifeloom.core.app import App, Known
from lifeloom.core.rate_limits import AtOnce
from lifeloom.core.stopping import check_stop
from lifeloom.services.events.placeholders import Withheld
from lifeloom.services.events.withholding import withheld
from lifeloom.services.llm import availability, budget, wire
from lifeloom.services.llm.endpoint import Endpoint, endpoint_of
from lifeloom.services.llm.errors import (
    CapReachedError,
    NoModelError,
    RefusedError,
    RejectedError,
    UnavailableError,
)
from lifeloom.services.llm.messages import estimate_tokens, has_images, without_images
from lifeloom.services.llm.models import ModelCall
from lifeloom.services.llm.prices import cost_of
from lifeloom.services.llm.wire import Request
from lifeloom.services.llm.withholding import send_without

BUSY_WAIT_SECONDS = 30
CHATS_AT_ONCE = 8  # for an invited user
_chats = AtOnce(CHATS_AT_ONCE)


@dataclass(frozen=True)
class Purpose:
    """Whose call this is, and what goes on its receipt."""

    app: App
    user_id: int
    feature: str
    items: Sequence[UUID] = ()  # the events whose content is in the prompt
    max_tokens: int = 4096
    known: Known | None = None


def complete(purpose: Purpose, request: Request) -> AIMessage:
    """Send the request; if the model lacks a feature that it uses, send it again without."""
    is_limited = purpose.feature == "chat" and purpose.user_id != owner_id(purpose.app)
    try:
        with _chats.place(purpose.user_id) if is_limited else nullcontext():
            return _call(purpose, request)
    except RejectedError as error:
        if request.tools and error.mentions("support tool|tools.{0,40}support|--jinja|tool.choice"):
            return complete(purpose, replace(request, tools=()))
        if not has_images(request.messages) or error.mentions("response_format|json_"):
            raise
    reply = complete(purpose, replace(request, messages=without_images(request.messages)))
    with purpose.app.transaction(purpose.user_id) as tx:
        availability.state_of(tx, endpoint_of(tx), to_change=True).image_refusals += 1
    return reply


def _call(purpose: Purpose, request: Request) -> AIMessage:
    endpoint, request, call, codes = _reserve(purpose, request)
    # A call that breaks off may have been billed, so its reservation stands unless we know better.
    outcome, tokens, problem = "failed", (call.input_tokens, call.output_tokens), None
    try:
        reply = send_without(
            codes, request, lambda sent: wire.send(endpoint, call.model, sent, call.output_tokens)
        )
        outcome = "answered"
        tokens = wire.tokens_of(reply) or (call.input_tokens, estimate_tokens([reply]))
        return reply
    except (UnavailableError, RefusedError, RejectedError) as error:
        tokens, problem = (0, 0), None if isinstance(error, RejectedError) else error
        raise
    finally:
        cost = cost_of(endpoint, call.model, *tokens)
        # If a power cut loses this commit, the larger reservation stands.
        with purpose.app.transaction(purpose.user_id, is_durable=False) as tx:
            was_troubled = budget.settle(tx, call, outcome, tokens, cost)
            if problem and endpoint == endpoint_of(tx):
                availability.note_problem(tx, endpoint, problem)
            elif outcome == "answered" and was_troubled and endpoint == endpoint_of(tx):
                availability.note_success(tx, endpoint, with_images=has_images(request.messages))


def _reserve(purpose: Purpose, request: Request) -> tuple[Endpoint, Request, ModelCall, Withheld]:
    deadline = time.monotonic() + BUSY_WAIT_SECONDS
    while True:
        check_stop()
        with purpose.app.transaction(purpose.user_id, purpose.known) as tx:
            endpoint = endpoint_of(tx)
            if not endpoint.is_set:
                raise NoModelError
            if has_images(request.messages) and not availability.sees_images(tx):
                request = replace(request, messages=without_images(request.messages))
            model = endpoint.model_for(vision=has_images(request.messages))
            tokens = (estimate_tokens(request.messages, request.tools), purpose.max_tokens)
            codes = withheld(tx)
            try:
                call = budget.reserve(tx, endpoint, model, purpose.feature, purpose.items, tokens)
                return endpoint, request, call, codes
            except CapReachedError as error:
                availability.note_problem(tx, endpoint, error, until=budget.today(tx, endpoint)[1])
                outbox.enqueue(tx, budget.TELL_KIND, [outbox.own_subject(tx)])
                reached = error
                break
            except budget.BudgetBusyError:
                if time.monotonic() > deadline:
                    raise
        time.sleep(0.25)
    raise reached
