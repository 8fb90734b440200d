"""Keeps what the user wishes for in a story from being learnt as true."""

import re
from collections.abc import Sequence

from lifeloom.core.app import Tx
from lifeloom.services.events.models import Event
from lifeloom.services.memory.candidates import Candidate
from lifeloom.services.memory.wording import find_quote

_ASKS = re.compile(
    r"\b(?:(?:tell|write|make up|invent|continue|(?:would|'d) like|wants?)\b[^.!?\n]{0,40}?"
    r"\b(?:stor(?:y|ies)|(?:fairy ?)?tales?)|bedtime story|in (?:the|this|tonight's) story"
    r"|once upon a time)\b|(?:[讲編编写]|来一?个|想听)[^。！？\n]{0,60}?(?:故事|童话)|故事里",
    re.I,
)


def set_aside(
    tx: Tx, event: Event, candidates: Sequence[Candidate], *, on_request: bool
) -> Sequence[Candidate]:
    """The candidates stated before the message asks for a story. The rest of it is the plot."""
    if not (asking := _ASKS.search(event.text)):
        return candidates
    event.quiet = True
    tx.sql("DELETE FROM unreasoned WHERE event_id = %s", event.id)
    before = event.text[: asking.start()]
    return [each for each in candidates if on_request or find_quote(before, each.quote)]
