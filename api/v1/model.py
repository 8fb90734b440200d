"""The language model: settings, connection test, usage."""

from dataclasses import dataclass
from datetime import datetime
from decimal import Decimal
from typing import Annotated
from uuid import UUID

from fastapi import Query
from pydantic import BaseModel

from api.access import Caller, Full
from api.routing import FullTx, ReaderTx, Router
from api.v1.common import Changes, Paged, View
from lifeloom.core.accounts import preferences
from lifeloom.core.app import Tx
from lifeloom.core.paging import Page
from lifeloom.services.llm import budget, endpoint, usage, wire
from lifeloom.services.llm.connection_test import Probe, probe
from lifeloom.services.llm.endpoint import Endpoint

router = Router(tags=["model"])


class ModelChanges(Changes):
    """A field that is left out keeps its value. A new server needs its key sent again."""

    base_url: str = ""
    api_key: str = ""
    model: str = ""
    vision_model: str = ""
    daily_token_cap: int = endpoint.DEFAULT_DAILY_TOKENS
    input_price: Decimal | None = None
    output_price: Decimal | None = None


@dataclass(frozen=True)
class SharedModel:
    """The owner's, in use while the caller has none."""

    provider: str
    model: str
    allowance: int


class ModelView(BaseModel):
    base_url: str
    has_api_key: bool
    model: str
    vision_model: str
    daily_token_cap: int
    input_price: Decimal | None
    output_price: Decimal | None
    set_by_environment: list[str]
    shared: SharedModel | None


@dataclass(frozen=True)
class Usage:
    tokens_today: int
    daily_token_cap: int
    items: list[usage.DailyUse]


class Receipt(View):
    id: UUID
    created_at: datetime
    feature: str
    provider: str
    model: str
    items: list[UUID]
    input_tokens: int
    output_tokens: int
    cost: Decimal | None
    outcome: str


def model_view(tx: Tx) -> ModelView:
    chosen, used = endpoint.own_endpoint(tx), endpoint.endpoint_of(tx)
    shared = SharedModel(used.host, used.model, used.daily_token_cap) if used.is_shared else None
    fixed = list(preferences.from_environment(tx, Endpoint))
    return ModelView(
        **chosen.model_dump(),
        has_api_key=bool(chosen.api_key),
        set_by_environment=fixed,
        shared=shared,
    )


@router.get("/settings/model")
def get_model(tx: FullTx) -> ModelView:
    return model_view(tx)


@router.patch("/settings/model")
def set_model(tx: FullTx, changes: ModelChanges) -> ModelView:
    """Applies at once, to waiting work too."""
    endpoint.save_endpoint(tx, changes.model_dump(exclude_unset=True))
    return model_view(tx)


@router.post("/settings/model/test")
def try_model(caller: Full, changes: ModelChanges) -> Probe:
    """Call the model with these changes, without saving them."""
    with caller.transaction() as tx:
        used = endpoint.endpoint_of(tx)
    draft = _draft(caller, changes)
    is_borrowing = used.is_shared and not draft.base_url  # then the changes play no part
    return probe(caller.app, caller.user_id, used if is_borrowing else draft)


@router.post("/settings/model/names")
def list_model_names(caller: Full, changes: ModelChanges) -> Page[str]:
    """The models that the endpoint offers."""
    return Page(wire.list_models(_draft(caller, changes)))


def _draft(caller: Caller, changes: ModelChanges) -> Endpoint:
    with caller.transaction() as tx:
        return endpoint.draft_endpoint(tx, changes.model_dump(exclude_unset=True))


@router.get("/usage")
def get_usage(tx: ReaderTx, days: Annotated[int, Query(ge=1, le=366)] = 30) -> Usage:
    """Tokens and US dollars by day, feature and model."""
    used = endpoint.endpoint_of(tx)
    today = budget.tokens_today(tx, used)[0]
    return Usage(today, used.daily_token_cap, usage.daily_use(tx, days))


@router.get("/usage/calls")
def list_receipts(tx: ReaderTx, paging: Paged, event_id: UUID | None = None) -> Page[Receipt]:
    """Each model call, with the events whose content it was sent."""
    return usage.receipts(tx, paging, event_id).map(Receipt.model_validate)
