"""An Obsidian vault, or any folder of Markdown files, on the server."""

import os
from datetime import timedelta
from pathlib import Path
from typing import Annotated
from uuid import UUID

from pydantic import AfterValidator, Field

from lifeloom.core.app import Tx
from lifeloom.core.errors import InvalidError
from lifeloom.core.language import marked
from lifeloom.features.vault import folder, indexing
from lifeloom.features.vault.indexing import Known, key_of
from lifeloom.features.vault.scan import Scan
from lifeloom.services.sources.connector import Config, Connector, Link

KIND = "vault"


def _inside(place: str) -> str:
    steps = [step.strip() for step in place.replace("\\", "/").split("/") if step.strip()]
    if any(step.startswith(".") or "\0" in step for step in steps):
        raise ValueError("name a folder inside the vault that is not hidden")
    return "/".join(steps)


Inside = Annotated[str, Field(max_length=500), AfterValidator(_inside)]


class Vault(Config):
    folder: str = Field(
        min_length=1,
        max_length=2000,
        title=marked("Folder"),
        description=marked("Its full path on the machine that runs Lifeloom."),
    )
    daily_folder: Inside = Field(
        default="",
        title=marked("Folder of daily notes"),
        description=marked("Leave it empty to follow Obsidian's settings."),
    )
    saved_folder: Inside = Field(
        default="Lifeloom", title=marked("Folder for notes saved from chat")
    )

    @property
    def root(self) -> Path:
        return Path(self.folder)


def _check(link: Link[Vault]) -> None:
    given = link.config.folder.strip("\"'")  # file managers copy a path in quotes
    try:
        root = Path(given).expanduser()
        if not root.is_absolute():
            raise FileNotFoundError(given)
        os.scandir(root).close()
    except (OSError, ValueError, RuntimeError):
        raise folder.unavailable(Path(given)) from None
    link.config.folder = os.path.normpath(root)


def _reread(link: Link[Vault], key: str, raw: bytes) -> None:
    with link.transaction() as tx:
        index_now(tx, link.id, link.config.root, key)


def index_now(tx: Tx, source_id: UUID, root: Path, path: str) -> None:
    """Read one file without waiting for a scan."""
    before = _known(tx, source_id, path).get(key_of(path))
    try:
        with folder.opened(root, path) as file:
            status, data = os.fstat(file.fileno()), folder.content_of(file)
    except OSError:
        raise InvalidError("The file cannot be opened. Check its permissions.") from None
    if before:
        name = before.external_id
    else:
        taken = {each.external_id for each in indexing.known_in(tx, source_id).values()}
        name = indexing.new_external_id(root, path, taken)
    now = Known(folder.stamp_of(status), status.st_ino, "", name)
    indexing.keep(tx, source_id, [indexing.read(path, data, now, before, is_moved=False)])


def drop_now(tx: Tx, source_id: UUID, path: str) -> None:
    indexing.drop(tx, source_id, _known(tx, source_id, path))


def _known(tx: Tx, source_id: UUID, path: str) -> dict[str, Known]:
    return indexing.known_in(tx, source_id, [key_of(path)])


CONNECTOR = Connector(
    kind=KIND,
    title=marked("Obsidian vault or Markdown folder"),
    about=marked("Notes on this server become searchable, and chat can add to them."),
    config=Vault,
    name=lambda vault: vault.root.name or vault.folder,
    place=lambda vault: vault.folder,
    check=_check,
    sync=lambda link: Scan(link, link.config.root).run(),
    every=timedelta(minutes=5),
    reread=_reread,
    owner_only=True,
)
