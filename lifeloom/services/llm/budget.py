"""The daily cap. A call first reserves the most it can use, so parallel calls obey it."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from decimal import Decimal
from uuid import UUID

from lifeloom.core import clock, metrics
from lifeloom.core.accounts.users import day_in, day_of
from lifeloom.core.app import Tx
from lifeloom.core.errors import PostponedError
from lifeloom.services.llm.endpoint import Endpoint
from lifeloom.services.llm.errors import CapReachedError
from lifeloom.services.llm.models import ModelCall

TELL_KIND = "tell_cap"  # the task that tells the user
MIN_OUTPUT_TOKENS = 256
# A reservation this old lost its process. It counts as spent, since it may have been billed.
ABANDONED_AFTER = timedelta(minutes=10)


class BudgetBusyError(PostponedError):
    """Calls in flight hold what is left of the cap, and may give some back."""

    status = 429


def today(tx: Tx, endpoint: Endpoint) -> tuple[datetime, datetime]:
    zone = endpoint.lenders_zone
    return day_in(zone, clock.now()) if zone else day_of(tx, clock.now())


def cap_reached(endpoint: Endpoint) -> CapReachedError:
    if endpoint.is_shared:
        return CapReachedError(
            "Today's allowance of $cap tokens is used up. Uploads and search go on; model work "
            "resumes at the owner's midnight. Ask them for more, or set your own model.",
            cap=f"{endpoint.daily_token_cap:,}",
        )
    return CapReachedError(
        "Today's cap of $cap tokens is reached. Uploads and search go on; model work resumes "
        "at midnight, or when you raise the cap under Settings.",
        cap=f"{endpoint.daily_token_cap:,}",
    )


def tokens_today(tx: Tx, endpoint: Endpoint) -> tuple[int, int]:
    return tokens_since(tx, today(tx, endpoint)[0], is_shared=endpoint.is_shared)


def tokens_since(tx: Tx, start: datetime, *, is_shared: bool) -> tuple[int, int]:
    """Spent or reserved, and the part of that which calls in flight have reserved."""
    used, reserved = tx.sql(
        """
        SELECT coalesce(sum(input_tokens + output_tokens), 0),
               coalesce(sum(input_tokens + output_tokens)
                        FILTER (WHERE outcome = 'running' AND created_at > %s), 0)
        FROM model_calls WHERE created_at >= %s AND is_shared = %s
        """,
        clock.now() - ABANDONED_AFTER,
        start,
        is_shared,
    ).one()
    return used, reserved


def reserve(
    tx: Tx,
    endpoint: Endpoint,
    model: str,
    feature: str,
    items: Sequence[UUID],
    tokens: tuple[int, int],
) -> ModelCall:
    """Reserve input and output tokens. The output granted may be less than was asked for."""
    input_tokens, output_tokens = tokens
    tx.serialise("budget")
    used, reserved = tokens_today(tx, endpoint)
    room = endpoint.daily_token_cap - used - input_tokens
    if room + reserved < min(MIN_OUTPUT_TOKENS, output_tokens):
        raise cap_reached(endpoint)
    if room < output_tokens and reserved:
        raise BudgetBusyError("Other work holds the rest of today's token cap. Try again shortly.")
    call = ModelCall(
        user_id=tx.user_id,
        feature=feature,
        provider=endpoint.host,
        model=model,
        route_label=tx.label("route", f"{endpoint.host} {model}"),
        items=list(items),
        is_shared=endpoint.is_shared,
        input_tokens=input_tokens,
        output_tokens=min(output_tokens, room),
    )
    tx.insert(call)
    return call


def settle(
    tx: Tx, call: ModelCall, outcome: str, tokens: tuple[int, int], cost: Decimal | None
) -> bool:
    """Also says, to save a query, whether the user's model has a problem or refusals on record."""
    seconds = (clock.now() - call.created_at).total_seconds()
    metrics.MODEL_CALLS.observe(call.feature, outcome, seconds=max(seconds, 0))
    for direction, number in zip(("in", "out"), tokens, strict=True):
        metrics.TOKENS.add(call.feature, direction, amount=max(number, 0))
    troubled = tx.sql(
        "WITH settled AS (UPDATE model_calls SET outcome = %s, input_tokens = %s, "
        "output_tokens = %s, cost = %s WHERE id = %s) "
        "SELECT problem IS NOT NULL OR image_refusals > 0 FROM model_states",
        *(outcome, *tokens, cost, call.id),
    )
    return bool(troubled.scalar())
