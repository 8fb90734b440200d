"""How a feature declares background work. Workflows run it; `outbox` holds what is to do."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from datetime import datetime, time, timedelta
from functools import cache
from typing import TYPE_CHECKING
from uuid import UUID

from lifeloom.core import clock
from lifeloom.core.app import App, Tx
from lifeloom.core.errors import LifeloomError
from lifeloom.core.offers import offered

if TYPE_CHECKING:
    from lifeloom.core.outbox import Task

LONGEST_WAIT = timedelta(minutes=10)  # inside a workflow


@dataclass(frozen=True)
class Hold:
    """Why a kind of task cannot run now."""

    reason: LifeloomError
    until: datetime | None = None  # None: until something changes
    counts_as_pending: bool = True

    @property
    def is_brief(self) -> bool:
        """A workflow waits out a brief hold. Any other sends its tasks back to the outbox."""
        ends_soon = self.until is not None and self.until < clock.now() + LONGEST_WAIT
        return ends_soon and self.counts_as_pending


@dataclass(frozen=True)
class Timing:
    """Every `period`; or else at a local time, daily or on one day of the week (1 is Monday).

    A run that was missed is made up for within `period`.
    """

    period: timedelta
    at: time | None = None
    weekday: int | None = None


@dataclass(frozen=True)
class Job:
    """One kind of task."""

    kind: str
    # Gets tasks of one user, and calls `outbox.finish` where it stores their results. A
    # `LifeloomError` fails them for the user to see; a `PostponedError` makes them wait.
    run: Callable[[App, list["Task"]], object] | None = None  # None: `activities` has its steps
    workflow: str | None = None  # its pipeline in `workflows`, if it is more than this one step
    batch: int = 1  # tasks in one workflow
    at_once: int = 1  # workflows for one user; if more than one, for each worker
    gather_seconds: float = 1  # a workflow costs more than a tiny task, so a trickle waits
    hold: Callable[[Tx], Hold | None] = lambda tx: None
    # Gets the subject and the error of a task that has failed for good.
    on_failure: Callable[[Tx, UUID, dict[str, str]], None] = lambda tx, subject, error: None
    follows: tuple[str, ...] = ()  # it is queued for each new item of these kinds
    wants: Callable[[str], bool] = lambda text: True  # by the text of such an item
    is_timer: bool = False  # its workflow starts at once, and waits until the task is due
    is_notice: bool = False  # it only tells the user something
    timing: Callable[[Tx], Timing | None] | None = None  # of its Temporal Schedule
    is_due: Callable[[Tx], bool] | None = None  # if once in its period: whether that is owed

    @property
    def name(self) -> str:
        """What the ids of its workflows begin with."""
        return self.workflow or self.kind

    def is_pending(self, tx: Tx) -> bool:
        """False while its tasks wait for the user, such as to choose a model."""
        return (hold := self.hold(tx)) is None or hold.counts_as_pending

    def workflow_id(self, task: "Task") -> str:
        return f"{self.name}-{task.subject if self.workflow else task.id}"


@cache
def jobs() -> Mapping[str, Job]:
    return {job.kind: job for job in offered(Job)}
