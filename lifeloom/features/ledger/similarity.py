"""How strongly two sightings of one amount look like one payment."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC
from enum import IntEnum
from uuid import UUID

from lifeloom.features.ledger.figures import MOVES
from lifeloom.features.ledger.merchants import words_of
from lifeloom.features.ledger.models import Verdict
from lifeloom.features.ledger.sighting import Sighting

MINUTE, HOUR, DAY = 60, 3600, 86_400
POSTING_DAYS = 4  # a Friday's purchase may be posted on Tuesday
SHARPNESS = {"exact": 0, "near": 1, "day": 2, "posted": 3}
_WALLETS = {"alipay", "wechat"}  # a shop's statement may repeat these, but they never each other


@dataclass(slots=True, eq=False)
class Seen:
    """A row of evidence."""

    id: UUID
    event_id: UUID | None
    identity: int
    sighting: Sighting
    entry_id: UUID | None = None  # None until it is stored
    verdict: Verdict | None = None
    bond: UUID | None = None
    apart: Sequence[UUID] | None = None
    has_company: bool = False  # set when it is stored: other evidence shows its payment too


class Link(IntEnum):
    """The strongest first. Times decide before names, which sources spell differently."""

    MOMENT = 1
    MINUTES = 2
    HOUR = 3
    DAY_AND_NAME = 4
    DAY = 5
    DAYS_AND_NAME = 6
    DAYS = 7
    NEAR_MISS = 8  # minutes apart under unlike names: a rival, but never joined unasked
    DOUBTFUL = 9  # only asked about


type Links = dict[Group, dict[Group, Link]]


class Group:
    """Sightings that are taken to be one payment."""

    def __init__(self, members: list[Seen]) -> None:
        self.members, sightings = members, [each.sighting for each in members]
        best = min(sightings, key=lambda s: (SHARPNESS[s.timing], s.occurred_at, s.origin))
        self.timing, self.origin, self.time = best.timing, best.origin, best.occurred_at.timestamp()
        self.times = [_times(s) for s in sightings if s.timing == self.timing]
        self.day = best.day.toordinal()
        self.place = self.time, min(each.identity for each in members)
        self.origins = {s.origin for s in sightings}
        self.cards = {s.card for s in sightings if s.card}
        self.words = frozenset[str]().union(*(words_of(s.merchant) for s in sightings))
        self.wallets = {s.provider for s in sightings} & _WALLETS
        self.is_refund = any(s.kind == "refund" for s in sightings)
        self.is_move = any(s.kind in MOVES for s in sightings)
        self.has_screenshot = any(s.channel == "screenshot" for s in sightings)
        self.has_bank_row = any(s.is_bank_row for s in sightings)
        self.banked = {s.account_id for s in sightings if s.is_bank_row and s.account_id}
        self.is_removed = any(each.verdict == "removed" for each in members)
        self.ids = {each.id for each in members}
        self.apart = {other for each in members for other in each.apart or ()}

    @property
    def standing(self) -> tuple[object, ...]:
        """Of two that may be one payment, the lower counts meanwhile: a bank's balance needs it."""
        channels = {each.sighting.channel for each in self.members}
        is_told = channels.isdisjoint(("text", "notification"))
        return not self.has_bank_row, "statement" not in channels, is_told, self.place


def _times(sighting: Sighting) -> tuple[float, float]:
    """The instant, and what the clock showed: a file may be read after the user changed zone."""
    moment = sighting.occurred_at
    return moment.timestamp(), moment.replace(tzinfo=UTC).timestamp()


def link_of(one: Group, other: Group) -> Link | None:
    if (SHARPNESS[one.timing], one.day) > (SHARPNESS[other.timing], other.day):
        one, other = other, one
    if abs(one.day - other.day) > POSTING_DAYS or are_distinct(one, other):
        return None
    is_alike = not one.words.isdisjoint(other.words)
    # Each side of a move names the other account, so their names say nothing.
    is_unlike = bool(one.words and other.words) and not (
        is_alike or (one.is_move and other.is_move)
    )
    same_card = bool(one.cards and other.cards)
    if (link := _by_time(one, other)) is None:
        # A bank's "transaction day" may be the next, as in another zone.
        is_next = other.timing == "day" and other.day == one.day + 1 and not one.has_bank_row
        return Link.DOUBTFUL if is_next and is_alike else None
    if one.has_bank_row and other.has_bank_row:  # perhaps one account in two formats
        is_one_account = bool(one.banked and other.banked)
        if one.day == other.day:
            is_same = is_alike or is_one_account
        else:
            is_same = is_alike and is_one_account and one.timing != other.timing
        if not is_same:
            return Link.DOUBTFUL if (same_card or is_one_account) and not is_unlike else None
    elif link is Link.DOUBTFUL or (one.has_screenshot and other.has_screenshot):
        return None if is_unlike else Link.DOUBTFUL
    elif link is Link.DAYS and not is_alike and (is_unlike or not same_card):
        return None if is_unlike and not same_card else Link.DOUBTFUL
    elif link is not Link.MOMENT and is_unlike and not same_card:
        return Link.NEAR_MISS if link is Link.MINUTES else Link.DOUBTFUL
    return Link(link - 1) if is_alike and link >= Link.DAY else link


def are_distinct(one: Group, other: Group) -> bool:
    if not one.origins.isdisjoint(other.origins) or len(one.wallets | other.wallets) > 1:
        return True
    if one.apart & other.ids or other.apart & one.ids:
        return True
    if len(one.banked | other.banked) > 1:  # each account's statement shows its own payments
        return True
    # Some banks show three digits of a card.
    same = (a.endswith(b) or b.endswith(a) for a in one.cards for b in other.cards)
    return bool(one.cards and other.cards) and not any(same)


def _by_time(sharper: Group, other: Group) -> Link | None:
    gap = min(min(abs(a[0] - b[0]), abs(a[1] - b[1])) for a in sharper.times for b in other.times)
    days = other.day - sharper.day
    if other.timing in ("exact", "near"):
        if gap < MINUTE:
            return Link.MOMENT
        if gap <= 5 * MINUTE:
            return Link.MINUTES
        if other.timing == "near" and gap <= HOUR:
            return Link.HOUR
        if other.timing == "near" and days == 0:
            return Link.DOUBTFUL
        if other.timing == "exact" and gap <= 30 * MINUTE:
            return Link.DOUBTFUL
    elif days == 0:
        return Link.DAY
    elif (other.timing == "posted" and days > 0) or gap <= 15 * HOUR:
        return Link.DAYS
    return Link.DAYS if sharper.is_refund and other.is_refund else None  # refunds travel slowly


def likeness(one: Group, other: Group, link: Link) -> str:
    """Equal for the doubts that one answer settles: the same sources, under the same names."""

    def side(group: Group) -> str:
        sightings = [each.sighting for each in group.members]
        origins = {s.channel if s.channel == "screenshot" else s.origin for s in sightings}
        return f"{sorted(origins)} {sorted(group.words)} {sightings[0].currency}"

    # With a name missing, only the amount is left to know them by.
    flows = [] if one.words and other.words else [g.members[0].sighting.flow for g in (one, other)]
    return f"{sorted(map(side, (one, other)))} {sorted(flows)} {link > Link.DAYS}"


def chains(links: Links) -> Iterator[Links]:
    """Each is judged alone, so that the result does not depend on what else was loaded."""
    left = set(links)
    while left:
        chain = [left.pop()]
        for group in chain:
            chain += (more := left.intersection(links[group]))
            left -= more
        yield {group: links[group] for group in chain}
