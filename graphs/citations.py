"""Numbers a turn's sources, and finds which of them an answer cites."""

from collections.abc import Sequence
from typing import Any

from lifeloom.core.citations import cited_numbers
from lifeloom.services.gateway.tool import CITATION, Result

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


def citations(answer: str, sources: Sources, consulted: Sequence[str]) -> Sources:
    """What the answer cites or, if nothing, the best of what was consulted.

    They are references only, so a deleted source leaves no copy behind.
    """
    named = cited_numbers(answer)
    cited = [sources[n - 1]["event_id"] for n in named if 0 < n <= len(sources)]
    numbers = {source["event_id"]: source["number"] for source in sources}
    chosen = list(dict.fromkeys(cited)) or list(dict.fromkeys(consulted))[:UNCITED_SHOWN]
    return [{"number": numbers[each], "event_id": each, "cited": bool(cited)} for each in chosen]
