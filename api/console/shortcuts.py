"""What search finds besides events: pages, memories, to-dos, notes and conversations."""

from collections.abc import Iterable
from typing import NamedTuple

from lifeloom.core.accounts.users import language_for
from lifeloom.core.app import Tx
from lifeloom.core.language import marked, translate
from lifeloom.core.paging import Paging
from lifeloom.features.lookup.titles import latest
from lifeloom.services.memory.views import Filter, list_memories
from lifeloom.services.search.snippets import highlights

EACH = 3
PAGES = {
    "/library": marked("Library"),
    "/agenda": marked("Agenda"),
    "/ledger": marked("Money"),
    "/health": marked("Health"),
    "/memory": marked("Memory"),
    "/profiles": marked("Family"),
    "/feed": marked("Feed"),
    "/inbox/todos": marked("To-dos"),
    "/settings": marked("Settings"),
    "/settings/sources": marked("Sources"),
    "/settings/notifications": marked("Notifications"),
    "/settings/backups": marked("Backups"),
    "/settings/account": marked("Account"),
}


class Shortcut(NamedTuple):
    icon: str
    title: str
    url: str


def shortcuts(tx: Tx, query: str) -> list[Shortcut]:
    words, language = query.casefold().split(), language_for(tx)

    def matching(found: Iterable[Shortcut]) -> list[Shortcut]:
        return [each for each in found if all(w in each.title.casefold() for w in words)][:EACH]

    memories = list_memories(tx, Filter(q=query), Paging(limit=EACH)).items
    return [
        *matching(Shortcut("right", translate(language, name), url) for url, name in PAGES.items()),
        *(
            Shortcut("memory", m.content, f"/memory/{m.id}")
            for m in memories
            if highlights(m.content, query)
        ),
        *matching(Shortcut("check", t, "/inbox/todos") for _, t in latest(tx, "todo")),
        *matching(Shortcut("inbox", t, f"/feed/{i}") for i, t in latest(tx, "note")),
        *matching(Shortcut("chat", t, f"/chat/{i}") for i, t in latest(tx, "conversation")),
    ]
