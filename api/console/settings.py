"""The settings pages."""

from functools import cache
from typing import Annotated
from urllib.parse import urlsplit
from zoneinfo import available_timezones

from fastapi import Query, Response

from api.access import Full, Owner
from api.console.rendering import render
from api.routing import FullTx, Router
from api.v1 import accounts, agent_settings, model, notifications, users
from api.v1.common import Paged
from lifeloom.core.accounts import preferences, quota
from lifeloom.core.accounts.users import is_owner, language_for
from lifeloom.core.paging import Paging
from lifeloom.services.chat import skills
from lifeloom.services.llm import usage
from lifeloom.services.llm.endpoint import PRESETS, endpoint_of
from lifeloom.services.maintenance import retention
from lifeloom.services.notify.rules import RULES
from lifeloom.services.people.identity import identity_of
from lifeloom.services.remote.smtp import LOOPBACK
from lifeloom.services.status import status_of

router = Router(prefix="/settings")
ALL = Paging(limit=200)


@cache
def _zones() -> list[str]:
    return sorted(available_timezones())


@router.get("")
def model_page(tx: FullTx) -> Response:
    return render(
        tx,
        "settings/model.html",
        model=model.model_view(tx),
        presets=PRESETS,
        is_owner=is_owner(tx),
        status=status_of(tx, language_for(tx)),
    )


@router.get("/agent")
def agent_page(tx: FullTx) -> Response:
    webhooks = agent_settings.list_webhooks(tx).items
    agent = agent_settings.agent_view(tx)
    return render(
        tx,
        "settings/agent.html",
        agent=agent,
        webhooks=webhooks,
        skills=skills.list_skills(tx),
        me=identity_of(tx),
    )


@router.get("/usage")
def usage_page(tx: FullTx, paging: Paged) -> Response:
    totals = model.get_usage(tx)
    return render(tx, "settings/usage.html", usage=totals, receipts=usage.receipts(tx, paging))


@router.get("/account")
def account_page(tx: FullTx, caller: Full) -> Response:
    return render(
        tx,
        "settings/account.html",
        profile=accounts.profile_of(tx),
        tokens=accounts.list_tokens(tx, ALL).items,
        logins=accounts.list_logins(tx, caller, ALL).items,
        zones=_zones(),
    )


@router.get("/users")
def users_page(caller: Owner, paging: Paged) -> Response:
    page = users.list_users(caller, paging)
    with caller.transaction() as tx:
        return render(
            tx,
            "settings/users.html",
            users=page,
            default_quota=quota.DEFAULT_BYTES,
            has_model=endpoint_of(tx).is_set,
            is_local=urlsplit(tx.app.settings.url).hostname in LOOPBACK,
        )


@router.get("/notifications")
def notifications_page(tx: FullTx, paging: Paged) -> Response:
    return render(
        tx,
        "settings/notifications.html",
        rules=RULES,
        options=notifications.get_push_options(tx),
        receivers=notifications.list_receivers(tx).items,
        devices=notifications.list_devices(tx).items,
        pushes=notifications.list_pushes(tx, paging),
    )


@router.get("/data")
def data_page(
    tx: FullTx, keep_days: Annotated[int | None, Query(ge=1, le=36_500)] = None
) -> Response:
    saved = preferences.load(tx, retention.Retention).keep_days
    days = keep_days or saved
    return render(
        tx,
        "settings/data.html",
        storage=users.get_storage(tx),
        saved=saved,
        days=days,
        preview=days and retention.preview(tx, days),
    )
