"""Tools for the owner's vault of notes."""

from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any
from uuid import UUID

from pydantic import Field
from sqlmodel import col, select

from lifeloom.core.accounts.users import is_owner, language_for, local_now, localise
from lifeloom.core.app import Tx
from lifeloom.core.errors import ConflictError
from lifeloom.core.language import marked
from lifeloom.features.vault import additions, connector, daily_notes, folder, links
from lifeloom.services.events.models import Event
from lifeloom.services.gateway.tool import PART_CHARACTERS, Result, Source, ToolList
from lifeloom.services.llm.prompts import fence
from lifeloom.services.sources import items, models

Name = Annotated[str, Field(min_length=1, max_length=500, description="as in a [[link]]")]
Title = Annotated[str, Field(min_length=1, max_length=200)]
Markdown = Annotated[str, Field(min_length=1, description="Markdown")]

TOOLS = ToolList(r"\b(?:notes?|vault|obsidian|journal|diary|jot|write down)\b|笔记|日记|记下")

_VAULTS = select(models.Source).where(
    models.Source.kind == connector.KIND, ~col(models.Source.paused)
)


def _has_vault(tx: Tx) -> bool:
    if "has vault" not in tx.info:
        tx.info["has vault"] = is_owner(tx) and tx.exec(_VAULTS.limit(1)).first() is not None
    return bool(tx.info["has vault"])


@TOOLS.read(is_available=_has_vault)
def read_note(tx: Tx, name: Name) -> Result:
    """Read a note of the user's vault by its name, with the notes that link to it."""
    if not (found := links.named(tx, name)[:3]):
        return Result("No note has that name. Search for it instead.")
    sources, texts, room = [], [], PART_CHARACTERS // len(found)
    for each in found:
        text, source = tx.need(Event, each.event_id).text, Source(each.event_id, each.title)
        backlinks = [other.title for other in links.links_of(tx, each.event_id).backlinks[:30]]
        linked = ", ".join(backlinks)
        body = [each.title, text[:room], linked and f"Linked from: {linked}"]
        more = ", cut short" if len(text) > room else ""
        texts.append(f"{source.mark} note, id {each.event_id}{more}\n{fence('\n'.join(body))}")
        sources.append(source)
    return Result("\n".join(texts), sources)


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


def _added(
    tx: Tx, source_id: UUID, root: Path, addition: additions.Addition, summary: str
) -> Result:
    connector.index_now(tx, source_id, root, addition.path)
    return Result(
        f"Written to:\n{fence(addition.path)}",
        summary=localise(tx, summary, path=addition.path),
        undo={"source": str(source_id), "addition": asdict(addition)},
    )


def _undo(tx: Tx, undo: dict[str, Any]) -> None:
    source = tx.get(models.Source, UUID(undo["source"]), with_for_update={"key_share": True})
    if source is None:
        raise ConflictError("No vault is connected. Add one under Settings, Sources.")
    root = connector.Vault.model_validate(source.config).root
    addition = additions.Addition(**undo["addition"])
    if additions.take_back(root, addition):
        connector.drop_now(tx, source.id, addition.path)
    else:
        connector.index_now(tx, source.id, root, addition.path)


@TOOLS.write("standard", is_available=_has_vault, undo=_undo)
def append_daily_note(tx: Tx, text: Annotated[Markdown, Field(max_length=20_000)]) -> Result:
    """Add text to today's note in the user's vault."""
    source_id, vault = _vault(tx)
    path, opening = daily_notes.daily_note(
        vault.root, local_now(tx), language_for(tx), vault.daily_folder
    )
    addition = additions.append(vault.root, path, text, opening)
    return _added(tx, source_id, vault.root, addition, marked("Added to the daily note $path"))


@TOOLS.write("standard", is_available=_has_vault, undo=_undo)
def save_note(
    tx: Tx, title: Title, content: Annotated[Markdown, Field(max_length=200_000)]
) -> Result:
    """Save a new note in the user's vault."""
    source_id, vault = _vault(tx)
    addition = additions.save(vault.root, vault.saved_folder, title, content)
    return _added(tx, source_id, vault.root, addition, marked("Saved the note $path"))
