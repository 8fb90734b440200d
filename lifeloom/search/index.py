"""The way in for events: stores them and indexes them in one transaction."""

from collections import Counter
from collections.abc import Sequence

from lifeloom.core.app import Tx
from lifeloom.events.stream import Draft, Stored, store
from lifeloom.search.terms import terms


def record(tx: Tx, drafts: Sequence[Draft]) -> Stored:
    stored = store(tx, drafts)
    tx.sql("DELETE FROM postings WHERE event_id = ANY(%s)", list(stored.changed))
    for event_id, draft in (stored.added | stored.changed).items():
        counts = Counter(terms(f"{draft.title}\n{draft.summary}\n{draft.text}"))
        tx.sql(
            "INSERT INTO postings SELECT unnest(%s::bigint[]), %s, %s, unnest(%s::integer[])",
            [tx.label("term", term) for term in counts],
            event_id,
            tx.user_id,
            list(counts.values()),
        )
    return stored
