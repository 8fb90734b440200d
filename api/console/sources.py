"""The pages that list and set up sources."""

from dataclasses import dataclass
from typing import Any
from uuid import UUID

from fastapi import Request, Response
from fastapi.responses import RedirectResponse

from api.console.rendering import render
from api.routing import FullTx, Router
from lifeloom.core.accounts import preferences
from lifeloom.core.accounts.users import is_owner, language_for
from lifeloom.core.errors import LifeloomError
from lifeloom.core.paging import Paging
from lifeloom.features.phone import apps
from lifeloom.services.sources import items, managing
from lifeloom.services.sources.connector import Config, connectors

router = Router(prefix="/settings/sources")
SHOWN_UNREAD = 50


@dataclass(frozen=True)
class FormField:
    name: str
    schema: dict[str, Any]
    value: Any
    is_required: bool


def _form(config: type[Config], saved: dict[str, Any]) -> list[FormField]:
    schemas = config.model_json_schema()["properties"]
    return [
        FormField(
            name, schemas[name], saved.get(name, schemas[name].get("default")), field.is_required()
        )
        for name, field in config.model_fields.items()
        if field.title
    ]


@router.get("")
def sources_page(tx: FullTx) -> Response:
    return render(
        tx,
        "sources/list.html",
        sources=managing.views(tx, managing.sources_of(tx), language_for(tx)),
        kinds={k: each for k, each in connectors().items() if is_owner(tx) or not each.owner_only},
    )


@router.get("/new/{kind}")
def new_source_page(tx: FullTx, kind: str) -> Response:
    connector = managing.connector_for(tx, kind)
    if connector.page:
        return RedirectResponse(connector.page)
    fields = _form(connector.config, {})
    return render(tx, "sources/one.html", connector=connector, fields=fields, source=None)


@router.get("/outlook")
def outlook_page(tx: FullTx, source: UUID | None = None) -> Response:
    known = managing.view_source(tx, source) if source else None
    return render(tx, "sources/outlook.html", source=known)


@router.get("/phone")
def phone_page(tx: FullTx, request: Request) -> Response:
    server = tx.app.settings.public_url or str(request.base_url)
    chosen = preferences.load(tx, apps.Apps)
    return render(
        tx, "sources/phone.html", server=server.rstrip("/"), apps=chosen, name_of=apps.name_of
    )


@router.get("/{source_id:uuid}")
def source_page(tx: FullTx, source_id: UUID) -> Response:
    source = managing.view_source(tx, source_id, language_for(tx))
    connector = connectors()[source.kind]
    unread = items.list_unread(tx, source_id, Paging(limit=SHOWN_UNREAD)).items
    return render(
        tx,
        "sources/one.html",
        connector=connector,
        source=source,
        fields=[] if connector.page else _form(connector.config, source.config),
        unread=[(item, LifeloomError(**item.error)) for item in unread],
    )
