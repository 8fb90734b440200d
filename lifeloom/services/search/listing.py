"""Lists and counts events exactly, where a search gives only the best."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from sqlalchemy import func
from sqlmodel import col, select

from lifeloom.core.accounts.users import zone_of
from lifeloom.core.app import Tx
from lifeloom.core.paging import Page, Paging, page_of
from lifeloom.services.events.models import Event
from lifeloom.services.search.filters import Query, conditions

Grouping = Literal["kind", "author", "thread", "day", "month", "year"]
_DATE_LENGTHS = {"day": 10, "month": 7, "year": 4}


@dataclass(frozen=True)
class Group:
    name: str
    count: int


class Listing:
    """The events that a query selects, and that meet some further conditions."""

    def __init__(self, tx: Tx, query: Query, *further: Any) -> None:
        self._tx, self._conditions = tx, [*conditions(tx, query), *further]

    def page(self, paging: Paging) -> Page[Event]:
        """Newest first."""
        return page_of(self._tx, select(Event).where(*self._conditions), paging, by="occurred_at")

    def count(self) -> int:
        return self._tx.exec(select(func.count(col(Event.id))).where(*self._conditions)).one()

    def groups(self, by: Grouping) -> list[Group]:
        """Periods come newest first, and anything else largest first."""
        if by in _DATE_LENGTHS:
            zone, length = zone_of(self._tx), _DATE_LENGTHS[by]
            moments = self._values(Event.occurred_at)
            periods = Counter(str(moment.astimezone(zone))[:length] for (moment,) in moments)
            return [Group(*each) for each in sorted(periods.items(), reverse=True)]
        if by == "thread":
            return self._threads()
        names = Counter(name or "" for (name,) in self._values(getattr(Event, by)))
        return [Group(*each) for each in names.most_common()]

    def _threads(self) -> list[Group]:
        """Each is named after its first event."""
        counts, names = Counter[object](), dict[object, str]()
        columns = Event.id, Event.thread_label, Event.title, Event.thread
        for event_id, label, title, thread in self._values(*columns):
            counts[label or event_id] += 1
            names.setdefault(label or event_id, title or thread or "")
        return [Group(names[thread], count) for thread, count in counts.most_common()]

    def _values(self, *columns: Any) -> Sequence[Any]:
        query = select(*columns).where(*self._conditions).order_by(Event.occurred_at)
        return self._tx.connection().execute(query).all()
