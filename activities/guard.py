"""What every activity runs inside."""

import contextvars
import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager

from temporalio import activity
from temporalio.exceptions import ApplicationError, CancelledError

from lifeloom.core.logs import describe

HEARTBEAT_SECONDS = 3

log = logging.getLogger(__name__)


@contextmanager
def private_failures() -> Iterator[None]:
    """Temporal stores failures in clear, so only an exception's type may reach it."""
    try:
        yield
    except CancelledError:
        raise
    except Exception as error:  # noqa: BLE001
        log.warning("%s will be retried: %s", activity.info().activity_type, describe(error))
        raise ApplicationError(type(error).__name__) from None


@contextmanager
def heartbeating() -> Iterator[None]:
    """Tell Temporal that this worker lives, so that a killed one is noticed in seconds."""
    done = threading.Event()

    def beat() -> None:
        while not done.wait(HEARTBEAT_SECONDS):
            activity.heartbeat()

    threading.Thread(target=contextvars.copy_context().run, args=[beat], daemon=True).start()
    try:
        with private_failures():
            yield
    finally:
        done.set()
