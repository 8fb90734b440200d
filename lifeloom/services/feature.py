"""What a feature can offer. Its `feature.py` sets `FEATURE` to one of these."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from lifeloom.core.jobs import Job
from lifeloom.services.feed.digest import Section
from lifeloom.services.gateway.tool import Tool
from lifeloom.services.gateway.toolbox import ToolSource
from lifeloom.services.hooks import Hook
from lifeloom.services.intake.reader import Reader
from lifeloom.services.notify.receivers import Channel
from lifeloom.services.review.queue import ReviewKind
from lifeloom.services.sources.connector import Connector


@dataclass(frozen=True, kw_only=True)
class Feature:
    readers: Sequence[Reader] = ()
    connectors: Sequence[Connector[Any]] = ()
    tools: Sequence[Tool[Any] | ToolSource] = ()
    jobs: Sequence[Job] = ()
    digest: Sequence[Section] = ()
    reviews: Sequence[ReviewKind] = ()
    channels: Sequence[Channel] = ()
    hooks: Sequence[Hook] = ()

    def offers(self) -> list[object]:
        return [offer for group in vars(self).values() for offer in group]
