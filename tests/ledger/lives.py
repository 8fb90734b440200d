"""Generated books of three accounts, and the statements, texts and receipts that show them."""

import random
from dataclasses import dataclass, field
from datetime import date, timedelta
from decimal import Decimal

CURRENT, SAVINGS, CARD = "1111", "3333", "2222"
START, DAYS = date(2026, 3, 2), 30
SHOPS = ["Corner Books", "Green Grocer", "Hill Hardware", "Noodle House", "Petal Florist"]


def statement(number, rows, *, is_card=False):
    """Each row: the day, the description, the signed amount. Its balance proves the reading."""
    lines, balance = [], Decimal(-9000 if is_card else 9000)
    for day, description, amount in sorted(rows, key=lambda row: row[0]):
        balance += Decimal(amount)
        debit, credit = (abs(Decimal(amount)), "")[:: 1 if Decimal(amount) < 0 else -1]
        lines.append(f"{day},{description},{debit},{credit},USD,{balance}")
    title = "Credit card number" if is_card else "Checking account number"
    head = f"{title}: ****{number}\nPosting Date,Description,Debit,Credit,Currency,Balance"
    return "\n".join([head, *lines])


def receipt(shop, total, day):
    """The arguments of `Books.hear`."""
    sender = f"{shop} <bill@{shop.split()[0].lower()}.example>"
    return f"Total: {total}", f"{day} 12:10", sender, "mail", "Your receipt"


@dataclass
class Life:
    spent: Decimal = Decimal()
    income: Decimal = Decimal()
    rows: dict = field(default_factory=lambda: {CURRENT: [], SAVINGS: [], CARD: []})
    messages: list = field(default_factory=list)
    single: list = field(default_factory=list)  # purchases that nothing else depends on

    def buy(self, chance, day, shop, amount, account, late, hour=12):
        self.spent += amount
        self.rows[account].append((day + timedelta(late), shop.upper(), -amount))
        if chance.random() < 0.8:
            text = f"Card ending {account} was charged ${amount} at {shop.upper()}."
            self.messages.append((text, f"{day} {hour:02}:00"))

    def statements(self, first, last):
        days = START + timedelta(first), START + timedelta(last)
        return [
            statement(number, chosen, is_card=number == CARD)
            for number, rows in self.rows.items()
            if (chosen := [row for row in rows if days[0] <= row[0] <= days[1]])
        ]


def life(seed):
    chance, found = random.Random(seed), Life()
    amounts = iter(Decimal(n).scaleb(-2) for n in chance.sample(range(2000, 30_000), 200))
    for day in (START + timedelta(n) for n in range(DAYS)):
        if day.weekday() < 5:
            found.buy(chance, day, "Blue Bottle", Decimal("4.50"), CARD, 1, hour=8)
        shop, amount, luck = chance.choice(SHOPS), next(amounts), chance.random()
        account, later = chance.choice([CURRENT, CARD]), day + timedelta(chance.randrange(3))
        if luck < 0.55:
            found.buy(chance, day, shop, amount, account, chance.randrange(3))
            if luck < 0.1:
                found.messages.append(receipt(shop, f"USD {amount}", day))
            if luck < 0.35:
                found.single.append(amount)
            elif luck < 0.45:  # returned
                found.rows[account].append((later + timedelta(3), shop.upper(), amount))
                found.spent -= amount
            else:  # and by chance an equal credit in another account
                found.rows[SAVINGS].append((later, "ACME LTD", amount))
                found.income += amount
        elif luck < 0.65:
            found.spent += amount
            found.rows[CARD].append((later, f"HOTEL KANRA {day.day}", -amount))
            found.messages.append(receipt("Hotel Kanra", f"JPY {round(amount * 151)}", day))
        elif luck < 0.75:
            found.rows[CURRENT].append((day, "BARCLAYCARD", -amount))
            found.rows[CARD].append((later, "PAYMENT RECEIVED - THANK YOU", amount))
        elif luck < 0.9:
            found.rows[CURRENT].append((day, f"ONLINE TRANSFER TO XXXX{SAVINGS}", -amount))
            found.rows[SAVINGS].append((later, "W LIN", amount))
        else:  # one fare on two cards
            for each in (CURRENT, CARD):
                found.buy(chance, day, "City Metro", Decimal("2.90"), each, 1, hour=int(each[0]))
    return found
