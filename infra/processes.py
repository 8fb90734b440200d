"""Child processes: starting them, stopping them, and clearing up after a `kill -9`."""

import contextlib
import ctypes
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path

import psutil

from lifeloom.core.errors import SetupError

START_SECONDS = 180
STOP_SECONDS = 20
MAX_LOG_BYTES = 5_000_000
_PR_SET_PDEATHSIG = 1


@dataclass
class Service:
    """A supervised process. `folder` holds the record that lets a later run find it."""

    name: str
    command: list[str]
    folder: Path
    log: Path
    is_ready: Callable[[], bool] = lambda: True
    before_start: Callable[[], None] = lambda: None
    stop_signal: signal.Signals = signal.SIGTERM
    environment: dict[str, str] | None = None
    process: subprocess.Popen[bytes] | None = field(default=None, init=False)
    started_at: float = field(default=0, init=False)
    _log_start: int = field(default=0, init=False)

    def start(self) -> None:
        self.before_start()
        if self.log.exists() and self.log.stat().st_size > MAX_LOG_BYTES:
            self.log.replace(self.log.with_suffix(".old.log"))
        with self.log.open("ab") as log:
            self._log_start = log.tell()
            self.process = subprocess.Popen(
                self.command,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                env=self.environment,
                start_new_session=True,  # Ctrl-C reaches the supervisor, which stops them in order
                preexec_fn=self._stop_with_parent if sys.platform == "linux" else None,
            )
        self.started_at = time.monotonic()
        born = psutil.Process(self.process.pid).create_time()
        (self.folder / f"{self.name}.pid").write_text(f"{self.process.pid} {born}")

    @property
    def is_running(self) -> bool:
        return self.process is not None and self.process.poll() is None

    def log_text(self) -> str:
        """What the process has printed since it was last started."""
        return self.log.read_bytes()[self._log_start :].decode(errors="replace")

    def wait_until_ready(self) -> None:
        while not self.is_ready():
            if not self.is_running or time.monotonic() - self.started_at > START_SECONDS:
                last_lines = self.log_text().strip().splitlines()[-3:]
                raise SetupError(
                    "$name did not start: $reason\nRead $log, or run `lifeloom doctor`.",
                    name=self.name,
                    reason=" ".join(last_lines) or "it printed nothing",
                    log=self.log,
                )
            time.sleep(0.05)

    def stop(self) -> None:
        if self.process and self.is_running:
            end([psutil.Process(self.process.pid)], self.stop_signal)
            self.process.wait()
        (self.folder / f"{self.name}.pid").unlink(missing_ok=True)

    def _stop_with_parent(self) -> None:
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, self.stop_signal)


def recorded_processes(folder: Path) -> dict[str, psutil.Process]:
    """The live processes that `Service.start` recorded. A reused process id does not match."""
    found = {}
    for record in folder.glob("*.pid"):
        with contextlib.suppress(psutil.Error, ValueError, FileNotFoundError):
            pid, born = record.read_text().split()
            process = psutil.Process(int(pid))
            if abs(process.create_time() - float(born)) < 2 and _is_alive(process):
                found[record.stem] = process
    return found


def end(processes: Iterable[psutil.Process], how: signal.Signals) -> None:
    """Ask the processes to stop, then kill what is left of them and their children."""
    asked, children = list(processes), list[psutil.Process]()
    for process in asked:
        with contextlib.suppress(psutil.Error):
            children += process.children(recursive=True)
            process.send_signal(how)
    _wait_for(asked)
    for process in asked + children:
        with contextlib.suppress(psutil.Error):
            process.kill()
    _wait_for(asked + children)


def _wait_for(processes: list[psutil.Process]) -> None:
    # Unlike `psutil.wait_procs`, this does not wait for a zombie that nobody will collect.
    deadline = time.monotonic() + STOP_SECONDS
    while any(map(_is_alive, processes)) and time.monotonic() < deadline:
        time.sleep(0.02)


def _is_alive(process: psutil.Process) -> bool:
    with contextlib.suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def claim_port(host: str, port: int) -> int:
    """Prove that a port is free, and return it; 0 picks one. Raises `OSError` if it is not."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    with socket.create_server((host, port), family=family) as server:
        return int(server.getsockname()[1])


def accepts(host: str, port: int) -> bool:
    with contextlib.suppress(OSError), socket.create_connection((host, port), timeout=1):
        return True
    return False
