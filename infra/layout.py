"""What lies in the home folder, and how other commands find a running instance."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path

from lifeloom.core.durable_files import write_durably
from lifeloom.core.errors import SetupError
from lifeloom.core.settings import Settings

WORKER_READY = "The worker is ready."  # printed by a worker; `up` waits for it


@dataclass(frozen=True)
class Addresses:
    """What `up` chose. A server that the environment names is not recorded."""

    url: str
    database_url: str | None = None
    temporal_address: str | None = None
    temporal_ui: str | None = None


class Layout:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.postgres = home / "postgres"
        self.temporal = home / "temporal"
        self.logs = home / "logs"
        self.run = home / "run"
        self.lock = self.run / "up.lock"
        self._addresses = self.run / "addresses.json"

    def create(self) -> None:
        try:
            self.home.parent.mkdir(parents=True, exist_ok=True)
            for folder in (self.home, self.logs, self.run):
                folder.mkdir(mode=0o700, exist_ok=True)
        except OSError as error:
            raise SetupError(
                "The data folder $home cannot be created ($reason). Set LIFELOOM_HOME to a folder "
                "that this user can write.",
                home=self.home,
                reason=error.strerror,
            ) from None

    def publish(self, addresses: Addresses) -> None:
        write_durably(self._addresses, json.dumps(asdict(addresses)).encode())

    def withdraw(self) -> None:
        self._addresses.unlink(missing_ok=True)

    def addresses(self) -> Addresses | None:
        try:
            return Addresses(**json.loads(self._addresses.read_bytes()))
        except OSError:
            return None


def not_running() -> SetupError:
    return SetupError("Lifeloom is not running. Start it with `lifeloom up`.")


def database_url(settings: Settings) -> str:
    if settings.database_url:
        return settings.database_url.get_secret_value()
    if (running := Layout(settings.home).addresses()) and running.database_url:
        return running.database_url
    raise not_running()


def temporal_address(settings: Settings) -> str:
    if settings.temporal_address:
        return settings.temporal_address
    if (running := Layout(settings.home).addresses()) and running.temporal_address:
        return running.temporal_address
    raise not_running()
