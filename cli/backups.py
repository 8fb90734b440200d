"""Commands that back up, restore, export, and rotate the key."""

import os
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cli.connection import connect
from cli.output import dim, plain
from lifeloom.core.errors import ConflictError, LifeloomError, SetupError
from lifeloom.core.garbage_collection import quick_imports
from lifeloom.core.language import counted

if TYPE_CHECKING:
    from lifeloom.core.settings import Settings
    from lifeloom.features.backups.backup import Contents

commands = typer.Typer()
keys = typer.Typer(help="Manage the encryption key.", no_args_is_help=True)
commands.add_typer(keys, name="keys")
POLL_SECONDS = 0.25


@commands.command()
def backup(
    file: Annotated[Path, typer.Argument(help="The file to write, or a folder to put it in.")],
    force: Annotated[bool, typer.Option("--force", help="Replace FILE if it exists.")] = False,
) -> None:
    """Write all data and the key to one encrypted file, and verify it. Lifeloom can keep running.

    Asks for a passphrase, unless LIFELOOM_BACKUP_PASSPHRASE is set.

    Example: lifeloom backup /mnt/usb/lifeloom.backup
    """
    with quick_imports():
        from infra.copies import back_up
        from lifeloom.features.backups.backup import dated_name

    settings, path = _local_settings(), file.expanduser().resolve()
    if path.is_dir():
        path /= dated_name()
    if path.exists() and not force:
        raise ConflictError("$path exists. Choose another name, or add --force.", path=path)
    contents = back_up(settings, path, _passphrase(settings, is_new=True), _report)
    typer.echo(f"Wrote and verified {path} ({path.stat().st_size / 1e6:,.1f} MB).")
    _describe(contents)


@commands.command()
def restore(
    file: Annotated[Path, typer.Argument(exists=True, dir_okay=False)],
    force: Annotated[
        bool, typer.Option("--force", help="Move existing data and its key aside.")
    ] = False,
    check: Annotated[bool, typer.Option("--check", help="Only verify the file.")] = False,
    keep_access: Annotated[
        bool,
        typer.Option(
            "--keep-access",
            help="Keep passwords, tokens and phones working. Only if none was revoked since.",
        ),
    ] = False,
) -> None:
    """Bring back everything in a backup, with its key. Then run `lifeloom up`.

    Example: lifeloom restore /mnt/usb/lifeloom.backup
    """
    with quick_imports():
        from infra import restoring
        from lifeloom.features.backups.backup import verify

    settings = _local_settings()
    passphrase = _passphrase(settings, is_new=False)
    if check:
        _describe(verify(file, passphrase))
        typer.echo("The backup is whole.")
        return
    _describe(
        restoring.restore(
            settings, file, passphrase, force=force, keep_access=keep_access, report=_report
        )
    )
    typer.echo(f"Restored to {settings.home}, with the key at {settings.key_file}.")
    typer.echo("A request that waits for approval may have been carried out after the backup.")
    typer.echo("Make sure that the old Lifeloom is stopped, then run `lifeloom up`.")


@commands.command()
def export(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    user: Annotated[str | None, typer.Option(help="Whose data. Default: the owner's.")] = None,
) -> None:
    """Write everything as original files, Markdown, JSON and CSV, unencrypted.

    Example: lifeloom export ~/lifeloom-export
    """
    with quick_imports():
        from infra import copies
        from lifeloom.features.backups.export import MISSING

    folder = folder.expanduser().resolve()
    count = copies.export(_local_settings(), folder, user, _report)
    typer.echo(f"Wrote {counted(count, 'file')} to {folder}. The export is not encrypted.")
    if (folder / MISSING).exists():
        raise LifeloomError("Some originals could not be read: see $list.", list=folder / MISSING)


@keys.command()
def rotate(
    wait: Annotated[bool, typer.Option(help="Stay until the rotation is finished.")] = True,
) -> None:
    """Encrypt everything under a new key while Lifeloom runs, then drop the old key.

    The worker does it, and goes on after any interruption.

    Example: lifeloom keys rotate
    """
    rotation = connect().post("/keys/rotation")
    typer.echo("Rotating the key. It goes on if you leave.")
    if not wait:
        return
    while rotation["state"] == "running":
        time.sleep(POLL_SECONDS)
        rotation = _rotation()
    if rotation["error"]:
        raise LifeloomError("$reason", reason=rotation["error"])
    rows, files = counted(rotation["rows"], "record"), counted(rotation["files"], "file")
    typer.echo(f"Encrypted {rows} and {files} anew.")
    if others := rotation["old_key_kept_for"]:
        typer.echo(plain(f"The old key stays in the file, also used by {', '.join(others)}."))
    typer.echo("The key file has changed: if you keep a copy of it, make a new one.")


def _rotation() -> Any:
    from cli.client import RefusalError

    # The command line's own credential comes from the key file, and changes when a rotation ends.
    try:
        return connect().get("/keys/rotation")
    except RefusalError:
        return connect().get("/keys/rotation")


def _local_settings() -> "Settings":
    from lifeloom.core.settings import load_settings

    if os.environ.get("LIFELOOM_URL") or os.environ.get("LIFELOOM_TOKEN"):
        raise SetupError(
            "This command reads the data on this machine, so unset LIFELOOM_URL and "
            "LIFELOOM_TOKEN. From elsewhere, use Settings, Backups in the console."
        )
    return load_settings()


def _passphrase(settings: "Settings", *, is_new: bool) -> str:
    if settings.backup_passphrase:
        return settings.backup_passphrase.get_secret_value()
    if not sys.stdin.isatty():
        raise SetupError("Set LIFELOOM_BACKUP_PASSPHRASE, or run this in a terminal to type it.")
    return str(typer.prompt("Passphrase", hide_input=True, confirmation_prompt=is_new))


def _report(step: str) -> None:
    typer.echo(dim(step))


def _describe(contents: "Contents") -> None:
    taken_at = f"{contents.taken_at.astimezone():%Y-%m-%d %H:%M %Z}"  # no account is at hand
    typer.echo(f"Backup of {taken_at}. Users: {contents.users:,}. Files: {contents.files:,}.")
    if contents.unreadable:
        files = counted(contents.unreadable, "file was", "files were")
        typer.echo(
            f"Warning: {files} already missing or damaged. "
            "Keep your earlier backups, which may still hold them.",
            err=True,
        )
