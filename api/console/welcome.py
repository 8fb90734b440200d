"""The first run: from nothing to a first answer."""

from typing import Annotated, NamedTuple

from fastapi import Query, Response

from api.console.rendering import render
from api.routing import FullTx, Router
from api.v1.accounts import profile_of
from lifeloom.core.accounts.users import current_user
from lifeloom.core.app import Tx
from lifeloom.core.paging import Paging
from lifeloom.features.phone import connector
from lifeloom.services.chat.conversations import list_conversations
from lifeloom.services.events import stream
from lifeloom.services.llm.endpoint import endpoint_of
from lifeloom.services.sources import managing

router = Router()


class Steps(NamedTuple):
    """In the order of the page."""

    zone: bool
    model: bool
    data: bool
    phone: bool
    chat: bool


def steps_done(tx: Tx) -> Steps:
    sources = {source.kind for source in managing.sources_of(tx)}
    return Steps(
        zone=current_user(tx).timezone is not None,
        model=endpoint_of(tx).is_set,
        data=stream.has_data(tx) or bool(sources - {connector.KIND}),
        phone=connector.KIND in sources,
        chat=bool(list_conversations(tx, Paging(limit=1)).items),
    )


@router.get("/welcome")
def welcome_page(tx: FullTx, step: Annotated[int, Query(ge=1, le=5)] = 1) -> Response:
    return render(
        tx,
        "welcome.html",
        step=step,
        done=steps_done(tx),
        profile=profile_of(tx),
        is_zone_chosen=current_user(tx).timezone is not None,
    )
