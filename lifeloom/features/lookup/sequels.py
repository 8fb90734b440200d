"""The later items that may overturn a match: a change to its booking, an answer, a new time."""

from datetime import timedelta

from lifeloom.core import clock
from lifeloom.core.accounts.users import today, wall_time
from lifeloom.core.app import Tx
from lifeloom.core.paging import Paging
from lifeloom.features.lookup.entries import Item
from lifeloom.services.search.dates import periods
from lifeloom.services.search.filters import Query
from lifeloom.services.search.query import Hit, search
from lifeloom.services.search.ties import tied

MOST = 3
NOTICE = timedelta(days=90)  # how long before an appointment word of it is looked for
NOTICES_READ = 8
TEXT_READ = 2000


def sequels(tx: Tx, hit: Hit) -> list[tuple[Item, str]]:
    """Oldest first, each with what ties it to the hit."""
    text, found = f"{hit.title}\n{hit.passage}", list[tuple[Item, str]]()
    if hit.kind == "appointment":
        if hit.occurred_at > clock.now():
            found += [(each, "names its day") for each in _notices(tx, hit)]
            found += [(event, f"same {tie}") for event, tie in tied(tx, hit.event_id, text)]
    elif not hit.is_advert:
        later = tied(tx, hit.event_id, text, after=hit.occurred_at)
        if later and later[-1][1] == "code":  # it may bring a new code, with news of its own
            last = later[-1][0]
            text = f"{last.title}\n{last.text[:TEXT_READ]}"
            later += tied(tx, last.id, text, after=last.occurred_at)
        found += [(event, f"later, same {tie}") for event, tie in later]
    return sorted(found, key=lambda each: each[0].occurred_at)[-MOST:]


def _notices(tx: Tx, appointment: Hit) -> list[Hit]:
    """Recent mail and messages that are like it, and name its day."""
    day = wall_time(tx, appointment.occurred_at).date()

    def names_the_day(hit: Hit) -> bool:
        named = periods(f"{hit.title}\n{hit.passage}", today(tx))
        days = (each.start for each in named if each.end - each.start == timedelta(1))
        return any((each.month, each.day) == (day.month, day.day) for each in days)

    place = appointment.passage.partition("\n")[2][:100]  # its first line is its time
    words = f"{appointment.title} {place} {day.day}"
    query = Query(words, ("mail", "message", "notification"), start=clock.now() - NOTICE)
    hits = search(tx, query, Paging(limit=NOTICES_READ)).items
    return [hit for hit in hits if not hit.is_advert and names_the_day(hit)]
