"""Tools that find people, and say who the user is."""

from typing import Annotated

from pydantic import Field

from lifeloom.core.accounts.users import zone_of
from lifeloom.core.app import Tx
from lifeloom.services.gateway.tool import Result, Source, ToolList
from lifeloom.services.llm.prompts import fence
from lifeloom.services.memory import views
from lifeloom.services.people.correspondents import latest
from lifeloom.services.people.identity import introduction
from lifeloom.services.people.models import Role

SHOWN = 10
_SAID: dict[Role, str] = {"from": "last wrote", "to": "last written to"}

TOOLS = ToolList(
    r"address|contact|who is|last (wrote|hear)|\b(send|write|e-?mail) |邮箱|地址|联系|是谁|邮件给"
)


@TOOLS.read("standard")
def find_people(tx: Tx, query: Annotated[str, Field(max_length=200)]) -> Result:
    """Find people and organisations by name or address: their addresses, and when they wrote."""
    found, lines, sources = views.entities_named(tx, query), [], []
    for entity in found[:SHOWN]:
        names = [name for name in (entity.name, *entity.aliases) if name not in entity.addresses]
        parts = [f"{', '.join(names)} ({entity.kind})".strip()]
        for address in entity.addresses:
            parts.append(address)
            for role, said in _SAID.items():
                if event := latest(tx, address, role):
                    sources.append(source := Source(event.id, event.title))
                    day = event.occurred_at.astimezone(zone_of(tx)).date()
                    parts.append(f"{said} {day} {source.mark}")
        lines.append("; ".join(parts))
    rest = f"\n{len(found) - SHOWN} more match. Narrow the query." if found[SHOWN:] else ""
    text = fence("\n".join(lines)) + rest if lines else "No one has that name. Try a search."
    return Result(text, sources)


@TOOLS.read(None)
def about_user(tx: Tx) -> Result:
    """Who the user is, before the model is asked."""
    return Result(introduction(tx))
