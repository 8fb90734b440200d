"""The embedded Temporal server and its UI, on loopback."""

import contextlib
import platform
import shutil
import sys
from collections.abc import Callable
from pathlib import Path

from infra.layout import Layout
from infra.processes import Service, accepts, claim_port
from infra.programs import TEMPORAL, provide
from lifeloom.core.errors import SetupError
from lifeloom.core.settings import Settings

LOOPBACK = "127.0.0.1"
UI_PORT_OFFSET = 10_000


def temporal_executable(cache: Path, report: Callable[[str], None]) -> Path:
    has_no_build = (sys.platform, platform.machine()) == ("darwin", "x86_64")
    if has_no_build and (installed := shutil.which("temporal")):
        return Path(installed)
    return provide(TEMPORAL, cache, report) / "temporal"


class EmbeddedTemporal:
    def __init__(self, settings: Settings, layout: Layout, executable: Path) -> None:
        self._folder = layout.temporal
        port = claim_port(LOOPBACK, 0)
        ui_port = _stable_port(settings.port + UI_PORT_OFFSET)
        self.address = f"{LOOPBACK}:{port}"
        self.ui_url = f"http://{LOOPBACK}:{ui_port}"
        self.service = Service(
            "Temporal",
            [
                *(str(executable), "server", "start-dev", "--log-level=error"),
                *(f"--ip={LOOPBACK}", f"--port={port}", f"--ui-port={ui_port}"),
                f"--namespace={settings.temporal_namespace}",
                f"--db-filename={self._folder / 'history.db'}",
                *("--sqlite-pragma=journal_mode=WAL", "--sqlite-pragma=synchronous=NORMAL"),
            ],
            layout.run,
            layout.logs / "temporal.log",
            is_ready=lambda: accepts(LOOPBACK, port) and accepts(LOOPBACK, ui_port),
            before_start=lambda: self._folder.mkdir(exist_ok=True),
        )

    def wait_until_ready(self) -> None:
        """PostgreSQL holds the truth, so a history that Temporal cannot open is replaced."""
        try:
            self.service.wait_until_ready()
        except SetupError:
            self.service.stop()
            shutil.rmtree(self._folder)
            self.service.start()
            self.service.wait_until_ready()


def _stable_port(wanted: int) -> int:
    """The same port on each run if it is free, so that bookmarks work."""
    with contextlib.suppress(OSError, OverflowError):
        return claim_port(LOOPBACK, wanted)
    return claim_port(LOOPBACK, 0)
