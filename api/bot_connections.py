"""Keeps the connections to chat services open."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager

from fastapi import FastAPI

from lifeloom.core.app import SYSTEM
from lifeloom.features.chat_apps.bot_leases import Keeper


@asynccontextmanager
async def serving(api: FastAPI) -> AsyncIterator[None]:
    keeper = api.state.keeper = Keeper(api.state.lifeloom)

    # The only news for `SYSTEM` is that bots changed, or that news may have been missed.
    leave = api.state.hub.listen(SYSTEM, lambda topic: keeper.wake())
    keeper.wake()
    try:
        yield
    finally:
        leave()
        await asyncio.to_thread(keeper.stop)
