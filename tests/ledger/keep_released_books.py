"""Run on a released Lifeloom's code: keeps some books, and prints what that release shows."""

import sys
from decimal import Decimal

from pydantic_core import to_json

from lifeloom.core.accounts.users import current_user, owner_id
from lifeloom.core.app import App
from lifeloom.core.schema import prepare_database
from lifeloom.core.settings import Settings
from lifeloom.features.ledger import budgets, corrections, editing, entries, export, reports
from lifeloom.features.ledger.accounts import listing
from lifeloom.features.ledger.editing import Changes, NewEntry
from tests.conftest import Account
from tests.ledger.conftest import Books, alipay

BANK = (
    "Date,Description,Amount\n2026-03-31,Qwop #1,-7654.32\n2026-03-02,Tesco,-4.10\n"
    "2026-03-03,Zebra,-9.00\n2026-03-04,Salary,2000.00\n"
)


def shown(books):
    return {
        "entries": books.entries(),
        "removed": books.entries(only="removed"),
        "report": books.ask(reports.monthly_report, "2026-03"),
        "accounts": books.ask(listing.list_accounts),
        "budgets": books.ask(budgets.list_budgets, "2026-03"),
        "csv": books.ask(export.as_csv, entries.Filter()),
        "reviews": [each.content for each in books.reviews()],
    }


def move(books, zone):
    books.do(lambda tx: setattr(current_user(tx), "timezone", zone))


def keep(books):
    move(books, "Asia/Shanghai")
    books.upload(BANK)
    books.hear(
        "【招商银行】您账户1356于03月02日12:00在支付宝-金拱门快捷支付25.00元", "2026-03-02 04:00"
    )
    books.hear("您尾号1356的卡发生一笔业务，人民币88.00元")
    bought = ("2026-03-02 12:00:20", "麦当劳", "支出", "25.00", "交易成功", "100001")
    returned = ("2026-04-01 09:00:01", "麦当劳", "不计收支", "10.00", "退款成功", "100001")
    books.upload(alipay(bought, returned))
    by_name = {each.merchant: each.id for each in books.entries()}
    books.do(editing.change_entry, by_name["Qwop #1"], Changes(category="travel"))
    edits = Changes(amount=Decimal("4.125"), note='自己 "x"', occurred_at="2026-03-05T00:30")
    books.do(editing.change_entry, by_name["Tesco"], edits)
    books.do(corrections.remove_entry, by_name["Zebra"])
    cash = NewEntry(amount=3, category="gifts", occurred_at="2026-03-01T01:00")
    books.do(editing.add_entry, cash)
    for category in (None, "travel"):
        new = budgets.NewBudget(amount=Decimal("8765.43"), category=category, month="2026-03")
        books.do(budgets.set_budget, new)


def leave_unsettled(books):
    """A row that was removed beside its text, and two sources that may be one payment."""
    books.upload("Date,Description,Amount\n2026-03-02,Zebra,-9.00\n2026-03-20,Qwop,-31.00\n")
    books.do(corrections.remove_entry, books.entries()[-1].id)
    books.hear("Your card ending 1234 was charged $9.00 at ZEBRA.", "2026-03-02 12:00")
    books.hear("Your card ending 1234 was charged $31.00 at DELI.", "2026-03-20 12:00")


if __name__ == "__main__":
    home, key_file, url, story = sys.argv[1:]
    settings = Settings(home=home, key_file=key_file, ocr=False, embedding_model="off")
    app = App.open(settings, url, prepare_database(settings, url))
    kept = Books(Account(app, owner_id(app)))
    globals()[story](kept)
    print(to_json(shown(kept)).decode())
    kept.do(editing.add_entry, NewEntry(amount=6, occurred_at="2026-01-01T02:00Z"))
    move(kept, "America/Los_Angeles")  # where that release shows other days
