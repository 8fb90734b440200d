"""Uploads many files, with progress."""

import sys
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime
from decimal import Decimal
from http import HTTPStatus
from pathlib import Path

import typer
from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from cli.client import Client, RefusalError
from cli.ledger_imports import show_import
from cli.output import plain
from lifeloom.core.errors import TooLargeError
from lifeloom.core.upload_limits import BULK_IMPORT, check_size

PARALLEL_UPLOADS = 4
IMAGE_SUFFIXES = {".png", ".jpg", ".jpeg", ".webp", ".gif", ".heic", ".heif"}
_FILE_FAULTS = (413, 415, 422)


def run_import(
    client: Client, paths: list[Path], given: dict[str, str], *, ask: bool, wait: bool
) -> bool:
    """Whether every file got in. A file of an unsupported kind inside a folder is only skipped."""
    files = list(dict.fromkeys(file for path in paths for file in _files_in(path)))
    _confirm_estimate(client, sum(file.suffix.lower() in IMAGE_SUFFIXES for file in files), ask)
    tally = Counter[str]()
    named, fields = set(paths), {**given, "bulk": str(len(files) >= BULK_IMPORT)}
    pool = ThreadPoolExecutor(PARALLEL_UPLOADS)
    try:
        with _progress() as progress:
            results = pool.map(lambda file: _upload(client, file, file in named, fields), files)
            for outcome, remark in progress.track(results, len(files), description="Uploading"):
                tally[outcome] += 1
                if remark:
                    typer.echo(plain(remark), file=sys.stderr)
    finally:
        pool.shutdown(cancel_futures=True)
    typer.echo(
        f"{tally['added']} added, {tally['known']} already there, "
        f"{tally['skipped']} skipped, {tally['refused']} refused."
    )
    if wait:
        wait_for_work(client)
        _show_statements(client, {file.name for file in files})
    elif tally["added"]:
        typer.echo("They are being read in the background; `lifeloom status` shows how far.")
    return not tally["refused"]


def _show_statements(client: Client, names: set[str]) -> None:
    try:
        found = client.get_all("/ledger/imports")
    except RefusalError:
        return  # a token that may only send
    for each in reversed(found):
        if each["filename"] in names:
            show_import(each)


def _files_in(path: Path) -> Iterator[Path]:
    """Hidden files and folders are left out."""
    if not path.is_dir():
        yield path
    for folder, folders, names in path.walk():
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        visible = (folder / name for name in sorted(names) if not name.startswith("."))
        yield from filter(Path.is_file, visible)


def _confirm_estimate(client: Client, images: int, ask: bool) -> None:
    if images < BULK_IMPORT or not (estimate := client.get("/uploads/estimate", images=images)):
        return
    cost = f" (about ${Decimal(estimate['cost']):.2f})" if estimate["cost"] else ""
    days = (
        f" The daily cap spreads that over {estimate['days']} days." if estimate["days"] > 1 else ""
    )
    typer.echo(
        f"Estimate: analysing {images} images with {estimate['model']} at {estimate['provider']} "
        f"takes about {estimate['tokens']:,} tokens{cost}.{days}"
    )
    if ask and sys.stdin.isatty():
        typer.confirm("Go on?", default=True, abort=True)


def _upload(
    client: Client, file: Path, was_named: bool, fields: dict[str, str]
) -> tuple[str, str | None]:
    try:
        facts = file.stat()
        check_size(file.name, facts.st_size)
        modified_at = datetime.fromtimestamp(facts.st_mtime, UTC).isoformat()
        with file.open("rb") as content:
            accepted = client.send(
                "POST",
                "/uploads",
                files={"file": (file.name.encode(errors="replace").decode(), content)},
                data={"modified_at": modified_at, **fields},
            )
    except TooLargeError as error:
        return "refused", f"{file}: {error}"
    except OSError as error:
        return "refused", f"{file}: {error.strerror}."
    except RefusalError as error:
        if error.status not in _FILE_FAULTS:
            raise
        is_foreign = error.status == HTTPStatus.UNSUPPORTED_MEDIA_TYPE and not was_named
        return "skipped" if is_foreign else "refused", f"{file}: {error}"
    return "known" if accepted["duplicate"] else "added", None


def wait_for_work(client: Client) -> None:
    with _progress() as progress:
        bar, most = progress.add_task("Processing"), 0
        while (state := client.get("/status"))["pending"] and state["model"]["state"] != "paused":
            most = max(most, state["pending"])
            progress.update(bar, total=most, completed=most - state["pending"])
            time.sleep(0.5)
        progress.update(bar, total=most, completed=max(most - state["pending"], 0))
    if state["pending"]:
        typer.echo(plain(state["model"]["message"]))
    typer.echo(
        f"{state['failed']} failed; `lifeloom retry` tries again." if state["failed"] else "Done."
    )


def _progress() -> Progress:
    return Progress(
        *Progress.get_default_columns(), MofNCompleteColumn(), console=Console(stderr=True)
    )
