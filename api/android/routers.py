"""Everything under /d/TOKEN."""

from api.android import chat, feed, photos
from api.android.address import PREFIX
from api.routing import Router
from api.v1 import phones

router = Router(prefix=PREFIX)
for calls in (photos.router, chat.router, feed.router):
    router.include_router(calls)
router.add_api_route("/messages", phones.take_message, methods=["POST"], status_code=202)
