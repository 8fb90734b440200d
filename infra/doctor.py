"""`lifeloom doctor`: looks at each part and names the fix."""

import asyncio
import os
import shutil
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property
from typing import Literal

import httpx2
import psycopg
from sqlmodel import col, select
from temporalio.api.enums.v1 import TaskQueueType
from temporalio.api.taskqueue.v1 import TaskQueue
from temporalio.api.workflowservice.v1 import DescribeTaskQueueRequest
from temporalio.service import RPCError

from infra import layout, programs
from infra.processes import claim_port
from infra.temporal_client import connect_temporal
from lifeloom.core import schema
from lifeloom.core.accounts.users import owner_id
from lifeloom.core.app import App
from lifeloom.core.database import connect, unreachable
from lifeloom.core.errors import LifeloomError, SetupError
from lifeloom.core.keyring import read_keyring
from lifeloom.core.settings import Settings
from lifeloom.core.storage import open_storage
from lifeloom.core.storage_check import CLAIM, holds_files, place_of
from lifeloom.features.backups.models import Backup
from lifeloom.services.llm.connection_test import probe
from lifeloom.services.llm.endpoint import endpoint_of
from lifeloom.services.status import Status, status_of
from workflows.policies import TASK_QUEUE

LOW_DISK_BYTES = 1_000_000_000


@dataclass(frozen=True)
class Finding:
    part: str
    level: Literal["ok", "note", "FAIL"]
    message: str


class _RemarkError(LifeloomError):
    """Worth knowing, but nothing is broken."""


def examine(settings: Settings) -> Iterator[Finding]:
    checks = _Checks(settings)
    parts: dict[str, Callable[[], str]] = {
        "Data folder": checks.home,
        "Key": checks.key,
        "Programs": checks.programs,
        "PostgreSQL": checks.database,
        "Files": checks.files,
        "Backups": checks.backups,
        "Temporal": checks.temporal,
        "Worker": checks.worker,
        "API": checks.api,
        "OCR": checks.ocr,
        "Search": checks.search,
        "Model": checks.model,
        "Tasks": checks.tasks,
    }
    for part, check in parts.items():
        try:
            yield Finding(part, "ok", check())
        except psycopg.Error as error:
            yield Finding(part, "FAIL", str(unreachable(error)))
        except LifeloomError as error:
            yield Finding(part, "note" if isinstance(error, _RemarkError) else "FAIL", str(error))


