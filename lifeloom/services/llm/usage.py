"""What the model was used for, and what that cost."""

from dataclasses import dataclass
from datetime import date, timedelta
from decimal import Decimal
from uuid import UUID

from sqlmodel import col, func, select

from lifeloom.core import clock
from lifeloom.core.accounts.users import day_of, zone_of
from lifeloom.core.app import Tx
from lifeloom.core.paging import Page, Paging, page_of
from lifeloom.services.llm import budget
from lifeloom.services.llm.endpoint import endpoint_of
from lifeloom.services.llm.models import ModelCall
from lifeloom.services.llm.prices import cost_of


@dataclass(frozen=True)
class DailyUse:
    day: date
    feature: str
    provider: str
    model: str
    calls: int
    input_tokens: int
    output_tokens: int
    cost: Decimal | None  # US dollars; None if the price is unknown


@dataclass(frozen=True)
class Estimate:
    provider: str
    model: str
    tokens: int
    cost: Decimal | None
    tokens_left_today: int
    days: int  # over which the daily cap spreads the work


def daily_use(tx: Tx, days: int) -> list[DailyUse]:
    rows = tx.sql(
        """
        SELECT (created_at AT TIME ZONE %s)::date, feature, min(id::text)::uuid, count(*),
               sum(input_tokens), sum(output_tokens), sum(cost)
        FROM model_calls WHERE created_at >= %s
        GROUP BY 1, 2, route_label ORDER BY 1 DESC, 2
        """,
        zone_of(tx).key,
        day_of(tx, clock.now())[0] - timedelta(days - 1),
    ).all()
    query = select(ModelCall).where(col(ModelCall.id).in_([row[2] for row in rows]))
    examples = {call.id: call for call in tx.exec(query)}
    return [
        DailyUse(day, feature, examples[example].provider, examples[example].model, *totals)
        for day, feature, example, *totals in rows
    ]


def receipts(tx: Tx, paging: Paging, item: UUID | None = None) -> Page[ModelCall]:
    """Each call, or each call that was shown one event."""
    query = select(ModelCall)
    if item:
        query = query.where(func.array_position(ModelCall.items, item).is_not(None))
    return page_of(tx, query, paging)


def estimate(tx: Tx, feature: str, calls: int, typical: tuple[int, int]) -> Estimate | None:
    """For `calls` more calls like the last ones of this feature; `typical` stands in before any."""
    endpoint = endpoint_of(tx)
    if not endpoint.is_set:
        return None
    model = endpoint.model_for(vision=True)
    recent = select(ModelCall.input_tokens, ModelCall.output_tokens).where(
        ModelCall.feature == feature,
        ModelCall.outcome == "answered",
        ModelCall.route_label == tx.label("route", f"{endpoint.host} {model}"),
    )
    samples = tx.exec(recent.order_by(col(ModelCall.created_at).desc()).limit(50)).all() or [
        typical
    ]
    tokens_in, tokens_out = (
        calls * sum(side) // len(samples) for side in zip(*samples, strict=True)
    )
    total, cap = tokens_in + tokens_out, endpoint.daily_token_cap
    left = max(cap - budget.tokens_today(tx, endpoint)[0], 0)
    days = 1 + -(-max(total - left, 0) // max(cap, 1))
    return Estimate(
        endpoint.host, model, total, cost_of(endpoint, model, tokens_in, tokens_out), left, days
    )
