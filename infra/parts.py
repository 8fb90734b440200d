"""The processes that `up` starts: `python -m infra.parts NAME`. Each imports only what it needs."""

import asyncio
import gc
import os
import signal
import sys

from infra import layout
from infra.scrubbing import scrub
from lifeloom.core import heap
from lifeloom.core.accounts.credentials import sign_in_link
from lifeloom.core.accounts.users import owner_id
from lifeloom.core.app import App
from lifeloom.core.errors import LifeloomError
from lifeloom.core.garbage_collection import quick_imports
from lifeloom.core.logs import configure_logging
from lifeloom.core.offers import all_offers
from lifeloom.core.schema import prepare_database
from lifeloom.core.settings import Settings, load_settings

# Left over from other projects, these would send prompts or keys to a tracing service.
_FOREIGN_SETTINGS = ("LANGCHAIN_", "LANGSMITH_", "OPENAI_")


def open_app(settings: Settings) -> App:
    for name in [name for name in os.environ if name.startswith(_FOREIGN_SETTINGS)]:
        del os.environ[name]
    configure_logging()
    url = layout.database_url(settings)
    app = App.open(settings, url, prepare_database(settings, url))
    resume_after_restore(app)
    return app


def resume_after_restore(app: App) -> None:
    """At the first start, not at the restore: the old instance may have run on between the two."""
    with app.engine.connect() as connection:
        if not connection.exec_driver_sql("SELECT restored_from FROM instance").scalar():
            return
    from lifeloom.features.backups.after_restore import finish_restore

    finish_restore(app)


def prepare(settings: Settings) -> None:
    app = open_app(settings)
    if not settings.database_url:
        scrub(layout.Layout(settings.home), layout.database_url(settings))
    print(sign_in_link(app, owner_id(app)))
    gc.freeze()  # so that it exits at once


def reach_temporal(settings: Settings) -> None:
    from infra.temporal_client import connect_temporal

    asyncio.run(connect_temporal(settings, layout.temporal_address(settings)))


def serve_api_alone(settings: Settings) -> None:
    """Without `up`, it is this process that tells commands where the API is."""
    from infra.stopped import unless_running

    home = layout.Layout(settings.home)
    with unless_running(home) as is_alone:
        if is_alone and settings.database_url:
            home.publish(layout.Addresses(settings.local_url))
    serve_api(settings)


def serve_api(settings: Settings) -> None:
    app = open_app(settings)

    running = layout.Layout(settings.home).addresses()
    with quick_imports():
        import uvicorn

        from api.server import create_api

        all_offers()
        api = create_api(app, running.temporal_ui if running else None)
    heap.keep_trimmed()
    uvicorn.run(
        api,
        host=settings.host,
        port=settings.port,
        log_config=None,
        access_log=False,  # addresses hold search words and sign-in codes
        server_header=False,
        timeout_keep_alive=75,
        timeout_graceful_shutdown=2,
    )


def serve_worker(settings: Settings) -> None:
    app = open_app(settings)

    with quick_imports():
        from infra.worker import run_worker

        all_offers()

    # Activities are idempotent, so stopping does not wait for a slow model.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: os._exit(0))
    gc.set_threshold(20_000)  # an import keeps its rows alive, and each collection walks them
    heap.keep_trimmed()
    asyncio.run(run_worker(app, layout.temporal_address(settings)))


if __name__ == "__main__":
    parts = {
        "prepare": prepare,
        "reach-temporal": reach_temporal,
        "api": serve_api,
        "worker": serve_worker,
    }
    try:
        parts[sys.argv[1]](load_settings())
    except LifeloomError as error:
        sys.exit(str(error))
