"""Installs PostgreSQL and Temporal from conda-forge into the cache folder, once."""

import asyncio
import os
import platform
import shutil
import subprocess
import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from lifeloom.core.errors import SetupError


@dataclass(frozen=True)
class Program:
    title: str
    folder: str
    pins: dict[str, tuple[str, str]]  # package: version, and its build for Linux on x86-64
    alternative: str

    def prefix(self, cache: Path) -> Path:
        return cache / "programs" / self.folder

    def is_installed(self, cache: Path) -> bool:
        return (self.prefix(cache) / ".complete").exists()

    def specs(self) -> list[str]:
        exact = (sys.platform, platform.machine()) == ("linux", "x86_64")
        return [
            f"{name} =={version} {build}" if exact else f"{name} {version.rpartition('.')[0]}.*"
            for name, (version, build) in self.pins.items()
        ]


POSTGRES_MAJOR = "18"
POSTGRES = Program(
    "PostgreSQL and pgvector",
    "postgresql-18.6",
    {"postgresql": ("18.6", "hcb5e64f_3"), "pgvector": ("0.8.1", "ha802094_1")},
    "set LIFELOOM_DATABASE_URL to a PostgreSQL server that has pgvector",
)
TEMPORAL = Program(
    "Temporal",
    "temporal-1.7.0",
    {"temporalio-cli": ("1.7.0", "h643be8f_0")},
    "set LIFELOOM_TEMPORAL_ADDRESS. On an Intel Mac, put `temporal` on PATH; on Windows, use WSL",
)


def provide(program: Program, cache: Path, report: Callable[[str], None]) -> Path:
    """The folder with the program's executables."""
    prefix = program.prefix(cache)
    if program.is_installed(cache):
        return prefix / "bin"
    prefix.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(prefix.parent / f"{program.folder}.lock"):
        if not program.is_installed(cache):
            report(f"Downloading {program.title} (first run only)")
            shutil.rmtree(prefix, ignore_errors=True)
            # py-rattler can crash when its interpreter exits, so it gets one of its own.
            command = [sys.executable, "-P", "-m", __name__, str(prefix), *program.specs()]
            child = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=False)
            if child.returncode:
                raise SetupError(
                    "$title could not be installed: $reason. Check the network and run the "
                    "command again, or $alternative.",
                    title=program.title,
                    reason=child.stdout.strip().rstrip(".") or f"exit code {child.returncode}",
                    alternative=program.alternative,
                )
            (prefix / ".complete").touch()
    return prefix / "bin"


async def _install(prefix: Path, specs: list[str]) -> None:
    import rattler

    downloads = prefix.parent / "downloads"
    records = await rattler.solve(
        ["conda-forge"],
        specs,
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, downloads, show_progress=sys.stderr.isatty())


if __name__ == "__main__":
    try:
        asyncio.run(_install(Path(sys.argv[1]), sys.argv[2:]))
    except Exception as error:  # noqa: BLE001 - py-rattler's errors share no base class
        print(" ".join(str(error).split())[:300], flush=True)
        os._exit(1)
    os._exit(0)
