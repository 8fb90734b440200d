"""Takes what a phone's share sheet sends to the installed app."""

import hashlib
from http import HTTPStatus
from typing import Annotated

from fastapi import APIRouter, Form, Response, UploadFile
from fastapi.responses import RedirectResponse

from api.access import Full
from api.large_files import LargeFilesRoute
from lifeloom.core import clock
from lifeloom.core.accounts import quota
from lifeloom.core.errors import InvalidError, LifeloomError
from lifeloom.services.events.stream import Draft
from lifeloom.services.intake import uploads
from lifeloom.services.search.index import record

router = APIRouter(route_class=LargeFilesRoute)
Text = Annotated[str, Form()]


@router.post("/share")
def share(
    caller: Full,
    title: Text = "",
    text: Text = "",
    url: Text = "",
    files: list[UploadFile] | None = None,
) -> Response:
    """A file that is refused does not cost the others, or the text."""
    words = "\n".join(dict.fromkeys(filter(None, (text.strip(), url.strip())))) or title.strip()
    shared = [file for file in files or [] if file.size]
    places, refusal = [], None
    if text.strip() or url.strip() or (words and not shared):
        draft = Draft(
            source="shared",
            external_id=hashlib.sha256(words.encode(errors="replace")).hexdigest(),
            kind="document",
            title=title.strip()[:200],
            text=words,
            occurred_at=clock.now(),
        )
        with caller.transaction() as tx:
            places.append(f"/events/{record(tx, [draft]).ids[0]}")
            quota.check(tx)
    for file in shared:
        try:
            with caller.transaction() as tx:
                places.append(f"/uploads/{uploads.accept(tx, file.filename or '', file.file).id}")
        except LifeloomError as error:
            refusal = error
    if refusal or not places:
        raise refusal or InvalidError("Nothing was shared. Choose a picture or some text first.")
    return RedirectResponse(places[0] if len(places) == 1 else "/library", HTTPStatus.SEE_OTHER)
