"""What shows which way the money went.

A balance shows that rows add up, but a debt adds up as well as savings do. So the direction needs
two witnesses that agree, of these: the account, the rows' words, and the shape of the amounts.
"""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from statistics import median

from lifeloom.features.ledger import categories, kind_words
from lifeloom.features.ledger.sighting import Direction
from lifeloom.features.ledger.statements.headings import folded, suggested, words
from lifeloom.features.ledger.statements.lines import Line
from lifeloom.features.ledger.statements.marks import direction_in
from lifeloom.features.ledger.statements.proof import Evidence
from lifeloom.features.ledger.statements.roles import Columns, content_of
from lifeloom.features.ledger.statements.statement import AccountType, Balance

SAMPLE = 500
MOST_VALUES = 8  # of a column that says the direction
CARD_PAYOFF = words(
    r"payment\W+(received\W*)?(thank|$)|thank you|autopay|^(online|mobile|internet) (payment|pymt)"
    r"|还款|繳款|扣繳|ausgleich|pagamento (recebido|de fatura)|su pago|paiement.{0,9}merci"
)
EARNED = words(
    r"\b(salary|payroll|wages|gehalt|salaire|nomina|lohn|l[oø]nn?|loon|salaris|salario|sueldo"
    r"|stipendio|wynagrodzenie|palkka|maaş|gaji|mzda|pension|lương)\b|工资|薪|зарплат|給与|급여"
)
_IN = words(r"\b(gutschrift|received from|transfer in|incoming)\b|^received")
_OUT = words(
    r"\b(compra|achat|kartenzahlung|pr[eé]l[eè]vement|retrait|pagamento pos|kortköp|zakup|rent"
    r"|miete|loyer|card payment|transfer out|outgoing|^sent|sent to)\b|покупка|оплата"
)

type Text = Callable[[Line], str]


def opposite(direction: Direction) -> Direction:
    return "in" if direction == "out" else "out"


def by_words(text: str, *, is_card: bool = False) -> Direction | None:
    plain = folded(text)
    if EARNED.search(plain) or _IN.search(plain) or (is_card and CARD_PAYOFF.search(plain)):
        return "in"
    return kind_words.likely_direction(text) or (
        "out" if _OUT.search(plain) or _is_a_shop(text) else None
    )


def by_plain_words(text: str, *, is_card: bool = False) -> Direction | None:
    """Not by such as "deposit", which goes either way."""
    plain, way = folded(text), by_words(text, is_card=is_card)
    is_in = EARNED.search(plain) or CARD_PAYOFF.search(plain) or kind_words.REFUND.search(plain)
    return way if way == "out" or is_in else None


def _is_a_shop(text: str) -> bool:
    return categories.by_words("expense", text) not in (None, "gifts", "housing")


