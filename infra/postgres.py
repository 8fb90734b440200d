"""The embedded PostgreSQL server, on a private socket."""

import contextlib
import os
import shutil
import signal
import subprocess
import tempfile
from pathlib import Path
from urllib.parse import quote

import psutil

from infra.layout import Layout
from infra.processes import Service, end
from infra.programs import POSTGRES_MAJOR
from lifeloom.core.durable_files import sync_disk, sync_folder
from lifeloom.core.errors import SetupError

NOBODY = 65534
MAX_SOCKET_FOLDER_BYTES = 80
OPTIONS = {
    "listen_addresses": "",
    "port": "5432",
    "shared_buffers": "96MB",
    "max_connections": "250",
    "work_mem": "16MB",
    "max_wal_size": "1GB",
    "random_page_cost": "1.1",
    "log_min_error_statement": "panic",
    "log_error_verbosity": "terse",
    "log_checkpoints": "off",
}
# For filling a new cluster, which is of no use until that is done.
_UNSYNCED = {"fsync": "off", "wal_level": "minimal", "max_wal_senders": "0", "wal_init_zero": "off"}
# PostgreSQL refuses to run as root. Both ways round that work below a 0700 home folder.
_IN_USER_NAMESPACE = ["unshare", "--user", f"--map-user={NOBODY}", f"--map-group={NOBODY}"]
_AS_NOBODY = [
    "setpriv",
    *(f"--reuid={NOBODY}", f"--regid={NOBODY}", "--clear-groups", "--pdeathsig=keep"),
    *("--securebits=+no_setuid_fixup", "--inh-caps=+dac_override", "--ambient-caps=+dac_override"),
]


class EmbeddedPostgres:
    def __init__(self, layout: Layout, programs: Path, *, is_durable: bool = True) -> None:
        self._data = layout.postgres
        self._programs = programs
        self._wrapper = _unprivileged_wrapper()
        self._sockets = layout.run
        if len(bytes(layout.run)) > MAX_SOCKET_FOLDER_BYTES or not _is_plain(layout.run):
            self._sockets = Path(tempfile.mkdtemp(prefix="lifeloom-", dir="/tmp"))
        self._owns_socket_folder = self._sockets != layout.run
        options = OPTIONS | {"unix_socket_directories": str(self._sockets)}
        if not is_durable:
            options |= _UNSYNCED
        self.service = Service(
            "PostgreSQL",
            self._command(
                "postgres", "-D", self._data, *(f"--{k}={v}" for k, v in options.items())
            ),
            layout.run,
            layout.logs / "postgres.log",
            is_ready=self._is_ready,
            before_start=self._prepare,
            stop_signal=signal.SIGINT,  # a fast shutdown, which does not wait for clients
        )

    @property
    def url(self) -> str:
        """The application's role, which owns the database and is no superuser."""
        return f"postgresql://lifeloom@/lifeloom?host={quote(str(self._sockets))}&port=5432"

    def close(self) -> None:
        if self._owns_socket_folder:
            shutil.rmtree(self._sockets, ignore_errors=True)

    def _command(self, program: str, *arguments: object) -> list[str]:
        return [*self._wrapper, str(self._programs / program), *map(str, arguments)]

    def _prepare(self) -> None:
        if not self._data.exists():
            self._create()
        if (major := (self._data / "PG_VERSION").read_text().strip()) != POSTGRES_MAJOR:
            raise SetupError(
                "The data in $folder is for PostgreSQL $found, and this Lifeloom runs $wanted. "
                "It was not touched. Run `lifeloom backup` with the release that wrote it, then "
                "`lifeloom restore --force` with this one.",
                folder=self._data,
                found=major,
                wanted=POSTGRES_MAJOR,
            )
        end(self._leftovers(), signal.SIGQUIT)
        # No server is left, and a reused process id would make these look current.
        (self._data / "postmaster.pid").unlink(missing_ok=True)
        (self._sockets / ".s.PGSQL.5432.lock").unlink(missing_ok=True)
        self._hand_over(self._data)

    def _create(self) -> None:
        """Build the cluster beside its place, so that an interrupted first run leaves none."""
        partial = self._data.with_suffix(".partial")
        shutil.rmtree(partial, ignore_errors=True)
        partial.mkdir(mode=0o700)
        self._hand_over(partial)
        plain = ("-U", "postgres", "-A", "trust", "-E", "UTF8", "--no-locale")
        self._run("initdb", "-D", partial, *plain, "--no-sync")
        single = ("postgres", "--single", "-D", partial, "--exit_on_error=on", "--fsync=off")
        self._run(
            *single,
            "postgres",
            sql="CREATE ROLE lifeloom LOGIN\nCREATE DATABASE lifeloom OWNER lifeloom\n",
        )
        self._run(*single, "lifeloom", sql="CREATE EXTENSION vector\n")
        sync_disk(partial)
        partial.rename(self._data)
        sync_folder(self._data.parent)

    def _run(self, program: str, *arguments: object, sql: str = "") -> None:
        command = self._command(program, *arguments)
        done = subprocess.run(command, input=sql, capture_output=True, text=True, check=False)
        if done.returncode:
            raise SetupError(
                "The database could not be created: $reason. Check that $folder is writable and "
                "its disk is not full.",
                reason=done.stderr.strip(),
                folder=self._data.parent,
            )

    def _hand_over(self, folder: Path) -> None:
        """PostgreSQL insists on owning its folder."""
        owner = NOBODY if self._wrapper == _AS_NOBODY else os.geteuid()
        if os.geteuid() == 0 and folder.stat().st_uid != owner:
            for path in [*folder.rglob("*"), folder]:
                os.chown(path, owner, owner, follow_symlinks=False)

    def _leftovers(self) -> list[psutil.Process]:
        """Backends outlive a killed server for a while. Each works in the data folder."""
        found = []
        for process in psutil.process_iter():
            with contextlib.suppress(psutil.Error):
                if process.name() == "postgres" and Path(process.cwd()) == self._data:
                    found.append(process)
        return found

    def _is_ready(self) -> bool:
        with contextlib.suppress(FileNotFoundError):
            return (self._data / "postmaster.pid").read_text().split()[-1:] == ["ready"]
        return False


def _is_plain(folder: Path) -> bool:
    """PostgreSQL reads its socket setting as a quoted, comma-separated list."""
    return not set(str(folder)) & set(',"')


def _unprivileged_wrapper() -> list[str]:
    if os.geteuid() != 0:
        return []
    for wrapper in (_IN_USER_NAMESPACE, _AS_NOBODY):
        probe = [*wrapper, "true"]
        if shutil.which(wrapper[0]) and not subprocess.call(probe, stderr=subprocess.DEVNULL):
            return wrapper
    raise SetupError(
        "PostgreSQL cannot run as root here. Run Lifeloom as an ordinary user, install "
        "util-linux, or set LIFELOOM_DATABASE_URL."
    )
