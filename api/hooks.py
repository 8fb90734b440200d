"""Callbacks that outside services sign."""

from typing import Annotated
from uuid import UUID

from fastapi import APIRouter, Depends, Request, Response
from fastapi.responses import PlainTextResponse
from starlette.concurrency import run_in_threadpool

from api.access import app_of
from lifeloom.core.app import App
from lifeloom.features.chat_apps.bots import find_bot
from lifeloom.features.chat_apps.models import Bot
from lifeloom.features.chat_apps.receiving import Reception
from lifeloom.features.chat_apps.wire import wecom_app
from lifeloom.features.chat_apps.wire.wecom_app import SelfBuiltApp

router = APIRouter(prefix="/hooks")
Signed = Annotated[wecom_app.Signed, Depends()]


def _wecom_app(app: App, bot_id: UUID) -> tuple[Bot, SelfBuiltApp]:
    bot = find_bot(app, bot_id)
    if bot is None or not isinstance(service := bot.service, SelfBuiltApp):
        raise wecom_app.refused()
    return bot, service


@router.get("/wecom/{bot_id}")
def prove_address(request: Request, bot_id: UUID, signed: Signed, echostr: str = "") -> Response:
    _, service = _wecom_app(app_of(request), bot_id)
    # A plus sign that was not escaped arrives as a space.
    return PlainTextResponse(wecom_app.opened(service, signed, echostr.replace(" ", "+")))


@router.post("/wecom/{bot_id}")
async def take_callback(request: Request, bot_id: UUID, signed: Signed) -> Response:
    app, body = app_of(request), await request.body()

    def store() -> None:
        bot, service = _wecom_app(app, bot_id)
        wecom_app.handle(service, signed, body, Reception(app, bot))

    await run_in_threadpool(store)
    return Response()