@dataclass(frozen=True)
class Witnesses:
    evidence: Evidence
    text: Text
    type: AccountType | None
    balance: Balance | None  # that the books know

    def positive(self) -> tuple[Direction, bool]:
        """What a flow above zero is, and whether that is sure."""
        if found := self._by_figures():
            return found, True
        lines = [line for line in self.evidence.paid[:SAMPLE] if line.flow]
        above = [line for line in lines if line.flow > 0]
        below = [line for line in lines if line.flow < 0]
        votes, is_card = self.votes(), self.type == "card"
        is_paid_off = any(CARD_PAYOFF.search(folded(self.text(line))) for line in below)
        if not below and not self.evidence.chain.links:  # it may be any list of sums
            if votes["in"] > votes["out"] and not is_card:
                return "in", False
            # Tills write their names in capitals, as no budget does.
            tills = {text for text in map(self.text, above) if text.isupper() and _is_a_shop(text)}
            return "out", is_card or (len(tills) > 1 and not votes["in"])
        if votes["in"] > 2 * votes["out"]:
            return "in", len(below) >= len(above) or votes["in"] > 1 or self._is_an_asset()
        if votes["out"] > 2 * votes["in"] and len(above) >= len(below) - 1:
            # A seller's sales and refunds look the same, but name neither shops nor a payoff.
            shops = sum(_is_a_shop(self.text(line)) for line in above)
            is_earned = any(EARNED.search(folded(self.text(line))) for line in below)
            is_two = votes["out"] > 1 and (is_earned or shops > 1)
            return "out", is_card or is_paid_off or is_two
        if votes["out"] > votes["in"]:
            return "out" if len(above) > len(below) else "in", False
        if is_card and len(above) >= 2 * len(below):
            return "out", not votes["in"]
        if is_paid_off and len(above) > 2 * len(below) and not self._is_an_asset():
            return "out", False
        if len(below) < len(above):
            return "out" if is_card else "in", self._is_an_asset()
        # People pay often and in small sums, and are paid seldom and in large ones.
        is_small = not above or median(-e.flow for e in below) < median(e.flow for e in above)
        return "in", len(below) >= 2 * len(above) or is_small or self._is_an_asset()

    def _is_an_asset(self) -> bool:
        return self.type in ("current", "wallet") and self.evidence.chain.sign > 0

    def votes(self) -> Counter[Direction]:
        """For what a flow above zero is."""
        votes, seen = Counter[Direction](), set[tuple[str, bool]]()
        lines, is_card = self.evidence.paid[:SAMPLE], self.type == "card"
        for line in lines:
            key = self.text(line), line.flow > 0
            is_open = any(line is each for each in self.evidence.unsigned or ())
            if (
                line.flow
                and not is_open
                and key not in seen
                and (way := by_words(key[0], is_card=is_card))
            ):
                votes[way if line.flow > 0 else opposite(way)] += 1
            seen.add(key)
        return votes

    def _by_figures(self) -> Direction | None:
        """The totals name their direction, and a known balance has its sign."""
        evidence, fits = self.evidence, list[Direction]()
        rises = sum(line.flow for line in evidence.paid if line.flow > 0)
        falls = sum(-line.flow for line in evidence.paid if line.flow < 0)
        sides: list[tuple[Direction, int]] = [("in", 1), ("out", -1)]
        for way, sign in sides:
            totals = [set(map(abs, evidence.stated.figures[s])) for s in (way, opposite(way))]
            if (rises in totals[0] and falls in totals[1]) or self.meets_balance(sign):
                fits.append(way)
        return fits[0] if len(fits) == 1 else None

    def meets_balance(self, sign: int) -> bool:
        """Whether the rows, times `sign`, lead from the known balance to the file's last."""
        evidence, known = self.evidence, self.balance
        if known is None:
            return False
        since = sum((line.change for line in evidence.paid if line.day > known.day), Decimal())
        if evidence.chain.holds and evidence.chain.ends:
            return known.amount == sign * (evidence.chain.sign * evidence.chain.ends[1] - since)
        stated = evidence.stated.figures["closing"] + evidence.stated.figures["balance"]
        return bool(since) and abs(known.amount + sign * since) in map(abs, stated)


def direction_column(columns: Columns, lines: Sequence[Line]) -> int | None:
    """For amounts with no sign: a column of few values that may say the direction."""
    table, found = columns.table, []
    for column in columns.of("direction", "type", "ignored"):
        values = {line.cells[column] for line in lines}
        is_named = columns.roles[column] != "ignored"
        is_flag = len(values) == 2 < len(lines) and not suggested(table.headings[column])
        if (is_flag or is_named or any(map(direction_in, values))) and (
            1 < len(values) <= MOST_VALUES and content_of(table, column) in ("text", "figure")
        ):
            found.append((columns.roles[column] != "direction", len(values), column))
    return min(found)[2] if found else None


def meanings(
    column: int, lines: Sequence[Line], text: Text, told: dict[str, Direction], *, is_card: bool
) -> tuple[dict[str, Direction], bool]:
    """What each value of a direction column is likely to mean, and whether they all say so."""
    counts = Counter(line.cells[column] for line in lines)
    said = {value: direction_in(value) or by_words(value, is_card=is_card) for value in counts}
    if is_card:
        said |= {value: "in" for value in counts if value.lower() == "payment"}
    said |= {value: way for value, way in told.items() if value in counts}
    found = dict[str, Direction]()
    for value, _ in counts.most_common():
        own = (text(line) for line in lines[:SAMPLE] if line.cells[column] == value)
        votes = Counter(filter(None, (by_words(each, is_card=is_card) for each in own)))
        others = [way for way in (*said.values(), *found.values()) if way]
        usual = opposite(others[0]) if len(counts) == 2 and others else "out"
        found[value] = said[value] or next((way for way, _ in votes.most_common()), usual)
    return found, all(said.values())