class _Checks:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._layout = layout.Layout(settings.home)

    @cached_property
    def _app(self) -> App:
        try:
            url = layout.database_url(self._settings)
            if schema.is_current(url):
                return App.open(self._settings, url, schema.checked_keyring(self._settings, url))
        except (LifeloomError, psycopg.Error):
            pass
        raise _RemarkError("Not checked, since it needs the database.")

    @cached_property
    def _status(self) -> Status:
        with self._app.transaction(owner_id(self._app)) as tx:
            return status_of(tx)

    def home(self) -> str:
        home = self._settings.home
        existing = next(folder for folder in (home, *home.parents) if folder.exists())
        if not (existing.is_dir() and os.access(existing, os.W_OK)):
            raise SetupError("$home is not a writable folder. Set LIFELOOM_HOME to one.", home=home)
        free = shutil.disk_usage(existing).free
        if free < LOW_DISK_BYTES:
            raise SetupError(
                "Only $mb MB are free for $home. Free some space.", mb=free // 10**6, home=home
            )
        return f"{home}, {free / 1e9:.0f} GB free"

    def key(self) -> str:
        path = self._settings.key_file
        if not (path.exists() or self._layout.postgres.exists() or self._settings.database_url):
            raise _RemarkError("None yet. `lifeloom up` creates it at $path.", path=path)
        read_keyring(path)
        if path.stat().st_mode & 0o077:
            raise SetupError("Other users can read the key. Run `chmod 600 $path`.", path=path)
        return str(path)

    def programs(self) -> str:
        settings = self._settings
        wanted = [
            (programs.POSTGRES, settings.database_url),
            (programs.TEMPORAL, settings.temporal_address),
        ]
        for program, external in wanted:
            if not external and not program.is_installed(settings.cache):
                raise _RemarkError("`lifeloom up` will download $title.", title=program.title)
        return str(settings.cache)

    def database(self) -> str:
        url = layout.database_url(self._settings)
        schema.checked_keyring(self._settings, url)
        if not schema.is_current(url):
            raise SetupError("The schema is not this release's. `lifeloom up` migrates it.")
        with connect(url) as connection:
            versions = connection.execute(
                "SELECT current_setting('server_version'), extversion FROM pg_extension "
                "WHERE extname = 'vector'"
            ).fetchall()[0]
        return "version {}, pgvector {}; migrated, and the key matches".format(*versions)

    def files(self) -> str:
        storage = open_storage(self._settings)
        storage.get(CLAIM)  # raises if a bucket cannot be reached
        with self._app.transaction(owner_id(self._app)) as tx:
            has_uploads = tx.sql("SELECT EXISTS (SELECT FROM uploads)").scalar()
        if has_uploads and not holds_files(storage):
            raise SetupError(
                "The uploaded files are not in $place. Put them back, or restore a backup.",
                place=place_of(self._settings),
            )
        return place_of(self._settings)

    def backups(self) -> str:
        with self._app.transaction(owner_id(self._app)) as tx:
            last = tx.exec(select(Backup).order_by(col(Backup.id).desc())).first()
        if last is None:
            raise _RemarkError("None yet. Run `lifeloom backup FILE`, or see Settings, Backups.")
        if last.error:
            raise LifeloomError(**last.error)
        return f"{last.path}, {last.created_at.astimezone():%Y-%m-%d %H:%M %Z}"

    def temporal(self) -> str:
        self._pollers()
        running = self._layout.addresses()
        return (running and running.temporal_ui) or layout.temporal_address(self._settings)

    def worker(self) -> str:
        try:
            pollers = self._pollers()
        except SetupError:
            raise _RemarkError("Not checked, since it needs Temporal.") from None
        if not pollers:
            raise SetupError(
                "No worker is polling. Start `lifeloom up` or `lifeloom worker`; if one is "
                "running, read $log.",
                log=self._layout.logs / "worker.log",
            )
        return "polling"

    def _pollers(self) -> int:
        async def ask() -> int:
            client = await connect_temporal(self._settings, layout.temporal_address(self._settings))
            request = DescribeTaskQueueRequest(
                namespace=client.namespace,
                task_queue=TaskQueue(name=TASK_QUEUE),
                task_queue_type=TaskQueueType.TASK_QUEUE_TYPE_ACTIVITY,
            )
            answer = await client.workflow_service.describe_task_queue(
                request, timeout=timedelta(seconds=10)
            )
            return len(answer.pollers)

        try:
            return asyncio.run(ask())
        except RPCError as error:
            raise SetupError(
                "Temporal refused: $reason. Check LIFELOOM_TEMPORAL_NAMESPACE.",
                reason=error.message,
            ) from None

    def api(self) -> str:
        running = self._layout.addresses()
        if running is None:
            try:
                claim_port(self._settings.host, self._settings.port)
            except OSError:
                raise SetupError(
                    "Port $port is taken by something else. Set LIFELOOM_PORT to a free port.",
                    port=self._settings.port,
                ) from None
            raise layout.not_running()
        try:
            httpx2.get(f"{running.url}/api/health", trust_env=False).raise_for_status()
        except httpx2.HTTPError:
            raise SetupError(
                "$url does not answer. Start `lifeloom up`; if it is running, read $log.",
                url=running.url,
                log=self._layout.logs / "api.log",
            ) from None
        return running.url

    def ocr(self) -> str:
        if not self._settings.ocr:
            raise _RemarkError(
                "Off, so only a vision model reads screenshots. Unset LIFELOOM_OCR to turn it on."
            )
        from PIL import Image, ImageDraw

        from lifeloom.services.ocr.process import read_lines

        sample = Image.new("RGB", (400, 100), "white")
        ImageDraw.Draw(sample).text((20, 20), "Lifeloom", "black", font_size=48)
        try:
            if read_lines(sample):
                return "reads text"
        except ImportError:
            pass
        raise SetupError("OCR cannot read a test image. Install Lifeloom again.")

    def search(self) -> str:
        search = self._status.search
        if search.message:
            raise _RemarkError("$message", message=search.message)
        return f"{search.mode}, with {search.model}" if search.model else search.mode

    def model(self) -> str:
        if self._status.model.state == "unset":
            raise _RemarkError("$message", message=self._status.model.message)
        with self._app.transaction(owner_id(self._app)) as tx:
            endpoint = endpoint_of(tx)
        result = probe(self._app, owner_id(self._app), endpoint)
        sight = "reads images" if result.reads_images else "takes text only"
        return (
            f"{endpoint.model} at {endpoint.host} answers in {result.milliseconds} ms and {sight}"
        )

    def tasks(self) -> str:
        if failed := self._status.failed:
            raise _RemarkError(
                "$n failed. The console shows why; `lifeloom retry` tries again.", n=failed
            )
        return f"{self._status.pending} pending"
