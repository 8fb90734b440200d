"""The tool that runs a shell command: off by default, for the owner only."""

import contextlib
import os
import selectors
import signal
import subprocess
import time
from pathlib import Path
from typing import IO, cast

from pydantic import Field

from lifeloom.core.accounts.users import is_owner, localise
from lifeloom.core.app import Tx
from lifeloom.core.language import plural
from lifeloom.services.gateway.tool import Arguments, Result, ToolList

MAX_SECONDS = 120
MAX_OUTPUT_BYTES = 16_000
_INHERITED = ("PATH", "HOME", "LANG", "LC_ALL", "TZ", "USER")  # no keys or tokens

TOOLS = ToolList(r"\b(?:command|shell|terminal|server|disk)\b|命令|终端|服务器|磁盘")


class Command(Arguments):
    command: str = Field(
        min_length=1, max_length=4000, pattern=r"^[^\x00]*$", description="for /bin/sh"
    )
    seconds: int = Field(default=30, ge=1, le=MAX_SECONDS, description="the time limit")


def _read_until(pipe: IO[bytes], deadline: float) -> bytes:
    """Drain the pipe, keeping only just over the limit."""
    output = b""
    with selectors.DefaultSelector() as selector:
        selector.register(pipe, selectors.EVENT_READ)
        while (left := deadline - time.monotonic()) > 0 and selector.select(left):
            if not (piece := os.read(pipe.fileno(), 65536)):
                break
            output += piece[: MAX_OUTPUT_BYTES + 1 - len(output)]
    return output


def _preview(tx: Tx, command: Command) -> str:
    return localise(
        tx,
        plural(
            "Run on the server, in $folder, for at most $n second\n\n$command",
            "Run on the server, in $folder, for at most $n seconds\n\n$command",
        ),
        folder=Path.home(),
        n=command.seconds,
        command=command.command,
    )


@TOOLS.outside(
    "all", is_available=lambda tx: tx.app.settings.run_command and is_owner(tx), preview=_preview
)
def run_command(tx: Tx, command: Command) -> Result:
    """Run a shell command on the user's server. The user approves it first."""
    deadline = time.monotonic() + command.seconds
    with subprocess.Popen(
        ["/bin/sh", "-c", command.command],
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        cwd=Path.home(),
        env={name: os.environ[name] for name in _INHERITED if name in os.environ},
        start_new_session=True,
    ) as process:
        output = _read_until(cast(IO[bytes], process.stdout), deadline)
        with contextlib.suppress(subprocess.TimeoutExpired):
            process.wait(max(deadline - time.monotonic(), 0))
        code = process.poll()
        with contextlib.suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
    lines = [
        localise(tx, "Stopped at the time limit.")
        if code is None
        else localise(tx, "Exit code $code.", code=code),
        output[:MAX_OUTPUT_BYTES].decode(errors="replace"),
    ]
    if len(output) > MAX_OUTPUT_BYTES:
        lines.append(localise(tx, "The rest of the output was dropped."))
    return Result("\n".join(lines).strip())
