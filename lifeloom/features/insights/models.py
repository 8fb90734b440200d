"""The table of what an unfinished reasoning run has so far."""

from typing import Any

from sqlmodel import Field

from lifeloom.core.columns import Row, SealedJSON


class ReasoningRun(Row, table=True):
    __tablename__ = "reasoning_runs"

    briefing: dict[str, Any] = Field(sa_type=SealedJSON)
