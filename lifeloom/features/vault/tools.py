"""Tools for the owner's vault of notes."""

from dataclasses import asdict
from pathlib import Path
from typing import Any
from uuid import UUID

from pydantic import Field
from sqlmodel import col, select

from lifeloom.core.accounts.users import is_owner, language_for, local_now
from lifeloom.core.app import Tx
from lifeloom.core.errors import ConflictError
from lifeloom.core.language import marked, translate
from lifeloom.features.vault import connector, daily, folder, links, writing
from lifeloom.services.events.models import Event
from lifeloom.services.gateway.tool import (
    ASKED_DOORS,
    EVERY_DOOR,
    PART_CHARACTERS,
    Arguments,
    Level,
    Origin,
    Result,
    Source,
    Tool,
)
from lifeloom.services.llm.prompts import fence
from lifeloom.services.sources import items, models


class Entry(Arguments):
    text: str = Field(min_length=1, max_length=20_000, description="Markdown")


class NewNote(Arguments):
    title: str = Field(min_length=1, max_length=200)
    content: str = Field(min_length=1, max_length=200_000, description="Markdown")


class Name(Arguments):
    name: str = Field(min_length=1, max_length=500, description="as in a [[link]]")


_VAULTS = select(models.Source).where(
    models.Source.kind == connector.KIND, ~col(models.Source.paused)
)


def _has_vault(tx: Tx) -> bool:
    if "has vault" not in tx.info:
        tx.info["has vault"] = is_owner(tx) and tx.exec(_VAULTS.limit(1)).first() is not None
    return bool(tx.info["has vault"])


def _vault(tx: Tx) -> tuple[UUID, connector.Vault]:
    """The first that was connected, locked as a scan locks it."""
    source = tx.exec(
        _VAULTS.order_by(col(models.Source.id)).with_for_update(key_share=True)
    ).first()
    if source is None:
        raise ConflictError("No vault is connected. Add one under Settings, Sources.")
    vault = connector.Vault.model_validate(source.config)
    # A note in the empty place of an unmounted disk would make the others look deleted.
    if not folder.scan(vault.root).stamps and items.known(tx, source.id):
        raise folder.unavailable(vault.root)
    return source.id, vault


def _added(tx: Tx, source_id: UUID, root: Path, addition: writing.Addition, summary: str) -> Result:
    connector.index_now(tx, source_id, root, addition.path)
    return Result(
        f"Written to:\n{fence(addition.path)}",
        summary=translate(language_for(tx), summary, path=addition.path),
        undo={"source": str(source_id), "addition": asdict(addition)},
    )


def _append(tx: Tx, entry: Entry, origin: Origin) -> Result:
    source_id, vault = _vault(tx)
    path, opening = daily.daily_note(
        vault.root, local_now(tx), language_for(tx), vault.daily_folder
    )
    addition = writing.append(vault.root, path, entry.text, opening)
    return _added(tx, source_id, vault.root, addition, marked("Added to the daily note $path"))


def _save(tx: Tx, new: NewNote, origin: Origin) -> Result:
    source_id, vault = _vault(tx)
    addition = writing.save(vault.root, vault.saved_folder, new.title, new.content)
    return _added(tx, source_id, vault.root, addition, marked("Saved the note $path"))


def _undo(tx: Tx, undo: dict[str, Any]) -> None:
    source = tx.get(models.Source, UUID(undo["source"]), with_for_update={"key_share": True})
    if source is None:
        raise ConflictError("No vault is connected. Add one under Settings, Sources.")
    root, addition = (
        connector.Vault.model_validate(source.config).root,
        writing.Addition(**undo["addition"]),
    )
    if writing.take_back(root, addition):
        connector.drop_now(tx, source.id, addition.path)
    else:
        connector.index_now(tx, source.id, root, addition.path)


def _read(tx: Tx, given: Name, origin: Origin) -> Result:
    if not (found := links.named(tx, given.name)[:3]):
        return Result("No note has that name. Search for it instead.")
    sources, texts = [], []
    for each in found:
        text, source = tx.need(Event, each.event_id).text, Source(each.event_id, each.title)
        backlinks = ", ".join(
            other.title for other in links.links_of(tx, each.event_id).backlinks[:30]
        )
        body = [
            each.title,
            text[: PART_CHARACTERS // len(found)],
            backlinks and f"Linked from: {backlinks}",
        ]
        more = ", cut short" if len(text) > PART_CHARACTERS // len(found) else ""
        texts.append(f"{source.mark} note, id {each.event_id}{more}\n{fence('\n'.join(body))}")
        sources.append(source)
    return Result("\n".join(texts), sources)


TOOLS: list[Tool[Any]] = [
    Tool(
        "read_note",
        "Read a note of the user's vault by its name, with the notes that link to it.",
        Name,
        _read,
        Level.READ,
        doors=EVERY_DOOR,
        is_available=_has_vault,
    ),
    Tool(
        "append_daily_note",
        "Add text to today's note in the user's vault.",
        Entry,
        _append,
        Level.WRITE,
        "standard",
        ASKED_DOORS,
        _has_vault,
        undo=_undo,
    ),
    Tool(
        "save_note",
        "Save a new note in the user's vault.",
        NewNote,
        _save,
        Level.WRITE,
        "standard",
        ASKED_DOORS,
        _has_vault,
        undo=_undo,
    ),
]
