"""Pairs a run of equal payments, such as a daily coffee, with a bank's rows in order.

Each payment of a run could be any of several rows, so no single link is clear. But a bank keeps
their order, and mostly takes the same number of days.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator

from lifeloom.features.ledger.similarity import SHARPNESS, Group, Link, Links, chains

SHORTEST = 3  # pairs, unless nothing is left over
SHORTEST_UNNAMED = 5  # where no name or card supports them
PAIR_WORTH = 50  # days off the usual delay that are put up with for one more pair

type Pair = tuple[Group, Group]  # a payment and its row
type Path = tuple[Pair, Path] | None


def in_order(links: Links) -> list[Pair]:
    pairs, taken = list[Pair](), set[Group]()
    for run in _runs(links):
        if taken.isdisjoint(run) and (found := _paired(run)):
            pairs += found
            taken.update(run)
    return pairs


def _runs(links: Links) -> Iterator[Links]:
    """Payments, and the rows of one shop in one account that they may be."""
    by_shop = defaultdict[tuple[str, ...], Links](lambda: defaultdict(dict))
    for paid, linked in links.items():
        by_origin = defaultdict[str, list[Group]](list)
        for row, link in linked.items():
            if _may_be_row(paid, row, link):
                by_origin[row.origin].append(row)
        for rows in by_origin.values():
            rows = [row for row in rows if row.words & paid.words] or rows
            shops = {_shop(paid, row) for row in rows}
            if len(shops) == 1:
                run = by_shop[shops.pop()]
                for row in rows:
                    run[paid][row] = run[row][paid] = linked[row]
    for shop in sorted(by_shop):
        yield from chains(by_shop[shop])


def _may_be_row(paid: Group, row: Group, link: Link) -> bool:
    if row.timing not in ("day", "posted") or SHARPNESS[paid.timing] >= SHARPNESS[row.timing]:
        return False
    is_unlike = bool(paid.words and row.words) and paid.words.isdisjoint(row.words)
    return link <= Link.DAYS or not is_unlike or bool(paid.cards and row.cards)


def _shop(paid: Group, row: Group) -> tuple[str, ...]:
    """Its branches differ in the words that the payment does not have."""
    return row.origin, row.timing, *sorted(row.cards), *sorted(row.words & paid.words or row.words)


def _paired(run: Links) -> list[Pair]:
    in_time = sorted(run, key=lambda group: (group.day, group.place))
    vaguest = max(SHARPNESS[group.timing] for group in run)
    rows = [group for group in in_time if SHARPNESS[group.timing] == vaguest]
    paid = [group for group in in_time if SHARPNESS[group.timing] < vaguest]
    if rows[0].timing == "day":  # it should be the very day, unless every one is the next
        pairs = list(zip(paid, rows, strict=False))
        is_shifted = all(row in run[each] and row.day == each.day + 1 for each, row in pairs)
        return pairs if is_shifted and len(paid) == len(rows) >= SHORTEST else []
    pairs = _aligned(paid, rows, run)
    if any(run[each][row] > Link.DAYS for each, row in pairs):
        return pairs if len(pairs) >= SHORTEST_UNNAMED else []
    return pairs if len(pairs) >= SHORTEST or 1 < len(pairs) == len(paid) == len(rows) else []


def _aligned(paid: list[Group], rows: list[Group], run: Links) -> list[Pair]:
    """As many pairs as can be made with both sides in order, at about the usual delay."""
    on_day, posted = Counter(each.day for each in paid), Counter(row.day for row in rows)
    delays = sorted({row.day - each.day for each in paid for row in run[each]}, key=abs)
    usual = max(delays, key=lambda late: sum(min(n, posted[d + late]) for d, n in on_day.items()))
    places = {row: place for place, row in enumerate(rows)}
    # best[n] uses only the first n rows: its worth, and its pairs as a linked list.
    best: list[tuple[int, Path]] = [(0, None)]
    for each in paid:
        for place in sorted((places[row] for row in run[each]), reverse=True):
            best += [best[-1]] * (place + 2 - len(best))
            worth = best[place][0] + PAIR_WORTH - abs(rows[place].day - each.day - usual)
            path = (each, rows[place]), best[place][1]
            for later in range(place + 1, len(best)):
                if best[later][0] >= worth:
                    break
                best[later] = worth, path
    pairs, rest = [], best[-1][1]
    while rest:
        pair, rest = rest
        pairs.append(pair)
    return pairs
