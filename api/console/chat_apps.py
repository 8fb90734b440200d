"""The settings of chat apps."""

import json
from urllib.parse import urlencode

from fastapi import APIRouter, Response

from api.access import Full
from api.console.rendering import render
from api.v1 import chat_apps
from lifeloom.features.chat_apps.wire.kinds import KINDS
from lifeloom.features.chat_apps.wire.slack import MANIFEST

router = APIRouter()
_NEW_SLACK_APP = "https://api.slack.com/apps?" + urlencode(
    {"new_app": 1, "manifest_json": json.dumps(MANIFEST, separators=(",", ":"))}
)


@router.get("/settings/messaging")
def chat_apps_page(caller: Full) -> Response:
    values = {
        "bots": chat_apps.list_bots(caller).items,
        "kinds": KINDS,
        "manifest": MANIFEST,
        "new_slack_app": _NEW_SLACK_APP,
        "has_public_url": bool(caller.app.settings.public_url),
    }
    with caller.transaction() as tx:
        undelivered = chat_apps.list_undelivered(tx).items
        return render(tx, "chat_apps/settings.html", undelivered=undelivered, **values)
