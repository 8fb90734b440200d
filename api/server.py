"""Puts the application together."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from importlib.metadata import version
from pathlib import Path

from anyio import to_thread
from fastapi import Depends, FastAPI
from fastapi.staticfiles import StaticFiles
from starlette.middleware.gzip import GZipMiddleware

from api import bot_connections, console, hooks, mcp_server, places, v1
from api.access import BEARER
from api.android import routers as android
from api.fair_use import FairUse
from api.gate import Gate
from api.hub import Hub
from api.problems import Problem, handle_errors
from api.request_metrics import Measuring
from api.routing import routers_in
from lifeloom.core.app import App
from lifeloom.core.database import keep_pool_small
from lifeloom.services.memory.indexing import queue_stale_vectors
from lifeloom.services.search.status import start_search


def create_api(app: App, temporal_ui: str | None = None) -> FastAPI:
    hub = Hub()

    @asynccontextmanager
    async def lifespan(api: FastAPI) -> AsyncIterator[None]:
        to_thread.current_default_thread_limiter().total_tokens = places.THREADS
        await asyncio.to_thread(start_search, app)
        await asyncio.to_thread(queue_stale_vectors, app)
        listening = asyncio.create_task(hub.run(app.database_url))
        shrinking = asyncio.create_task(keep_pool_small(app.engine))
        async with bot_connections.serving(api):
            yield
        listening.cancel()
        shrinking.cancel()

    api = FastAPI(
        title="Lifeloom",
        version=version("lifeloom"),
        lifespan=lifespan,
        docs_url=None,  # both pages load scripts from a CDN
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    api.state.lifeloom, api.state.hub, api.state.temporal_ui = app, hub, temporal_ui
    for middleware in (FairUse, Gate, Measuring):  # the last is outermost
        api.add_middleware(middleware)
    handle_errors(api)

    @api.get("/api/health", tags=["status"])
    def health() -> dict[str, str]:
        with app.engine.connect():
            return {"status": "ok"}

    problem = {"schema": Problem.model_json_schema()}
    failure = {
        "description": "A problem document",
        "content": {"application/problem+json": problem},
    }
    for router in routers_in(v1):
        api.include_router(
            router,
            prefix="/api/v1",
            dependencies=[Depends(BEARER)],
            responses={"4XX": failure, "5XX": failure},
        )
    for router in (*routers_in(console), android.router, hooks.router, mcp_server.router):
        api.include_router(router, include_in_schema=False)
    static = StaticFiles(directory=Path(__file__).parent / "console" / "static")
    api.mount("/static", GZipMiddleware(static))
    return api
