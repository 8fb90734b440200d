"""Whether a user's model is usable now, as learnt from the last calls."""

from datetime import datetime, timedelta

from sqlmodel import delete, select

from lifeloom.core import clock, outbox
from lifeloom.core.app import Tx
from lifeloom.core.errors import LifeloomError, PostponedError
from lifeloom.core.jobs import Hold
from lifeloom.services.llm.endpoint import Endpoint, endpoint_of
from lifeloom.services.llm.errors import NoModelError, UnavailableError
from lifeloom.services.llm.models import ModelState

# One refused image may be the provider's content filter; this many in a row is a text-only model.
TEXT_ONLY_AFTER = 3
_STATE = select(ModelState).execution_options(populate_existing=True)
_KNOWN = "model state"


def state_of(tx: Tx, endpoint: Endpoint, *, to_change: bool = False) -> ModelState:
    """Read once for a transaction and those that go on from it, unless it is `to_change`."""
    digest = tx.digest("endpoint", endpoint.model_dump_json())
    if to_change:
        tx.serialise("model state")
    if to_change or _KNOWN not in tx.info:
        tx.info[_KNOWN] = tx.exec(_STATE).first()
    state: ModelState | None = tx.info[_KNOWN]
    if state and state.endpoint_digest == digest:
        return state
    fresh = ModelState(user_id=tx.user_id, endpoint_digest=digest)
    if to_change:
        tx.exec(delete(ModelState))
        tx.add(fresh)
        tx.info[_KNOWN] = fresh
    return fresh


def model_hold(tx: Tx) -> Hold | None:
    """The `hold` of every job that calls the model."""
    endpoint = endpoint_of(tx)
    if not endpoint.is_set:
        return Hold(NoModelError(), counts_as_pending=False)
    state = state_of(tx, endpoint)
    if state.problem and (state.retry_at is None or state.retry_at > clock.now()):
        return Hold(LifeloomError(**state.problem), state.retry_at)
    return None


def can_call(tx: Tx) -> bool:
    """For a recurring run: False if its work is left to the next. An outage is waited out."""
    if (hold := model_hold(tx)) and hold.is_brief:
        raise PostponedError(**hold.reason.stored())
    return hold is None


def sees_images(tx: Tx) -> bool:
    return state_of(tx, endpoint_of(tx)).image_refusals < TEXT_ONLY_AFTER


def note_problem(
    tx: Tx, endpoint: Endpoint, error: LifeloomError, until: datetime | None = None
) -> None:
    state = state_of(tx, endpoint, to_change=True)
    now = clock.now()
    if isinstance(error, UnavailableError):
        if state.retry_at and state.retry_at > now:
            return  # a parallel call has reported this outage
        state.failures += 1
        backoff = min(2**state.failures, 20) if state.failures < 30 else 300
        until = now + timedelta(seconds=error.retry_after or backoff)
    state.problem, state.retry_at = error.stored(), until
    tx.announce(outbox.PROGRESS_TOPIC)


def note_success(tx: Tx, endpoint: Endpoint, *, with_images: bool) -> None:
    state = state_of(tx, endpoint, to_change=True)
    if with_images:
        state.image_refusals = 0
    if state.problem:
        clear_problem(tx, endpoint)


def clear_problem(tx: Tx, endpoint: Endpoint) -> None:
    state = state_of(tx, endpoint, to_change=True)
    state.problem, state.failures, state.retry_at = None, 0, None
    outbox.wake(tx)
