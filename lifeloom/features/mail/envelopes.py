"""Files what a stored mail says of its thread and its parties."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cache, partial
from uuid import UUID

from sqlmodel import col, select

from lifeloom.core import clock
from lifeloom.core.app import Tx
from lifeloom.core.upserts import upsert
from lifeloom.features.mail import adverts, links
from lifeloom.features.mail.adverts import Verdict
from lifeloom.features.mail.arrivals import Arrival
from lifeloom.features.mail.headers import MAX_PARTIES, RECENT, Headers, recalled
from lifeloom.features.mail.models import TOPIC, Envelope
from lifeloom.services.events.models import Event
from lifeloom.services.people import correspondents
from lifeloom.services.people.correspondents import Seen
from lifeloom.services.people.kinds import is_robot, kind_of
from lifeloom.services.people.models import Party
from lifeloom.services.search import index

CROWD = 12  # recipients, beyond which they are not the user's acquaintances


@dataclass(frozen=True)
class Route:
    """How mail came, which unlike its headers no sender can forge."""

    account: str = ""  # the address of the mailbox
    is_sent: bool = False  # from the folder of sent mail
    is_attached: bool = False  # to another mail, so it says nothing of whom the user knows


def verdicts_on(tx: Tx, arrivals: Sequence[Arrival]) -> list[Verdict | None]:
    """None for mail that is not bulk."""
    known = correspondents.acquainted(tx, {each.mail.sender for each in arrivals if each.is_bulk})
    held = cache(partial(adverts.is_held, tx))
    return [
        adverts.judge(each.mail.sender, each.title, each.body, each.mail.sender in known, held)
        if each.is_bulk
        else None
        for each in arrivals
    ]


def bulk_last[K](arrivals: Mapping[K, Arrival]) -> list[dict[K, Arrival]]:
    """Bulk mail is judged by what the other mail has shown."""
    groups = ({k: a for k, a in arrivals.items() if a.is_bulk == last} for last in (False, True))
    return list(filter(None, groups))


def threads_of(tx: Tx, arrivals: Sequence[Arrival]) -> list[str]:
    """A mail that names only its parent joins the parent's thread."""
    labels = {_label(tx, each.mail.thread) for each in arrivals if each.mail.parents}
    query = select(Envelope.message_label, Event.thread).where(
        col(Envelope.message_label).in_(labels), Envelope.id == Event.id
    )
    known, threads = dict(tx.exec(query).all() if labels else ()), []
    for mail in (each.mail for each in arrivals):
        threads.append((mail.parents and known.get(_label(tx, mail.thread))) or mail.thread)
        if labels and mail.own_id:
            known.setdefault(_label(tx, mail.own_id), threads[-1])
    return threads


def file(
    tx: Tx,
    arrivals: Mapping[UUID, Arrival],
    verdicts: Sequence[Verdict | None],
    route: Route,
    *,
    is_partial: bool = False,
) -> None:
    rows, seen = [], list[Seen]()
    for (event_id, arrival), verdict in zip(arrivals.items(), verdicts, strict=True):
        mail = arrival.mail
        rows.append(
            {
                "id": event_id,
                "message_label": _label(tx, mail.own_id) if mail.own_id else None,
                "headers": arrival.headers.model_dump(exclude_defaults=True),
                "is_personal": _is_personal(arrival) and not route.is_attached,
                "is_partial": is_partial,
            }
        )
        seen += _parties(event_id, arrival, verdict, route)
    upsert(tx, Envelope, rows, ["id"], ["message_label", "headers", "is_personal", "is_partial"])
    correspondents.note(tx, seen)
    tx.announce(TOPIC)


def complete(
    tx: Tx, held: Mapping[UUID, Arrival], route: Route, *, is_partial: bool = False
) -> None:
    """Takes from mail that is stored already whatever was not kept of it then."""
    query = select(Envelope.id).where(col(Envelope.id).in_(held), ~col(Envelope.is_partial))
    # A provider may have given what we sent another Message-ID, which the answers will name.
    renamed = {key for key, each in held.items() if each.mail.sent_id and route.is_sent}
    whole = set(tx.exec(query) if held else ()) - renamed
    correspondents.note(tx, [seen for key in whole for seen in _marks(key, held[key], route)])
    for group in bulk_last({key: each for key, each in held.items() if key not in whole}):
        verdicts = verdicts_on(tx, list(group.values()))
        events = {e.id: e for e in tx.exec(select(Event).where(col(Event.id).in_(group)))}
        for (event_id, arrival), verdict in zip(group.items(), verdicts, strict=True):
            event, is_advert = events[event_id], verdict == "advert"
            event.recipients = arrival.recipients
            if verdict and not is_advert and event.occurred_at > clock.now() - RECENT:
                event.quiet = False
            # Its words stay as they are, since memories quote them.
            lacks_links = arrival.links and not is_advert and links.HEADING not in event.text
            added = links.listed(arrival.links, is_advert) if lacks_links else ""
            index.amend(tx, event, added, is_advert)
        file(tx, group, verdicts, route, is_partial=is_partial)


def headers_of(tx: Tx, event: Event) -> Headers:
    if envelope := tx.get(Envelope, event.id):
        return Headers.model_validate(envelope.headers)
    return Headers.of(recalled(event), event.title, "")


def _label(tx: Tx, message_id: str) -> int:
    return tx.label("message id", message_id)


def _is_personal(arrival: Arrival) -> bool:
    """An answer is, even if it came through a list."""
    mail = arrival.mail
    is_written = not (
        mail.is_automatic or mail.invitation or mail.is_forged or is_robot(mail.sender)
    )
    return is_written and (bool(mail.parents) or not arrival.is_bulk)


def _parties(
    event_id: UUID, arrival: Arrival, verdict: Verdict | None, route: Route
) -> Iterator[Seen]:
    mail = arrival.mail
    if route.is_attached or mail.is_discussion or mail.is_forged:
        return
    is_near = verdict is None and _is_personal(arrival) and len(mail.recipients) <= CROWD
    kind = "organisation" if verdict == "notice" else None if verdict else kind_of(mail.sender)
    yield Seen(event_id, mail.sender, "from", kind)
    for party in mail.recipients[:MAX_PARTIES]:
        yield Seen(event_id, party, "to", kind_of(party) if is_near else None)
    yield from _marks(event_id, arrival, route)


def _marks(event_id: UUID, arrival: Arrival, route: Route) -> Iterator[Seen]:
    """What shows an address to be the user's."""
    mail = arrival.mail
    if route.is_attached:
        return
    yield Seen(event_id, Party("", route.account), "own")
    yield Seen(event_id, Party("", mail.delivered_to), "delivered")
    if route.is_sent or (mail.is_labelled_sent and not route.account):
        yield Seen(event_id, mail.sender._replace(name=""), "own" if route.is_sent else "sent")
