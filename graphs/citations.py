"""Numbers a turn's sources, and finds which of them an answer cites."""

import re
from collections.abc import Sequence
from typing import Any, get_args
from uuid import UUID

from lifeloom.core.citations import cited_numbers
from lifeloom.services.gateway.gateway import Outcome
from lifeloom.services.gateway.tool import CITATION, Result, Tool

type Sources = list[dict[str, Any]]

UNCITED_SHOWN = 3


def numbered(result: Result, sources: Sources) -> str:
    """The result's text with each source's mark as a number. New sources join `sources`."""
    numbers = {source["event_id"]: source["number"] for source in sources}
    for source in result.sources:
        if (event_id := str(source.event_id)) not in numbers:
            numbers[event_id] = len(sources) + 1
            sources.append(
                {
                    "number": numbers[event_id],
                    "event_id": event_id,
                    "line": source.gist,
                }
            )
    return CITATION.sub(
        lambda mark: f"[{numbers[mark[1]]}]" if mark[1] in numbers else "", result.text
    )


def citations(answer: str, sources: Sources, looked_at: Sequence[str]) -> Sources:
    """What the answer cites or, if nothing, the best of what was consulted.

    They are references only, so a deleted source leaves no copy behind.
    """
    named = cited_numbers(answer)
    cited = [sources[n - 1]["event_id"] for n in named if 0 < n <= len(sources)]
    numbers = {source["event_id"]: source["number"] for source in sources}
    chosen = list(dict.fromkeys(cited)) or list(dict.fromkeys(looked_at))[:UNCITED_SHOWN]
    return [{"number": numbers[each], "event_id": each, "cited": bool(cited)} for each in chosen]


def read(outcome: Outcome, sources: Sources) -> str:
    return numbered(outcome.result, sources) or "Nothing."


def consulted(outcomes: Sequence[Outcome]) -> list[str]:
    return [str(source.event_id) for each in outcomes for source in each.result.sources]


def with_ids(tool: Tool[Any] | None, arguments: Any, sources: Sources) -> Any:
    """A model names a source by its number wherever a tool takes an id."""

    def resolved(value: Any) -> Any:
        if isinstance(value, list):
            return list(map(resolved, value))
        number = re.fullmatch(r"\[?(\d{1,4})\]?", str(value))
        is_source = number and 0 < int(number[1]) <= len(sources)
        return sources[int(number[1]) - 1]["event_id"] if number and is_source else value

    if not (tool and isinstance(arguments, dict)):
        return arguments
    ids = {name for name, each in tool.arguments.model_fields.items() if _is_id(each.annotation)}
    return {name: resolved(value) if name in ids else value for name, value in arguments.items()}


def _is_id(annotation: Any) -> bool:
    return annotation is UUID or any(map(_is_id, get_args(annotation)))
