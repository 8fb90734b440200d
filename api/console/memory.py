"""The pages of memories, and of the people, organisations and places in them."""

from uuid import UUID

from fastapi import Response

from api.console.rendering import render
from api.routing import FullTx, Router
from api.v1.common import Paged
from api.v1.memories import Filtered
from lifeloom.core.paging import Paging
from lifeloom.services.memory import profiles, views
from lifeloom.services.search.filters import Query
from lifeloom.services.search.query import search

router = Router(prefix="/memory")
RELATED_EVENTS = Paging(limit=10)


@router.get("")
def memories_page(tx: FullTx, wanted: Filtered, paging: Paged) -> Response:
    page = views.list_memories(tx, wanted, paging)
    return render(tx, "memory/list.html", page=page, wanted=wanted)


@router.get("/entities")
def entities_page(tx: FullTx, paging: Paged, q: str = "") -> Response:
    return render(tx, "memory/entities.html", page=views.list_entities(tx, paging, q=q), q=q)


@router.get("/entities/{entity_id}")
def entity_page(tx: FullTx, entity_id: UUID, paging: Paged) -> Response:
    entity = views.view_entity(tx, entity_id)
    page = views.list_memories(tx, views.Filter(entity_id=entity_id, history=True), paging)
    names = " ".join([entity.name, *entity.aliases])[:1000]
    hits = search(tx, Query(names), RELATED_EVENTS).items
    naming = [hit for hit in hits if hit.highlights]
    return render(tx, "memory/entity.html", entity=entity, page=page, hits=naming)


@router.get("/{memory_id}")
def memory_page(tx: FullTx, memory_id: UUID) -> Response:
    memory = views.view_memory(tx, memory_id)
    others = [each for each in views.history_of(tx, memory_id) if each.id != memory_id]
    originals = views.list_memories(tx, views.Filter(merged_into=memory_id), Paging()).items
    profile = profiles.get(tx, memory.profile_id) if memory.profile_id else None
    return render(
        tx,
        "memory/one.html",
        memory=memory,
        others=others,
        originals=originals,
        profile=profile,
    )
